import jStat from 'jstat';
import { mean, median, sum } from 'simple-statistics';
import { betterBy, gain, type Direction } from '../metric/direction.js';
import type { Noise } from './calibration.js';
import { fairReadings, latestReadings, pooledWobbles, type Gauge, type Samples } from './gauge.js';
import { roughDeviation, spreadAt, wobblesOf, type Spread } from './spread.js';

/** In the metric's units; positive is better. `low` and `high` bound a 95% interval where sampled. */
export interface Gain {
  estimate: number;
  low: number | null;
  high: number | null;
}

export type Move = { measure: 'candidate' | 'incumbent' } | { improved: boolean; value: number; gain: Gain };

// Distances are in standard deviations of one reading. bench/noise-simulation.js shows what a change
// to any of these does to false keeps, missed gains and cost.
const LEAD_TO_START = 0.5;
const LEAD_TO_GO_ON = 1.1;
const SUSPICIOUS_LAG = 1.5;
const FAR_OFF = 3;
const STALE_AFTER_CANDIDATES = 4;
const MIN_FREEDOM_TO_SCREEN = 4;
const MIN_PAIRS = 3;
const MAX_PAIRS = 10;
const CONFIDENCE = 0.995;
/** No value pulls further than this many of its own deviations, so an outlier or two decide nothing. */
const MAX_PULL = 2;
/** Below 1, so that the rough deviation of a comparison's few runs prevails only in a real burst of noise. */
const BURST_WEIGHT = 0.8;

/** The next reading to take for a candidate, or the judgement once there are enough. */
export function nextMove(direction: Direction, noise: Noise, gauge: Gauge, samples: Samples): Move {
  const known = latestReadings(gauge, samples);
  if (known.length === 0) return { measure: 'incumbent' };
  if (noise.mode === 'sampled') return nextSampledMove(direction, gauge, samples);

  const reference = median(known);
  return {
    improved: betterBy(direction, reference, samples.first, noise.floor),
    value: samples.first,
    gain: { estimate: gain(direction, reference, samples.first), low: null, high: null },
  };
}

// Old readings and the lucky first one decide only whether to measure on. Keeping rests on fresh pairs
// alone. Their runs alternate strictly, so that a passing change of load falls on both commits.
function nextSampledMove(direction: Direction, gauge: Gauge, samples: Samples): Move {
  const pairs = samples.candidate.length;
  const pairIsOpen = samples.incumbent.length > pairs;
  if (pairs > 0 && pairIsOpen) return { measure: 'candidate' };

  const known = latestReadings(gauge, samples);
  const spread = spreadAt(median(known), pooledWobbles(gauge, samples));
  const lead = leadOf(direction, known, samples, spread.deviation);
  const gains = pairGains(direction, samples);
  const pairSpread = spreadOfPair(spread, samples);
  const judge = (improved: boolean): Move => ({
    improved,
    value: median(fairReadings(samples)),
    gain: withInterval(gains.length > 0 ? gains : [lead], pairSpread),
  });

  if (gains.length >= MIN_PAIRS && isProven(gains, pairSpread)) return judge(true);
  if (pairs >= MAX_PAIRS) return judge(false);
  if (lead > (pairs === 0 ? LEAD_TO_START : LEAD_TO_GO_ON) * spread.deviation) {
    return { measure: pairIsOpen ? 'candidate' : 'incumbent' };
  }

  // On a machine that has slowed down, every candidate looks bad beside the incumbent's old readings.
  // And a spread that was overestimated from a few readings would screen out the runs that correct it.
  const inDoubt =
    gauge.age >= STALE_AFTER_CANDIDATES ||
    spread.freedom < MIN_FREEDOM_TO_SCREEN ||
    lead < -SUSPICIOUS_LAG * spread.deviation;
  return inDoubt && samples.incumbent.length === 0 ? { measure: 'incumbent' } : judge(false);
}

/** How far ahead the candidate looks, with the benefit of the doubt. */
function leadOf(direction: Direction, known: number[], samples: Samples, deviation: number): number {
  const fresh = samples.incumbent;
  const loadChanged = fresh.length > 0 && Math.abs(median(fresh) - median(known)) > FAR_OFF * deviation;
  const reference = robustMean(loadChanged ? fresh : known, deviation);
  const leads = [samples.first, ...samples.candidate].map((reading) => gain(direction, reference, reading));
  const worstCounted = Math.max(...leads) - FAR_OFF * deviation;
  return mean(leads.map((lead) => Math.max(lead, worstCounted)));
}

function pairGains(direction: Direction, { candidate, incumbent }: Samples): number[] {
  return candidate.flatMap((reading, index) => {
    const partner = incumbent[index];
    return partner === undefined ? [] : [gain(direction, partner, reading)];
  });
}

function spreadOfPair({ deviation, freedom }: Spread, { candidate, incumbent }: Samples): Spread {
  const now = roughDeviation([...wobblesOf(candidate), ...wobblesOf(incumbent)]);
  return { deviation: Math.SQRT2 * Math.max(deviation, BURST_WEIGHT * now), freedom };
}

function isProven(gains: number[], { deviation, freedom }: Spread): boolean {
  // Where a coarse timer has shown no spread at all, a win pulls in full and a tie not at all.
  const pulls = gains.map((value) => (value === 0 ? 0 : clamp(value / deviation, MAX_PULL)));
  return sum(pulls) / Math.sqrt(pulls.length) >= jStat.studentt.inv(CONFIDENCE, freedom);
}

function withInterval(gains: number[], { deviation, freedom }: Spread): Gain {
  const estimate = robustMean(gains, deviation);
  const margin = (jStat.studentt.inv(0.975, freedom) * deviation) / Math.sqrt(gains.length);
  return { estimate, low: estimate - margin, high: estimate + margin };
}

function robustMean(values: number[], deviation: number): number {
  const middle = median(values);
  return middle + mean(values.map((value) => clamp(value - middle, MAX_PULL * deviation)));
}

const clamp = (value: number, limit: number) => Math.max(-limit, Math.min(limit, value));
