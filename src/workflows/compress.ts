import { isCancellation, log } from '@temporalio/workflow';
import type { Flight } from './scheduler.js';
import { agentRequest } from './propose.js';
import type { Run } from './run.js';
import { reasonFor } from './steps.js';

const TIMEOUT_MS = 3 * 60_000;

/** Every so often an agent takes stock. A run that is about to end has no use for that, and a failure is harmless. */
export async function compress(
  run: Run,
  { iteration, lane }: Pick<Flight, 'iteration' | 'lane'>,
): Promise<void> {
  const isDue = iteration > 0 && iteration % run.opened.options.compress_every_k === 0;
  if (!isDue || run.outOfStep || run.ending()) return;
  run.display.enter('COMPRESS', iteration);
  const args = { ...agentRequest(run, iteration, lane), timeoutMs: TIMEOUT_MS };
  try {
    await run.interruptible(() => run.step('compress', args, `iter ${iteration}: take stock`, TIMEOUT_MS));
  } catch (error) {
    if (!isCancellation(error)) log.warn(`The history was not compressed: ${reasonFor(error)}`);
  }
}
