import { setCurrentDetails } from '@temporalio/workflow';
import type { Call } from '../activities/index.js';
import type { Review } from '../core/review/review.js';
import { derivedState } from '../core/run/derived-state.js';
import type { Ending } from '../core/run/ending.js';
import { endedState, type Phase, type RunState, type Spent } from '../core/run/status.js';
import { formatCost, formatNumber, markdownText } from '../core/text.js';
import type { Run } from './state.js';

// What the run shows of itself: in the status query, `state.json` and the Web UI.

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
  return {
    ...opened.state,
    ...view.now,
    revision: view.revision,
    ended_at: null,
    ...derivedState(progress, steering),
    termination: { fired: false, reason: null, signal: null },
    cost_usd_so_far: used.cost_usd,
    cost_notional: (used as Spent).notional ?? opened.state.cost_notional,
    tokens_so_far: used.tokens,
    active_ms: activeMs,
    waiting_until: wait?.until ?? null,
    waiting_for: wait?.reason ?? null,
    verdict: null,
    gain_percent: null,
    terminated: false,
  };
}

/** The state that the run will end in. It is shown only once it is saved, so that all its files are there by then. */
export const lastStateOf = (run: Run, ending: Ending, review: Review | null): RunState => ({
  ...endedState(stateOf(run), ending, timestamp()),
  // Signals can still come in, and no state that they save may replace this one.
  revision: run.view.revision + 1000,
  verdict: review?.verdict ?? null,
  gain_percent: review?.audit.percent ?? null,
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
