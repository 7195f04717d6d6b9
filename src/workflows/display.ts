import { setCurrentDetails } from '@temporalio/workflow';
import type { Call } from '../activities/index.js';
import type { Ending } from '../core/run/ending.js';
import { gateCompletion } from '../core/ledger/records.js';
import type { Verdict } from '../core/review/review.js';
import type { Phase, RunState } from '../core/run/status.js';
import { formatCost, formatNumber, markdownText } from '../core/text.js';
import type { Run } from './run.js';

const CHILDREN_SHOWN = 20;

export interface Wait {
  until: string;
  reason: string;
}

/** What the run shows of itself: in the status query, `state.json` and the Web UI. */
export class Display {
  readonly waits = new Set<Wait>();
  private now: Pick<RunState, 'phase' | 'iter' | 'phase_since' | 'status'>;
  private final: RunState | null = null;
  private phases: { phase: Phase; iter: number }[] = [];
  private revision: number;

  constructor(private readonly run: Run) {
    const { state, progress } = run.opened;
    this.revision = state.revision;
    this.now = {
      phase: progress ? state.phase : 'BOOTSTRAP',
      iter: progress?.last.iteration ?? 0,
      phase_since: timestamp(),
      status: 'running',
    };
    if (this.now.phase === 'TERMINATED') this.now.phase = 'IDLE';
  }

  enter(phase: Phase, iter = this.now.iter, status: RunState['status'] = 'running'): void {
    this.now = { phase, iter, status, phase_since: timestamp() };
    this.phases.push({ phase, iter });
    this.showDetails();
  }

  /** The state that the run will end in. It is shown only once it is saved, so that all its files are there by then. */
  lastState({ signal, reason }: Ending, verdict: Verdict | null): RunState {
    return {
      ...this.state(),
      // Signals can still come in, and no state that they save may replace this one.
      revision: this.revision + 1000,
      phase: 'TERMINATED',
      phase_since: timestamp(),
      status: signal === 'error' || signal === 'stopped' ? signal : 'completed',
      ended_at: timestamp(),
      termination: { fired: true, reason, signal },
      verdict,
    };
  }

  terminate(state: RunState): void {
    this.final = state;
    this.showDetails();
  }

  /** For the next step to save. */
  view(): NonNullable<Call<unknown>['view']> {
    this.revision++;
    return { state: this.state(), phases: this.phases.splice(0) };
  }

  state(): RunState {
    if (this.final) return this.final;
    const { opened, progress, steering, used, activeMs } = this.run;
    const [wait] = this.waits;
    const last = progress && progress.last.iteration > 0 ? progress.last : null;
    const incumbent = progress?.incumbent;
    const tried = (last?.iteration ?? 0) - (incumbent?.iteration ?? 0);
    return {
      ...opened.state,
      ...this.now,
      revision: this.revision,
      ended_at: null,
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

  private showDetails() {
    const { phase, iter, best, cost_usd_so_far: cost, verdict } = this.state();
    const metric = markdownText(this.run.progress?.baseline.metric.name ?? 'metric');
    const lines = [
      `**${verdict ?? phase}**, iteration ${iter}`,
      `Best ${metric}: ${best ? `${formatNumber(best.metric)} (iteration ${best.iter})` : 'not measured yet'}`,
      `Cost: ${cost === null ? 'unknown' : formatCost(cost)}`,
    ];
    setCurrentDetails(lines.join('\n\n'));
  }
}

const timestamp = () => new Date().toISOString();
