import { CancellationScope } from '@temporalio/workflow';
import { earnedEnding } from '../core/run/ending.js';
import { score, type Draft, type IterationRecord } from '../core/ledger/records.js';
import { advance } from '../core/ledger/progress.js';
import { formatNumber, oneLine } from '../core/text.js';
import type { Flight } from './scheduler.js';
import type { Decision } from './ratchet.js';
import type { Run } from './run.js';

/** Writes the decision to the ledger, and only then acts on it. */
export async function record(run: Run, flight: Flight, decision: Decision): Promise<void> {
  const { iteration } = flight;
  const draft = draftOf(iteration, decision, run.activeMs);
  const summary = `iter ${iteration}: ${draft.reject_gate ? `reject (${draft.reject_gate})` : `keep, ${formatNumber(draft.a?.value)}`}`;
  const recorded = await CancellationScope.nonCancellable(() => run.step('recordIteration', draft, summary));
  if (recorded) run.progress = advance(run.past, recorded);
  else run.outOfStep = true;
  flight.stage = 'recorded';
  if (!recorded || earnedEnding(run.past)) run.flights.cancelAfter(iteration);
  if (!recorded) return;

  const { streaks, baseline, incumbent } = run.past;
  if (recorded.verdict === 'accept')
    await run.notify(
      'new_best',
      iteration,
      `iteration ${iteration} is the new best: ${recorded.hypothesis}. ${recorded.reason}`,
    );
  else if (streaks.rejected > 0 && streaks.rejected % baseline.termination.plateau_iters === 0) {
    const best = `${baseline.metric.name} ${formatNumber(incumbent.a)}`;
    await run.notify(
      'plateau',
      iteration,
      `${streaks.rejected} rejections in a row, and the best is still ${best}. A hint may help: autoloop inject ${run.opened.id} "..."`,
    );
  }
}

function draftOf(iteration: number, decision: Decision, activeMs: number): Draft<IterationRecord> {
  const {
    rejection,
    hypothesis,
    commit,
    parent,
    diff_hash,
    samples,
    gain,
    claims_done,
    machine,
    reviewed = false,
  } = decision;
  return {
    kind: 'iteration',
    iteration,
    verdict: rejection ? 'reject' : 'accept',
    reject_gate: rejection?.gate ?? null,
    hypothesis,
    reason: oneLine(rejection?.reason ?? decision.reason ?? '', 1000),
    commit,
    parent,
    diff_hash,
    a: score(decision.value),
    b: score(decision.b),
    c: score(decision.c),
    gates: decision.tally,
    samples,
    gain,
    claims_done,
    reviewed,
    machine,
    active_ms: activeMs,
  };
}
