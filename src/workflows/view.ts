import { setCurrentDetails } from '@temporalio/workflow';
import type { Call } from '../activities/index.js';
import { gateCompletion } from '../core/ledger/records.js';
import type { Verdict } from '../core/review/review.js';
import type { Ending } from '../core/run/ending.js';
import type { Phase, RunState } from '../core/run/status.js';
import { formatCost, formatNumber, markdownText } from '../core/text.js';
import type { Run } from './state.js';

// What the run shows of itself: in the status query, `state.json` and the Web UI.

const CHILDREN_SHOWN = 20;

export function enter(
  run: Run,
  phase: Phase,
  iter = run.view.now.iter,
  status: RunState['status'] = 'running',
): void {
  run.view.now = { phase, iter, status, phase_since: timestamp() };
  run.view.phases.push({ phase, iter });
  showDetails(run);
}

/** For the next step to save. */
export function takeView(run: Run): NonNullable<Call<unknown>['view']> {
  run.view.revision++;
  return { state: stateOf(run), phases: run.view.phases.splice(0) };
}

export function stateOf({ opened, progress, steering, used, activeMs, view }: Run): RunState {
  if (view.final) return view.final;
  const [wait] = view.waits;
  const last = progress && progress.last.iteration > 0 ? progress.last : null;
  const incumbent = progress?.incumbent;
  const tried = (last?.iteration ?? 0) - (incumbent?.iteration ?? 0);
  return {
    ...opened.state,
    ...view.now,
    revision: view.revision,
    ended_at: null,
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
    termination: { fired: false, reason: null, signal: null },
    cost_usd_so_far: used.cost_usd,
    tokens_so_far: used.tokens,
    active_ms: activeMs,
    caps: steering.caps,
    pending_aspirational_count: steering.pending.length,
    pending_gates: steering.pending.map(({ name }) => name),
    waiting_until: wait?.until ?? null,
    waiting_for: wait?.reason ?? null,
    verdict: null,
  };
}

/** The state that the run will end in. It is shown only once it is saved, so that all its files are there by then. */
export const lastStateOf = (run: Run, { signal, reason }: Ending, verdict: Verdict | null): RunState => ({
  ...stateOf(run),
  // Signals can still come in, and no state that they save may replace this one.
  revision: run.view.revision + 1000,
  phase: 'TERMINATED',
  phase_since: timestamp(),
  status: signal === 'error' || signal === 'stopped' ? signal : 'completed',
  ended_at: timestamp(),
  termination: { fired: true, reason, signal },
  verdict,
});

export function showDetails(run: Run): void {
  const { phase, iter, best, cost_usd_so_far: cost, verdict } = stateOf(run);
  const metric = markdownText(run.progress?.baseline.metric.name ?? 'metric');
  const lines = [
    `**${verdict ?? phase}**, iteration ${iter}`,
    `Best ${metric}: ${best ? `${formatNumber(best.metric)} (iteration ${best.iter})` : 'not measured yet'}`,
    `Cost: ${cost === null ? 'unknown' : formatCost(cost)}`,
  ];
  setCurrentDetails(lines.join('\n\n'));
}

const timestamp = () => new Date().toISOString();
