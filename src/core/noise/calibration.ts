import type { Noise } from '../ledger/records.js';
import { finite } from '../metric/direction.js';
import { allEqual, median, medianDeviation, standardDeviation } from './statistics.js';

export { allEqual };

/** The goal's `scalar.noise_floor`. */
export type NoiseSetting = number | 'auto' | undefined;

const STALL_SHARE = 0.2;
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
  { isTimed = false } = {},
): { noise: Noise; value: number; note: string } {
  const { mode, floor, note } = chooseRule(setting, readings, firstMs, isTimed);
  return { noise: { mode, floor, readings: [...readings] }, value: median(readings), note };
}

/** Twice the sample standard deviation, stalls aside. */
export function measuredFloor(readings: number[]): number {
  return finite(2 * standardDeviation(withoutStalls(readings)));
}

/** Fewer readings say less of what is usual, so one must then lie further off to be left out. */
function withoutStalls(readings: number[]): number[] {
  if (readings.length < 3) return readings;
  const middle = median(readings);
  const reach = medianDeviation(readings) * (readings.length < 5 ? 30 : 10);
  // Where most readings tie, a tick of a coarse timer is told from a stall only by its size.
  const usual = readings.filter(
    (reading) => Math.abs(reading - middle) <= (reach || STALL_SHARE * Math.abs(middle)),
  );
  // What happens often is the metric's noise, and no stall.
  return readings.length - usual.length <= Math.ceil(readings.length / 5) ? usual : readings;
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
  isTimed: boolean,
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

  const cause =
    setting === 'auto'
      ? `With noise_floor "auto", ${readings.length} baseline readings`
      : `With no noise_floor, ${readings.length} baseline readings`;
  // The loop's own stopwatch is never deterministic, even if its readings tie.
  if (allEqual(readings) && !isTimed) {
    const note = `${cause} agreed, so the metric counts as deterministic and only a candidate that gains is measured again.`;
    return { mode: 'deterministic', floor: 0, note };
  }

  const floor = measuredFloor(readings);
  const varied = `${cause} varied (standard deviation ${brief(floor / 2)})`;
  const note = `${varied}, so a promising candidate is confirmed on fresh runs against the incumbent.`;
  return { mode: 'sampled', floor, note };
}

const tooSlowToRepeat = (setting: NoiseSetting, firstMs: number) =>
  setting === undefined && firstMs >= VERY_SLOW_MS;

const brief = (value: number) => Number(value.toPrecision(3));
