import {
  ActivityFailure,
  ChildWorkflowFailure,
  proxyLocalActivities,
  scheduleActivity,
  type ActivityOptions,
} from '@temporalio/workflow';
import type { Activities, Call, Done } from '../activities/index.js';
import { messageOf } from '../core/errors.js';

export type StepName = Exclude<keyof Activities, 'locate'>;
export type Args<N extends StepName> = Parameters<Activities[N]>[0]['args'];
export type Result<N extends StepName> = Awaited<ReturnType<Activities[N]>>['value'];

export interface StepOptions extends Pick<ActivityOptions, 'taskQueue' | 'retry' | 'scheduleToStartTimeout'> {
  /** What the Web UI shows for it. */
  summary: string;
  /** The time limit of the programs that it runs, which the worker enforces. */
  limitMs?: number;
}

/** Room for git and set-up, on top of a step's own limit. */
const ALLOWANCE_MS = 90 * 60_000;

export function callStep<N extends StepName>(
  name: N,
  call: Call<Args<N>>,
  { limitMs = 0, ...options }: StepOptions,
): Promise<Done<Result<N>>> {
  return scheduleActivity(name, [call], {
    startToCloseTimeout: Math.ceil(limitMs) + ALLOWANCE_MS,
    // Short, so that a dead worker is soon noticed. A false alarm is harmless: the retry takes the job over.
    heartbeatTimeout: '6s',
    retry: { initialInterval: '200ms', maximumInterval: '2s' },
    // A cancelled step has ended its programs and counted their cost by the time the workflow goes on.
    cancellationType: 'WAIT_CANCELLATION_COMPLETED',
    ...options,
  });
}

export const locateHome = (): Promise<string> =>
  proxyLocalActivities<Activities>({ startToCloseTimeout: '10s', summary: 'find a home' }).locate();

/** The message of the error behind Temporal's wrappers. */
export function reasonFor(error: unknown): string {
  const wrapped = error instanceof ActivityFailure || error instanceof ChildWorkflowFailure;
  return wrapped && error.cause ? reasonFor(error.cause) : messageOf(error);
}
