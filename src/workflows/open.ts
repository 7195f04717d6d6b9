import {
  ApplicationFailure,
  setHandler,
  uuid4,
  workflowInfo,
  type CancellationScope,
} from '@temporalio/workflow';
import type { Continuation } from '../activities/open.js';
import { statusOf, unopenedStatus } from '../core/run/status.js';
import { handleSignals, statusQuery } from './messages.js';
import { keepSaving } from './run-steps.js';
import { newRun, stop, type Run } from './state.js';
import { stateOf } from './view.js';
import { callStep, locateOwner, reasonFor } from './steps.js';

/** Wrong input fails the workflow here, with a message. */
export async function openRun(
  input: unknown,
  given: Continuation | null | undefined,
  cancellation: CancellationScope,
): Promise<Run> {
  const { workflowId, firstExecutionRunId, startTime } = workflowInfo();
  const continuation = typeof given?.id === 'string' && typeof given.home === 'string' ? given : null;
  const { state, dir = '' } = continuation ?? {};
  setHandler(statusQuery, () =>
    state ? statusOf(state, dir) : unopenedStatus(workflowId, startTime.toISOString()),
  );

  const owner = continuation?.home ?? (await locateOwner());
  const args = { input, continuation, workflowId, uid: firstExecutionRunId };
  const { value } = await callStep(
    'open',
    { run: '', key: uuid4(), args },
    { summary: 'check the input, read the run directory', taskQueue: owner },
  ).catch((error: unknown) => {
    throw ApplicationFailure.nonRetryable(reasonFor(error), 'InputError');
  });

  const run = newRun(value, owner);
  void keepSaving(run);
  setHandler(statusQuery, () => statusOf(stateOf(run), value.dir));
  handleSignals(run);
  cancellation.cancelRequested.catch(() => stop(run, 'now', 'the workflow was cancelled'));
  return run;
}

/** What the next history needs in order to open the run again. All else is in the run directory. */
export const continuationOf = (run: Run): Continuation => ({
  id: run.opened.id,
  home: run.owner,
  state: stateOf(run),
  dir: run.opened.dir,
});
