import { mean, median, medianAbsoluteDeviation, sampleVariance } from 'simple-statistics';
import type { Gain } from '../ledger/records.js';
import { finite } from '../metric/direction.js';
import { allEqual } from './calibration.js';
import { MEDIAN_TO_DEVIATION, type Spread } from './spread.js';
import { criticalT } from './student.js';

/** The centre of the gains of some pairs of readings, and how well it is known. */
export interface Estimate {
  mean: number;
  /** The standard error. Infinite where there is nothing to tell it from. */
  error: number;
  freedom: number;
}

/** In deviations of a pair: no pair lies further from the median, so that a stall or two decide nothing. */
const MOST_PULL = 2;
/** The night's spread counts for this many pairs at most, since a comparison may be noisier or quieter. */
const MOST_PRIOR_FREEDOM = 20;
/** Below 1, so that a few pairs' own rough spread prevails only in a real burst of noise. */
const BURST_WEIGHT = 0.7;
const TRIMMED_SHARE = 0.2;

/** For steering: it leans on the `spread` of one reading that the night has seen, so a few pairs go far. */
export function pooledEstimate(gains: number[], spread: Spread | null): Estimate {
  if (!spread || spread.deviation === 0) return plainEstimate(gains);
  const own = MEDIAN_TO_DEVIATION * medianAbsoluteDeviation(gains);
  const prior = Math.max(Math.SQRT2 * spread.deviation, BURST_WEIGHT * own);
  const reined = reinedIn(gains, prior);
  const [weight, ownFreedom] = [Math.min(spread.freedom, MOST_PRIOR_FREEDOM), gains.length - 1];
  const squares = weight * prior ** 2 + (ownFreedom > 0 ? ownFreedom * sampleVariance(reined) : 0);
  const freedom = weight + ownFreedom;
  return { mean: centreOf(reined), error: Math.sqrt(squares / freedom / gains.length), freedom };
}

/** For vouching: Yuen's trimmed mean, which rests on these pairs alone and passes over stalls. */
export function trimmedEstimate(gains: number[]): Estimate {
  const sorted = gains.toSorted((one, other) => one - other);
  const cut = Math.floor(TRIMMED_SHARE * gains.length);
  const kept = sorted.slice(cut, gains.length - cut);
  // Among the ties of a coarse timer, trimming would take out the very readings that tell the sides apart.
  if (cut === 0 || new Set(gains).size <= gains.length / 2 || allEqual(kept)) return plainEstimate(gains);
  const winsorised = sorted.map((gain) => clamp(gain, Math.min(...kept), Math.max(...kept)));
  const variance = ((gains.length - 1) * sampleVariance(winsorised)) / (kept.length * (kept.length - 1));
  return { mean: centreOf(kept), error: Math.sqrt(variance), freedom: kept.length - 1 };
}

export function plainEstimate(gains: number[]): Estimate {
  const freedom = gains.length - 1;
  const error =
    freedom === 0 ? Infinity : allEqual(gains) ? 0 : Math.sqrt(sampleVariance(gains) / gains.length);
  return { mean: centreOf(gains), error: Number.isNaN(error) ? Infinity : error, freedom };
}

/** The gain lies above `low`, and likewise below `high`, but for the probability `chance`. */
export function boundsOf({ mean, error, freedom }: Estimate, chance: number): { low: number; high: number } {
  const margin = error === 0 ? 0 : criticalT(chance, freedom) * error;
  return { low: mean - margin, high: mean + margin };
}

/** With its 95% interval. One pair gets none. */
export function gainOf(estimate: Estimate, pairs: number): Gain {
  const { low, high } = boundsOf(estimate, 0.025);
  const isBounded = pairs > 1 && Number.isFinite(high - low);
  return { estimate: estimate.mean, low: isBounded ? low : null, high: isBounded ? high : null };
}

/** The values, with those far from the median moved in. */
export function reinedIn(values: number[], deviation: number): number[] {
  const middle = median(values);
  return values.map((value) => clamp(value, middle - MOST_PULL * deviation, middle + MOST_PULL * deviation));
}

/** The mean, free of rounding error where the values agree, and of overflow. */
export const centreOf = (values: number[]): number =>
  allEqual(values) ? (values[0] ?? 0) : finite(mean(values) || 0);

export const clamp = (value: number, least: number, most: number): number =>
  Math.max(least, Math.min(most, value));
