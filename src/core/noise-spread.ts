import { median, rootMeanSquare } from 'simple-statistics';

/** How far apart two successive readings of one commit were. Unlike a deviation from a mean, it ignores slow drift. */
export interface Wobble {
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

const OUTLIER = 2.5;
const LEVEL_RATIO = 1.5;
const MEDIAN_TO_DEVIATION = 1.4826;

/** The spread of readings near `level`. */
export function spreadAt(level: number, wobbles: Wobble[]): Spread {
  const overall = typicalSize(wobbles);
  // Noise may or may not scale with the metric, so what was seen at a far-off level is dropped, not
  // rescaled. Around zero a ratio means nothing, and levels within a few wobbles count as the same.
  const near = wobbles.filter((wobble) => {
    const smaller = Math.min(Math.abs(wobble.level), Math.abs(level));
    return Math.abs(wobble.level - level) <= Math.max((LEVEL_RATIO - 1) * smaller, 3 * overall);
  });
  // Successive wobbles share a reading, so each is worth about two thirds of a degree of freedom.
  return { deviation: typicalSize(near) / Math.SQRT2, freedom: Math.ceil((near.length * 2) / 3) };
}

/** A quick deviation from a handful of wobbles, which one outlier does not move. */
export function roughDeviation(wobbles: Wobble[]): number {
  if (wobbles.length === 0) return 0;
  return (MEDIAN_TO_DEVIATION * median(wobbles.map(({ size }) => size))) / Math.SQRT2;
}

/** The wobbles in one commit's readings, oldest first. */
export function wobblesOf(readings: number[]): Wobble[] {
  return readings.slice(1).map((reading, index) => {
    const before = readings[index] ?? reading;
    return { size: Math.abs(reading - before), level: (reading + before) / 2 };
  });
}

function typicalSize(wobbles: Wobble[]): number {
  const sizes = wobbles.map(({ size }) => size);
  const steps = sizes.filter((size) => size > 0);
  if (steps.length === 0) return 0;
  // A coarse timer gives mostly ties and a median of 0. Its single ticks are noise, not outliers.
  const cap = Math.max(OUTLIER * MEDIAN_TO_DEVIATION * median(sizes), Math.min(...steps));
  return rootMeanSquare(sizes.map((size) => Math.min(size, cap)));
}
