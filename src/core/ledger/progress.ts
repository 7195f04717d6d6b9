import type { Gate } from '../goal/goal.js';
import {
  gateCompletion,
  type BaselineRecord,
  type GateTally,
  type IterationRecord,
  type LedgerRecord,
  type StopRecord,
} from './records.js';
import { newGauge, remember, withoutIncumbent, type Gauge } from '../noise/gauge.js';

export interface Incumbent {
  iteration: number;
  commit: string;
  a: number;
  /** The bar for hidden B: the best kept since the gates last improved. */
  bestB: number | null;
  gates: GateTally;
}

/** All that the loop needs of its past. It follows from the ledger alone, so a resume loses none of it. */
export interface Progress {
  baseline: BaselineRecord;
  incumbent: Incumbent;
  last: Pick<IterationRecord, 'iteration' | 'a' | 'reason' | 'claims_done'> & { verdict: string };
  approved: Gate[];
  /** Frozen files that the goal's own commands rewrite. */
  rewrites: string[];
  /** What each machine knows of the noise and of the incumbent. */
  gauges: Record<string, Gauge>;
  /** Iterations in a row that were rejected; that the agent failed; that were the same rejection. */
  streaks: { rejected: number; failed: number; repeated: number; signature: string };
  /** How often the run has ended, and the last time if no iteration has followed it. */
  stops: number;
  stop: StopRecord | null;
  activeMs: number;
}

/** The reason on an iteration that a `stop` cut short, which is no failure of the agent's. */
export const INTERRUPTED = 'the run was stopped while the agent was at work';

const NO_STREAKS = { rejected: 0, failed: 0, repeated: 0, signature: '' };

export function progressOf(records: readonly LedgerRecord[]): Progress | null {
  const baseline = records.find((record) => record.kind === 'baseline');
  return baseline ? records.reduce(advance, beginAt(baseline)) : null;
}

export function beginAt(baseline: BaselineRecord): Progress {
  const { commit, a, b, gates, noise, machine, active_ms } = baseline;
  return {
    baseline,
    incumbent: { iteration: 0, commit, a: a?.value ?? NaN, bestB: b?.value ?? null, gates },
    last: { iteration: 0, verdict: 'baseline', a, reason: '', claims_done: false },
    approved: [],
    rewrites: baseline.rewrites,
    gauges: { [machineKey(machine)]: newGauge(noise, noise.readings) },
    streaks: NO_STREAKS,
    stops: 0,
    stop: null,
    activeMs: active_ms,
  };
}

export function advance(progress: Progress, record: LedgerRecord): Progress {
  switch (record.kind) {
    case 'iteration':
      return afterIteration(progress, record);
    case 'gate_approved': {
      const a = progress.baseline.metric.scalar ? progress.incumbent.a : gateCompletion(record.gates);
      const incumbent = { ...progress.incumbent, a, gates: record.gates };
      const rewrites = [...new Set([...progress.rewrites, ...record.rewrites])];
      return { ...progress, incumbent, approved: [...progress.approved, record.gate], rewrites };
    }
    case 'stop':
      // A run that is taken up again gets a fresh chance.
      return {
        ...progress,
        streaks: NO_STREAKS,
        stops: progress.stops + 1,
        stop: record,
        activeMs: record.active_ms,
      };
    default:
      return progress;
  }
}

export function gaugeOf({ gauges, baseline }: Progress, machine: string | null): Gauge {
  const key = machineKey(machine);
  return (Object.hasOwn(gauges, key) ? gauges[key] : undefined) ?? newGauge(baseline.noise, []);
}

/** An evaluation worker that has a reading of the incumbent. Null if only the home has, or none. */
export function machineKnowingIncumbent({ gauges }: Progress): string | null {
  const known = Object.entries(gauges).find(
    ([key, { incumbent }]) => key !== machineKey(null) && incumbent.length > 0,
  );
  return known?.[0] ?? null;
}

const isAgentFailure = (gate: string | null): boolean => gate === 'agent_error' || gate === 'no_change';

const machineKey = (machine: string | null) => machine ?? 'home';

function afterIteration(progress: Progress, record: IterationRecord): Progress {
  const { iteration, verdict, a, reason, claims_done, reject_gate } = record;
  const signature = `${reject_gate ?? ''} ${record.diff_hash ?? ''}`;
  const { rejected, failed, repeated } = progress.streaks;
  const again = record.diff_hash !== null && signature === progress.streaks.signature;
  return {
    ...progress,
    incumbent: verdict === 'accept' ? promote(progress, record) : progress.incumbent,
    last: { iteration, verdict, a, reason, claims_done },
    gauges: gaugesAfter(progress, record),
    streaks:
      verdict === 'accept' || reason === INTERRUPTED
        ? NO_STREAKS
        : {
            rejected: rejected + 1,
            failed: isAgentFailure(reject_gate) ? failed + 1 : 0,
            repeated: again ? repeated + 1 : 1,
            signature,
          },
    stop: null,
    activeMs: record.active_ms,
  };
}

function promote({ incumbent, baseline }: Progress, record: IterationRecord): Incumbent {
  const gates = record.gates ?? incumbent.gates;
  const b = record.b?.value ?? null;
  const afresh = gates.passed.length > incumbent.gates.passed.length;
  return {
    iteration: record.iteration,
    commit: record.commit ?? incumbent.commit,
    a: record.a?.value ?? incumbent.a,
    bestB:
      afresh || b === null || incumbent.bestB === null
        ? b
        : Math[baseline.metric.direction](b, incumbent.bestB),
    gates,
  };
}

function gaugesAfter(
  progress: Progress,
  { samples, parent, machine, verdict }: IterationRecord,
): Progress['gauges'] {
  // Readings of an earlier incumbent say nothing of this one.
  if (!samples || parent !== progress.incumbent.commit) return progress.gauges;
  const kept = verdict === 'accept';
  const others = Object.entries(progress.gauges).map(
    ([key, gauge]) => [key, kept ? withoutIncumbent(gauge) : gauge] as const,
  );
  return {
    ...Object.fromEntries(others),
    [machineKey(machine)]: remember(gaugeOf(progress, machine), samples, kept),
  };
}
