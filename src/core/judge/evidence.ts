import { median } from 'simple-statistics';
import type { AuditReading, Gain, RejectGate } from '../ledger/records.js';
import { finite, gain, improvedBy, type Direction } from '../metric/direction.js';
import { gainOf, type Estimate } from '../noise/estimate.js';

/** What one evaluation of one commit showed. `b` and `c` are null unless they were asked for. */
export type Measurement = AuditReading;

/** The reference is the commit that the candidate is compared with, which need not be what it was built on. */
export type Side = 'candidate' | 'reference';

/** Readings of the same index are a pair: taken one after the other, with the same seed. */
export type Evidence = Record<Side, Measurement[]>;
export type Values = Record<Side, number[]>;

export interface Rejection {
  gate: RejectGate;
  /** The agent reads this, so it never holds a number of B or C. */
  reason: string;
}

/** `from` and `gain` add up to `to`. */
export interface Figure {
  from: number;
  to: number;
  gain: Gain;
  /** The standard error of the gain, where the metric is noisy. */
  error: number | null;
}

export interface Decision {
  answer: 'yes' | 'no' | 'unsettled';
  figure: Figure | null;
  /** A fault that ended the comparison, whatever its question. */
  rejection?: Rejection;
}

export type Move = { measure: Side } | Decision;

/** The next reading of a pair. The side that goes first alternates, so that neither drift nor warmth favours one. */
export function nextInPair({ candidate, reference }: Record<Side, unknown[]>): { measure: Side } {
  if (candidate.length !== reference.length)
    return { measure: candidate.length < reference.length ? 'candidate' : 'reference' };
  return { measure: candidate.length % 2 === 0 ? 'reference' : 'candidate' };
}

/** Whether there are that many pairs, and none is half taken. */
export const hasPairs = ({ candidate, reference }: Record<Side, unknown[]>, least: number): boolean =>
  candidate.length === reference.length && candidate.length >= least;

export const gainsOf = (direction: Direction, { candidate, reference }: Values): number[] =>
  reference.slice(0, candidate.length).map((from, index) => gain(direction, from, candidate[index] ?? from));

export function pairedFigure(direction: Direction, values: Values, estimate: Estimate): Figure {
  const from = finite(median(values.reference));
  const [seen] = values.candidate;
  return {
    from,
    // Where nothing varied, the value as it was read, and not as rounding gives it back.
    to:
      seen !== undefined && gain(direction, from, seen) === estimate.mean
        ? seen
        : improvedBy(direction, from, estimate.mean),
    gain: gainOf(estimate, Math.min(values.candidate.length, values.reference.length)),
    error: Number.isFinite(estimate.error) ? estimate.error : null,
  };
}

export const plainFigure = (direction: Direction, from: number, to: number): Figure => ({
  from,
  to,
  gain: { estimate: gain(direction, from, to), low: null, high: null },
  error: null,
});

/** Gates that both passed and failed in these evaluations of one commit. */
export function flakyIn(measurements: Measurement[]): string[] {
  const passed = measurements.flatMap(({ gates }) => gates.passed);
  const wavered = passed.filter((name) => measurements.some(({ gates }) => !gates.passed.includes(name)));
  return [...new Set([...measurements.flatMap(({ flaky }) => flaky), ...wavered])];
}
