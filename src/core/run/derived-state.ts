import type { Progress } from '../ledger/progress.js';
import { gateCompletion } from '../ledger/records.js';
import type { RunState, Steering } from './status.js';

const CHILDREN_SHOWN = 20;

/** The part of a run's state that follows from its ledger and its steering. */
export function derivedState(
  progress: Progress | null,
  { caps, pending }: Pick<Steering, 'caps' | 'pending'>,
) {
  const last = progress && progress.last.iteration > 0 ? progress.last : null;
  const incumbent = progress?.incumbent;
  const tried = (last?.iteration ?? 0) - (incumbent?.iteration ?? 0);
  return {
    ...(progress && { metric: progress.baseline.metric.name }),
    baseline_metric: progress?.baseline.a?.value ?? null,
    retries: progress?.retries ?? 0,
    best: incumbent
      ? {
          iter: incumbent.iteration,
          metric: incumbent.a,
          git_sha: incumbent.commit,
          gate_completion: gateCompletion(incumbent.gates),
        }
      : null,
    last_metric: progress?.last.a?.value ?? null,
    plateau_count: progress?.streaks.rejected ?? 0,
    decision: last && (last.verdict === 'accept' ? 'commit' : 'reset'),
    decision_reason: last?.reason ?? null,
    tree: {
      parent_iter: incumbent?.iteration ?? null,
      children_iters: Array.from(
        { length: Math.min(tried, CHILDREN_SHOWN) },
        (_, back) => (last?.iteration ?? 0) - back,
      ).reverse(),
    },
    caps,
    pending_aspirational_count: pending.length,
    pending_gates: pending.map(({ name }) => name),
  } satisfies Partial<RunState>;
}
