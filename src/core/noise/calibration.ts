import { median, sampleStandardDeviation } from 'simple-statistics';

/** What the baseline showed about the metric. Stored in the ledger. */
export interface Noise {
  mode: 'deterministic' | 'floor' | 'sampled';
  /** The goal's number; else twice the standard deviation of the readings; 0 if deterministic. */
  floor: number;
  readings: number[];
}

/** The goal's `scalar.noise_floor`. */
export type NoiseSetting = number | 'auto' | undefined;

const QUICK_MS = 10_000;
const SLOW_MS = 2 * 60_000;
const VERY_SLOW_MS = 15 * 60_000;

/** Whether to measure the baseline again. `firstMs` is how long its first evaluation took. */
export function wantsBaselineReading(setting: NoiseSetting, readings: number[], firstMs: number): boolean {
  return readings.length < readingsNeeded(setting, firstMs);
}

/** Chooses the rule for the run, and gives the baseline's value and a sentence that explains the choice. */
export function calibrate(
  setting: NoiseSetting,
  readings: number[],
  firstMs: number,
): { noise: Noise; value: number; note: string } {
  const { mode, floor, note } = chooseRule(setting, readings, firstMs);
  return { noise: { mode, floor, readings: [...readings] }, value: median(readings), note };
}

/** Twice the sample standard deviation. */
export function measuredFloor(readings: number[]): number {
  // The mean of equal readings can be off by a rounding error, which would pass for noise.
  return allEqual(readings) ? 0 : 2 * sampleStandardDeviation(readings);
}

// A coarse timer often repeats itself, so agreement among a few readings proves little. Only quick
// evaluations are timed coarsely, and those are the ones that are cheap to repeat.
function readingsNeeded(setting: NoiseSetting, firstMs: number): number {
  if (typeof setting === 'number' || tooSlowToRepeat(setting, firstMs)) return 1;
  if (firstMs < QUICK_MS) return 10;
  return firstMs < SLOW_MS ? 5 : 3;
}

function chooseRule(
  setting: NoiseSetting,
  readings: number[],
  firstMs: number,
): Pick<Noise, 'mode' | 'floor'> & { note: string } {
  if (typeof setting === 'number') {
    const note = `The goal sets noise_floor, so each candidate is measured once and must gain more than ${setting}.`;
    return { mode: 'floor', floor: setting, note };
  }
  if (tooSlowToRepeat(setting, firstMs)) {
    const note =
      'Warning: the baseline took 15 minutes or more, so its noise was not measured and any gain counts, ' +
      'even a lucky one; set scalar.noise_floor to a number or to "auto".';
    return { mode: 'floor', floor: 0, note };
  }

  const slow = setting === undefined && firstMs >= SLOW_MS;
  const cause =
    setting === 'auto'
      ? `With noise_floor "auto", ${readings.length} baseline readings`
      : `With no noise_floor and a baseline ${slow ? 'of 2 to 15' : 'under 2'} minutes, ${readings.length} readings`;
  if (allEqual(readings)) {
    const note = `${cause} agreed, so the metric counts as deterministic and each candidate is measured once.`;
    return { mode: 'deterministic', floor: 0, note };
  }

  const floor = measuredFloor(readings);
  const varied = `${cause} varied (standard deviation ${brief(floor / 2)})`;
  if (slow) {
    const note = `${varied}, so each candidate is measured once and must gain more than ${brief(floor)}.`;
    return { mode: 'floor', floor, note };
  }
  const note = `${varied}, so a promising candidate is confirmed on fresh runs against the incumbent.`;
  return { mode: 'sampled', floor, note };
}

const tooSlowToRepeat = (setting: NoiseSetting, firstMs: number) =>
  setting === undefined && firstMs >= VERY_SLOW_MS;

const allEqual = (readings: number[]) => readings.every((reading) => reading === readings[0]);

const brief = (value: number) => Number(value.toPrecision(3));
