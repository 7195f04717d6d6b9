import { describeGain, judgeHidden, rewroteFrozen, type Rejection } from '../core/judge/ratchet.js';
import { formatNumber } from '../core/text.js';
import type { Flight } from './scheduler.js';
import type { Trial } from './measure.js';
import { askAgent } from './ask-agent.js';
import type { Run } from './run.js';

const REVIEWER_TIMEOUT_MS = 2 * 60_000;

export interface Decision extends Trial {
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

async function askReviewer(
  run: Run,
  iteration: number,
  commit: string,
  gain: string,
): Promise<{ reason: string; veto: Rejection | null }> {
  const { decision, reason, push_user } = await askAgent(
    run,
    iteration,
    () => {
      if (run.display.state().phase === 'IDLE') run.display.enter('RATCHET', iteration);
      return run.step(
        'askReviewer',
        { iteration, commit, gain, timeoutMs: REVIEWER_TIMEOUT_MS },
        `iter ${iteration}: is the gain honest?`,
        2 * REVIEWER_TIMEOUT_MS,
      );
    },
    { pastCaps: true },
  );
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
