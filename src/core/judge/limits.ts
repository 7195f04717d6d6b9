import { isNoisy } from '../ledger/progress.js';
import { score, type GuardBaseline } from '../ledger/records.js';
import { betterBy } from '../metric/direction.js';
import { measuredFloor } from '../noise/calibration.js';
import { allEqual } from '../noise/statistics.js';
import { formatNumber } from '../text.js';
import { pairsOf } from './effort.js';
import type { Rejection } from './evidence.js';
import { B_REGRESSION, rewroteFrozen, unread } from './judge.js';
import { compareIn, type Trial } from './trial.js';

// What must not get worse: the guards, and split B. One bad reading rejects only where there is no noise. Otherwise
// the harm must show in fresh pairs.

/** With fewer readings of the baseline, it is unknown whether a guard is steady. */
const READINGS_FOR_A_SPREAD = 3;

export async function checkGuards(trial: Trial): Promise<Rejection | null> {
  for (const [index, guard] of trial.progress.guards.entries()) {
    const rejection = await checkGuard(trial, guard, `guard-${index + 1}`);
    if (rejection) return rejection;
  }
  return null;
}

async function checkGuard(trial: Trial, guard: GuardBaseline, name: string): Promise<Rejection | null> {
  const {
    progress: { baseline },
    record,
    first,
    effort,
    instruments,
  } = trial;
  const { direction, limit, tolerance, readings } = guard;
  const series = { guard: guard.name };
  const value = first?.guards[guard.name] ?? null;
  if (value === null) return first && unread(series, first);

  const [bound, margin] = limit === null ? [guard.value, tolerance] : [limit, 0];
  const isComparable = limit !== null || instruments.machine() === baseline.machine;
  const isKnown = readings.length >= READINGS_FOR_A_SPREAD;
  const floor = isKnown ? measuredFloor(readings) : 0;
  if (isComparable && !betterBy(direction, value, bound, margin + floor / 2)) return null;
  if (isComparable && isKnown && allEqual(readings)) return brokeGuard(guard, bound, value);

  const spread = floor > 0 ? { deviation: floor / 2, freedom: readings.length - 1 } : null;
  const { answer, figure, rejection } = await compareIn(
    trial,
    { name, candidate: record.commit ?? '', reference: baseline.commit },
    {
      standard: 'no_worse',
      series,
      direction,
      margin,
      limit: limit ?? undefined,
      spread,
      pairs: pairsOf(effort),
      show: 'harm',
    },
  );
  if (figure) record.guards = { ...record.guards, [guard.name]: figure.to };
  return rejection ?? (answer === 'no' && figure ? brokeGuard(guard, figure.from, figure.to) : null);
}

function brokeGuard({ name, limit, tolerance }: GuardBaseline, from: number, to: number): Rejection {
  const allowed = tolerance > 0 ? `may be worse by ${formatNumber(tolerance)} at most` : 'may not get worse';
  const rule =
    limit === null
      ? `it was ${formatNumber(from)} at the baseline and ${allowed}`
      : `its limit is ${formatNumber(limit)}`;
  return { gate: 'guard', reason: `the guard ${name} is ${formatNumber(to)}, and ${rule}` };
}

/** Split B may not fall below the best that was kept, unless more gates pass. */
export async function checkValidation(trial: Trial): Promise<Rejection | null> {
  const { progress, record, effort, instruments } = trial;
  const {
    holdout: { b_floor: floor, b_margin: margin },
    metric: { direction },
  } = progress.baseline;
  if (floor === null) return null;
  const { value, rewrote } = await instruments.measureB(record.commit ?? '');
  record.b = score(value);
  if (rewrote.length > 0) return rewroteFrozen(rewrote);
  if (value === null) return B_REGRESSION;

  const { bar } = progress.incumbent;
  if (!bar || record.kept_for === 'gates') return null;
  const isComparable = instruments.machine() === bar.machine;
  if (isComparable && !betterBy(direction, value, bar.b, floor)) return null;
  const isSteady = floor === 0 && !isNoisy(progress);
  if (isComparable && isSteady) return B_REGRESSION;

  const spread = floor > (margin ?? 0) ? { deviation: floor / 2, freedom: 4 } : null;
  const { answer, figure, rejection } = await compareIn(
    trial,
    { name: 'validation', candidate: record.commit ?? '', reference: bar.commit, splits: ['b'] },
    {
      standard: 'no_worse',
      series: 'b',
      direction,
      margin: margin ?? 0,
      spread,
      pairs: isSteady ? { least: 1, most: 1 } : pairsOf(effort),
      show: 'harm',
    },
  );
  if (figure) Object.assign(record, { b: score(figure.to), b_bar: figure.from });
  return rejection ?? (answer === 'no' ? B_REGRESSION : null);
}
