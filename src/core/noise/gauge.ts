import type { Noise, RecordedComparison } from '../ledger/records.js';
import { gapsOf, type Gap } from './spread.js';
import { allEqual } from './statistics.js';

/** What one machine has read of the metric. Plain JSON, bounded in size. */
export interface Gauge {
  /** The latest readings of each commit that may be compared with, oldest first. */
  readings: Record<string, number[]>;
  /** The latest gaps between successive readings, pooled over all commits. */
  gaps: Gap[];
  /** By how much the latest candidates seemed to move the metric, either way. */
  effects: number[];
  /** Candidates judged since the commit that they were compared with was last read. */
  age: number;
}

const MOST_READINGS = 12;
const MOST_GAPS = 60;
const MOST_EFFECTS = 30;

/** `commit` is null for a machine that did not measure the baseline. */
export const newGauge = ({ readings, mode }: Noise, commit: string | null): Gauge => ({
  readings: commit === null ? {} : { [commit]: readings.slice(-MOST_READINGS) },
  // That one commit is steady says nothing of the spread of a later one that is not.
  gaps: mode === 'sampled' ? gapsOf(readings).slice(-MOST_GAPS) : [],
  effects: [],
  age: 0,
});

export function withComparison(
  gauge: Gauge,
  { standard, candidate, reference, gain }: RecordedComparison,
): Gauge {
  const readings = { ...gauge.readings };
  const gaps = [...gauge.gaps];
  for (const { commit, values } of [reference, candidate]) {
    const before = readings[commit] ?? [];
    const run = [...before.slice(-1), ...values];
    if (standard !== 'once' || !allEqual(run)) gaps.push(...gapsOf(run));
    readings[commit] = [...before, ...values].slice(-MOST_READINGS);
  }
  const effects = [...gauge.effects, ...(standard === 'step' && gain ? [Math.abs(gain.estimate)] : [])];
  return {
    readings,
    gaps: gaps.slice(-MOST_GAPS),
    effects: effects.slice(-MOST_EFFECTS),
    age: reference.values.length > 0 ? 0 : gauge.age + 1,
  };
}

/** Forgets the readings of all other commits. */
export const withOnly = (gauge: Gauge, commits: string[]): Gauge => ({
  ...gauge,
  readings: Object.fromEntries(Object.entries(gauge.readings).filter(([commit]) => commits.includes(commit))),
});
