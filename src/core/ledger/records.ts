import type { Direction } from '../metric/direction.js';
import type { Caps, Gate, Termination } from '../goal/goal.js';
import type { ReadingStyle } from '../metric/source.js';
import type { Gain, Noise, Samples } from '../noise/index.js';
import type { Scope } from '../scope/scope.js';
import type { Usage } from '../run/usage.js';

/** The version of the run directory and its ledger. */
export const FORMAT = 1;

export const STOP_SIGNALS = ['threshold', 'plateau', 'budget_or_iteration_cap', 'stopped', 'error'] as const;
export type StopSignal = (typeof STOP_SIGNALS)[number];

export type RejectGate =
  | 'agent_error'
  | 'no_change'
  | 'scope'
  | 'conflict'
  | 'gate_regression'
  | 'metric_failed'
  | 'no_improvement'
  | 'b_regression'
  | 'reviewer';

export type Split = 'a' | 'b' | 'c';
export type Score = { value: number } | null;

/** The names of the locked gates that pass, and how many are locked. */
export interface GateTally {
  passed: string[];
  total: number;
}

interface Entry {
  iteration: number;
  timestamp: string;
}

interface Billed extends Entry, Usage {
  /** The run's working time so far. */
  active_ms: number;
}

interface Scored extends Billed, Record<Split, Score> {
  /** The worker that measured it. Null for the run's home. */
  machine: string | null;
}

export interface BaselineRecord extends Scored {
  kind: 'baseline';
  format: typeof FORMAT;
  verdict: 'baseline';
  reject_gate: null;
  commit: string;
  gates: GateTally;
  metric: { name: string; direction: Direction; target: number | null; scalar: boolean };
  noise: Noise;
  /** Null for a split that the goal lacks. */
  holdout: { b_floor: number | null; c_floor: number | null; c_tolerance: number | null };
  scope: Scope;
  termination: Termination;
  styles: Partial<Record<Split, ReadingStyle>>;
  /** Frozen files that the baseline's own evaluation rewrites, which is then no fault of a candidate. */
  rewrites: string[];
  confined: boolean;
}

export interface IterationRecord extends Scored {
  kind: 'iteration';
  verdict: 'accept' | 'reject';
  reject_gate: RejectGate | null;
  reason: string;
  hypothesis: string;
  /** The commit that it was compared with. */
  parent: string;
  commit: string | null;
  diff_hash: string | null;
  gates: GateTally | null;
  samples: Samples | null;
  gain: Gain | null;
  /** The agent said `LOOP-COMPLETE:`. */
  claims_done: boolean;
  /** Whether the reviewer was asked. */
  reviewed: boolean;
}

export interface GateApprovedRecord extends Entry {
  kind: 'gate_approved';
  gate: Gate;
  /** How the incumbent does with it, and the frozen files that its evaluation then rewrites. */
  gates: GateTally;
  rewrites: string[];
}

export interface StopRecord extends Billed {
  kind: 'stop';
  signal: StopSignal;
  reason: string;
  caps: Caps;
}

export type ReconcilePhase = 'post_iteration' | 'run_end';

export type ReconcileRecord = Entry & { phase: ReconcilePhase } & (
    { kind: 'reconcile'; snapshot: unknown } | { kind: 'reconcile_unavailable'; reason: string }
  );

export type ScoredRecord = BaselineRecord | IterationRecord;
export type LedgerRecord = ScoredRecord | GateApprovedRecord | StopRecord | ReconcileRecord;

/** A record before the run's home stamps it with the time and with what it cost. */
export type Draft<T> = T extends unknown ? Omit<T, 'timestamp' | keyof Usage> : never;

export const isScored = (record: LedgerRecord): record is ScoredRecord =>
  record.kind === 'baseline' || record.kind === 'iteration';

export const isReconcile = (record: LedgerRecord): record is ReconcileRecord =>
  record.kind === 'reconcile' || record.kind === 'reconcile_unavailable';

export const score = (value: number | null | undefined): Score =>
  typeof value === 'number' ? { value } : null;

/** With no gates there is nothing left to pass. */
export const gateCompletion = ({ passed, total }: GateTally): number =>
  total === 0 ? 1 : passed.length / total;
