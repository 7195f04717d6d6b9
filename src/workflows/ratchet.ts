import { CancellationScope } from '@temporalio/workflow';
import { earnedEnding } from '../core/ending.js';
import { score, type Draft, type IterationRecord } from '../core/ledger.js';
import { advance } from '../core/progress.js';
import { describeGain, judgeHidden, rewroteFrozen, type Rejection } from '../core/ratchet.js';
import { formatNumber, oneLine } from '../core/text.js';
import type { Flight } from './flights.js';
import type { Trial } from './measure.js';
import { patiently } from './patience.js';
import type { Run } from './run.js';

const REVIEWER_TIMEOUT_MS = 2 * 60_000;

interface Decision extends Trial {
  b?: number | null;
  c?: number | null;
  reviewed?: boolean;
  /** Why it is kept. */
  reason?: string;
}

/** The rules that come after the metric: split B, then the reviewer. Each is paid for only if all before it pass. */
export async function ratchet(run: Run, { iteration, evaluator }: Flight, trial: Trial): Promise<Decision> {
  run.display.enter('RATCHET', iteration);
  const { commit, tally } = trial;
  if (trial.rejection || !commit || !tally) return trial;
  const { baseline, incumbent } = run.past;
  const hidden = (split: 'b' | 'c', label: string) =>
    baseline.holdout[`${split}_floor`] === null
      ? null
      : evaluator.onOneMachine(() => evaluator.measureHidden(split, { commit, label }));

  const { value: b = null, rewrote = [] } = (await hidden('b', 'holdout')) ?? {};
  const rejection = rewrote.length > 0 ? rewroteFrozen(rewrote) : judgeHidden(baseline, incumbent, tally, b);
  if (rejection) return { ...trial, b, rejection };

  const gain = describeTrial(run, trial);
  const answer = run.opened.hasReviewer ? await askReviewer(run, iteration, commit, gain) : null;
  const reviewed = answer !== null;
  if (answer?.veto) return { ...trial, b, reviewed, rejection: answer.veto };

  // C decides nothing, but a night without it can't be reviewed, so it gets a second chance.
  const c = (await hidden('c', 'holdout'))?.value ?? (await hidden('c', 'holdout-again'))?.value ?? null;
  if (c === null && baseline.c)
    await run.step(
      'warn',
      `holdout.test_cmd failed on iteration ${iteration}, so the review will call this run DRIFTED.`,
      'warn',
    );
  await evaluator.keepProducts({ commit, label: 'holdout' });
  return {
    ...trial,
    b,
    c,
    reviewed,
    reason: answer?.reason ? `${gain}. The reviewer: ${answer.reason}` : gain,
  };
}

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

async function askReviewer(
  run: Run,
  iteration: number,
  commit: string,
  gain: string,
): Promise<{ reason: string; veto: Rejection | null }> {
  const { decision, reason, push_user } = await patiently(run, iteration, () => {
    if (run.display.state().phase === 'IDLE') run.display.enter('RATCHET', iteration);
    return run.step(
      'askReviewer',
      { iteration, commit, gain, timeoutMs: REVIEWER_TIMEOUT_MS },
      `iter ${iteration}: is the gain honest?`,
      2 * REVIEWER_TIMEOUT_MS,
    );
  });
  if (push_user) await run.notify('unsure_no_metric', iteration, `the reviewer says: ${push_user}`);
  return {
    reason,
    veto: decision === 'commit' ? null : { gate: 'reviewer', reason: reason || 'the reviewer said reset' },
  };
}

function describeTrial({ past: { baseline, incumbent } }: Run, { value, gain, tally }: Trial): string {
  const { name, direction } = baseline.metric;
  const metric = `${name} went from ${formatNumber(incumbent.a)} to ${formatNumber(value)}`;
  return gain
    ? `${metric} (${describeGain(gain, direction)})`
    : `${tally?.passed.length ?? 0} of ${tally?.total ?? 0} gates pass now, and ${metric}`;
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
