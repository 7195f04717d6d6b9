import type { Noise } from './calibration.js';
import { wobblesOf, type Wobble } from './spread.js';

/** What one machine knows about the metric. Plain JSON, bounded in size. */
export interface Gauge {
  /** The incumbent's latest readings on this machine, oldest first. */
  incumbent: number[];
  /** The latest wobbles, pooled over all commits. */
  wobbles: Wobble[];
  /** Candidates judged since the incumbent was last measured. */
  age: number;
}

/** The readings taken to judge one candidate. Stored in the ledger. */
export interface Samples {
  /** The candidate's first reading. It was singled out for looking good, so it is no evidence. */
  first: number;
  candidate: number[];
  incumbent: number[];
}

const MAX_READINGS = 8;
const MAX_WOBBLES = 48;

/** `incumbentReadings` is empty for a machine that has not measured the incumbent yet. */
export function newGauge(noise: Noise, incumbentReadings: number[]): Gauge {
  return {
    incumbent: incumbentReadings.slice(-MAX_READINGS),
    wobbles: wobblesOf(noise.readings).slice(-MAX_WOBBLES),
    age: 0,
  };
}

/** For when the incumbent changed by a measurement on another machine. */
export function withoutIncumbent(gauge: Gauge): Gauge {
  return { ...gauge, incumbent: [], age: 0 };
}

/** The gauge after a candidate was judged. `kept`: that candidate is now the incumbent. */
export function remember(gauge: Gauge, samples: Samples, kept: boolean): Gauge {
  return {
    incumbent: kept ? fairReadings(samples).slice(-MAX_READINGS) : latestReadings(gauge, samples),
    wobbles: pooledWobbles(gauge, samples).slice(-MAX_WOBBLES),
    age: kept || samples.incumbent.length > 0 ? 0 : gauge.age + 1,
  };
}

/** The candidate's fresh readings; its first only where there is no other. */
export function fairReadings(samples: Samples): number[] {
  return samples.candidate.length > 0 ? samples.candidate : [samples.first];
}

/** The incumbent's latest readings, those taken for this candidate included. */
export function latestReadings(gauge: Gauge, samples: Samples): number[] {
  return [...gauge.incumbent, ...samples.incumbent].slice(-MAX_READINGS);
}

/** The gauge's wobbles and those in this candidate's fresh runs. */
export function pooledWobbles(gauge: Gauge, samples: Samples): Wobble[] {
  return [
    ...gauge.wobbles,
    ...wobblesOf([...gauge.incumbent.slice(-1), ...samples.incumbent]),
    ...wobblesOf(samples.candidate),
  ];
}
