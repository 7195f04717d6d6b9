import { executeChild, log, workflowInfo } from '@temporalio/workflow';
import type { Ending } from '../core/run/ending.js';
import type { Review } from '../core/review/review.js';
import { statusOf, type Notice, type RunStatus } from '../core/run/status.js';
import { formatCost, formatNumber } from '../core/text.js';
import type { morningReview } from './morning-review.js';
import { saved, step } from './run-steps.js';
import { endingOf, pastOf, type Run } from './state.js';
import { enter, lastStateOf, showDetails } from './view.js';
import { callerOf, reasonFor } from './steps.js';
import { describeEnding } from '../core/run/wording.js';

/** Writes the stop record. Null if the run goes on in a new history instead, with all its signals saved. */
export async function conclude(run: Run, found: Ending | null): Promise<Ending | null> {
  await saved(run);
  // A `stop` is the one signal that isn't saved, so it must be acted on in this history.
  const ending = found ?? (run.stopping && endingOf(run));
  if (!ending || !run.progress) return ending;

  const { iteration } = pastOf(run).last;
  const { caps, resumes } = run.steering;
  enter(run, 'REVIEW', iteration);
  const draft = {
    kind: 'stop' as const,
    iteration,
    signal: ending.signal,
    reason: ending.reason,
    caps,
    active_ms: run.activeMs,
  };
  try {
    const concluded = await step(
      run,
      'conclude',
      { draft, round: resumes },
      `end the ledger: ${ending.signal}`,
    );
    await saved(run);
    return concluded || run.stopping ? ending : null;
  } catch (error) {
    return { signal: 'error', reason: ending.signal === 'error' ? ending.reason : reasonFor(error) };
  }
}

/** Every end that has a baseline is reviewed. */
export async function review({ progress, opened, owner, steering }: Run): Promise<Review | null> {
  if (!progress) return null;
  try {
    return await executeChild<typeof morningReview>('morningReview', {
      args: [{ task_id: opened.id }, owner],
      // An earlier end of this run may have left its review open.
      workflowId: `${opened.id}-review-${steering.resumes + 1}-${workflowInfo().runId.slice(-8)}`,
      staticSummary: `Morning review of ${opened.id}`,
    });
  } catch (error) {
    log.warn(`The morning review failed: ${reasonFor(error)}`);
    return null;
  }
}

export async function terminate(run: Run, ending: Ending, review: Review | null): Promise<RunStatus> {
  const { opened, progress, used } = run;
  const iter = progress?.last.iteration ?? 0;
  const best = progress
    ? ` Best ${progress.baseline.metric.name}: ${formatNumber(progress.incumbent.a)}, on ${opened.state.branch}.`
    : '';
  const verdict = review ? `${review.verdict}: ${review.reasons[0] ?? ''}. ` : '';
  const notices: Notice[] = [
    ...(ending.signal === 'error' ? [{ kind: 'hard_error' as const, iter, text: ending.reason }] : []),
    {
      kind: 'termination',
      iter,
      text: `${verdict}The run ${describeEnding(ending)}.${best} Spent: ${formatCost(used.cost_usd)}.`,
    },
  ];

  await saved(run);
  const state = lastStateOf(run, ending, review);
  await callerOf(opened.id, run.owner)(
    'finish',
    { state, notices, round: state.revision },
    { summary: 'report and notify' },
  ).catch((error: unknown) => {
    log.warn(`The end of the run could not be saved: ${reasonFor(error)}`);
  });
  run.view.final = state;
  showDetails(run);
  return statusOf(state, opened.dir);
}
