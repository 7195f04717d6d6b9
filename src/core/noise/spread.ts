import { finite } from '../metric/direction.js';
import { median, rootMeanSquare } from './statistics.js';

/** The difference between two successive readings of one commit. Slow drift hardly adds to it. */
export interface Gap {
  size: number;
  /** The mean of the two readings. */
  level: number;
}

export interface Spread {
  /** The standard deviation of one reading, with outliers reined in. */
  deviation: number;
  /** Degrees of freedom: how much evidence is behind `deviation`. */
  freedom: number;
}

const LATEST = 8;
/** In standard deviations: a larger gap counts as this large, and one of twice the size is left out as a stall. */
const OUTLIER = 2.5;
const LEVEL_RATIO = 1.5;
/** Of normal noise: its standard deviation over the median of its absolute values. */
export const MEDIAN_TO_DEVIATION = 1.4826;

/** The spread of readings near `level`. */
export function spreadAt(level: number, gaps: Gap[]): Spread {
  const latest = typicalSize(sizesOf(gaps.slice(-LATEST)));
  // Noise may or may not scale with the metric, so what was seen at a far-off level is dropped, not
  // rescaled. Around zero a ratio means nothing, and levels within two gaps count as the same.
  const near = gaps.filter((gap) => {
    const smaller = Math.min(Math.abs(gap.level), Math.abs(level));
    return Math.abs(gap.level - level) <= Math.max((LEVEL_RATIO - 1) * smaller, 2 * latest);
  });
  if (near.length === 0) return { deviation: latest / Math.SQRT2, freedom: 1 };
  // Successive gaps share a reading, so each is worth about two thirds of a degree of freedom.
  return { deviation: typicalSize(sizesOf(near)) / Math.SQRT2, freedom: Math.ceil((near.length * 2) / 3) };
}

/** The gaps in one commit's readings, oldest first. */
export function gapsOf(readings: number[]): Gap[] {
  return readings.slice(1).map((reading, index) => {
    const before = readings[index] ?? reading;
    return { size: finite(Math.abs(reading - before)), level: reading / 2 + before / 2 };
  });
}

const sizesOf = (gaps: Gap[]): number[] => gaps.map(({ size }) => size);

/** The root mean square of gaps' sizes, with outliers reined in. */
export function typicalSize(sizes: number[]): number {
  const steps = sizes.filter((size) => size > 0);
  if (steps.length === 0) return 0;
  // A coarse timer gives mostly ties and a median of 0. Its single ticks are noise, not outliers.
  const cap = Math.max(OUTLIER * MEDIAN_TO_DEVIATION * median(sizes), Math.min(...steps));
  const usual = sizes.length < LATEST ? sizes : sizes.filter((size) => size <= 2 * cap);
  return rootMeanSquare(usual.map((size) => Math.min(size, cap)));
}
