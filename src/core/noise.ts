export {
  calibrate,
  measuredFloor,
  wantsBaselineReading,
  type Noise,
  type NoiseSetting,
} from './noise-baseline.js';
export { newGauge, remember, withoutIncumbent, type Gauge, type Samples } from './noise-gauge.js';
export { nextMove, type Gain, type Move } from './noise-comparison.js';
