import { betterBy } from '../metric/direction.js';
import type { BaselineRecord, GateTally, RejectGate } from '../ledger/records.js';
import type { Gain } from '../noise/index.js';
import type { Incumbent } from '../ledger/progress.js';
import { formatChange, formatNumber, listOf } from '../text.js';

export interface Rejection {
  gate: RejectGate;
  /** The agent reads this, so it never holds a number of B or C. */
  reason: string;
}

/** What one run of the gates and the scalar showed. */
export interface Measurement {
  gates: GateTally;
  value: number | null;
  /** Why there is no value. */
  failure: string | null;
  /** Frozen files that changed while it ran. */
  rewrote: string[];
}

/** The rules that one measurement can break, in the order in which they fire. */
export function judgeMeasurement(
  incumbent: Incumbent,
  { gates, value, failure, rewrote }: Measurement,
): Rejection | null {
  if (rewrote.length > 0) return rewroteFrozen(rewrote);
  const broken = incumbent.gates.passed.find((name) => !gates.passed.includes(name));
  if (broken !== undefined)
    return { gate: 'gate_regression', reason: `the gate ${broken} passed before and fails now` };
  return value === null ? { gate: 'metric_failed', reason: failure ?? 'the metric could not be read' } : null;
}

/** Gates rank first: passing more of them is a gain whatever the scalar does. */
export const passesMoreGates = (incumbent: Incumbent, gates: GateTally): boolean =>
  gates.passed.length > incumbent.gates.passed.length;

export function noImprovement(
  { metric, noise }: BaselineRecord,
  value: number,
  gain: Gain | null,
): Rejection {
  if (!gain) return { gate: 'no_improvement', reason: 'no more gates pass than before' };
  const beyond =
    gain.estimate > 0
      ? `not better beyond ${noise.mode === 'sampled' ? 'noise' : `the floor of ${formatNumber(noise.floor)}`}`
      : 'no better';
  return {
    gate: 'no_improvement',
    reason: `${metric.name} ${formatNumber(value)} is ${beyond} (${describeGain(gain, metric.direction)})`,
  };
}

export function judgeHidden(
  { metric, holdout }: BaselineRecord,
  incumbent: Incumbent,
  gates: GateTally,
  b: number | null,
): Rejection | null {
  if (holdout.b_floor === null) return null;
  const bar = passesMoreGates(incumbent, gates) ? null : incumbent.bestB;
  const holds = b !== null && (bar === null || !betterBy(metric.direction, b, bar, holdout.b_floor));
  return holds
    ? null
    : { gate: 'b_regression', reason: 'the gain did not hold on the hidden validation split' };
}

export const rewroteFrozen = (paths: string[]): Rejection => ({
  gate: 'scope',
  reason: `frozen files were rewritten while it was evaluated: ${listOf(paths)}`,
});

/** The change of the metric, with its 95% interval where it was sampled. */
export function describeGain(
  { estimate, low, high }: Gain,
  direction: BaselineRecord['metric']['direction'],
): string {
  const change = (gain: number) => formatChange(direction === 'max' ? gain : 0 - gain);
  if (low === null || high === null) return change(estimate);
  const [from, to] = direction === 'max' ? [low, high] : [high, low];
  return `${change(estimate)} [${change(from)}, ${change(to)}]`;
}
