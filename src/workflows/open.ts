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
import { Run } from './run.js';
import { callStep, locateHome, reasonFor } from './steps.js';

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

  const home = continuation?.home ?? (await locateHome());
  const args = { input, continuation, workflowId, uid: firstExecutionRunId };
  const { value } = await callStep(
    'open',
    { run: '', key: uuid4(), args },
    { summary: 'check the input, read the run directory', taskQueue: home },
  ).catch((error: unknown) => {
    throw ApplicationFailure.nonRetryable(reasonFor(error), 'InputError');
  });

  const run = new Run(value, home);
  setHandler(statusQuery, () => statusOf(run.display.state(), value.dir));
  handleSignals(run);
  cancellation.cancelRequested.catch(() => run.stop('now', 'the workflow was cancelled'));
  return run;
}
