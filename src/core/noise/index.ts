export {
  calibrate,
  measuredFloor,
  wantsBaselineReading,
  type Noise,
  type NoiseSetting,
} from './calibration.js';
export { newGauge, remember, withoutIncumbent, type Gauge, type Samples } from './gauge.js';
export { nextMove, type Gain, type Move } from './comparison.js';
