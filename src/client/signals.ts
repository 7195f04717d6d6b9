import { WorkflowNotFoundError } from '@temporalio/client';
import { noSuchRun, readWorker, runDirectory, runExists } from '../records/run-directory.js';
import { InputError } from '../core/errors.js';
import type { Caps } from '../core/goal/goal.js';
import { hasEnded, unopenedStatus, type RunStatus } from '../core/run/status.js';
import { hintProblem } from '../core/run/steering.js';
import { listOf, oneLine } from '../core/text.js';
import { setTimeout as sleep } from 'node:timers/promises';
import { findServer, serverIfThere, withClient } from '../temporal/connection.js';
import { localStatus, status, type Status } from './status.js';

const QUERY_MS = 3000;
const STARTING_MS = 10_000;

/** Gives a hint to every later proposer. */
export async function inject(id: string, text: string): Promise<void> {
  const problem = hintProblem(text);
  if (problem) throw new InputError(`${problem}.`);
  await send(id, 'inject', text);
}

/** An evaluation under way is finished and judged first, unless `now`. */
export const stop = (id: string, { now = false } = {}): Promise<void> => send(id, 'stop', { now });

/** Takes effect between iterations. `resume` undoes it. */
export const pause = (id: string): Promise<void> => send(id, 'pause');

export const unpause = (id: string, caps: Caps): Promise<void> => send(id, 'resume', caps);

/** Has the run read the user's plan and goal again, between iterations. */
export const requestAmend = (id: string): Promise<void> => send(id, 'amend');

export const approve = (id: string, gates: string[]): Promise<void> => decide(id, 'approve', gates);

export const reject = (id: string, gates: string[]): Promise<void> => decide(id, 'reject', gates);

/** Null if there is no such run, or no server to ask. */
export async function queryStatus(id: string): Promise<Status | null> {
  const server = serverIfThere();
  if (!server) return null;
  return withClient(server, async (client) => {
    const handle = client.workflow.getHandle<() => Promise<RunStatus>>(id);
    const workflow = await handle.describe().catch((error: unknown) => {
      if (error instanceof WorkflowNotFoundError) return null;
      throw error;
    });
    if (workflow?.type !== 'autoloop') return null;
    const unopened = { ...unopenedStatus(id, workflow.startTime.toISOString()), worker_running: false };
    if (workflow.status.name !== 'RUNNING') {
      const failed = (error: unknown) => ({
        status: 'error' as const,
        error: (((error as Error).cause ?? error) as Error).message,
      });
      return { ...unopened, ...(await handle.result().catch(failed)) };
    }
    // A query needs a live worker.
    const answer = await client
      .withDeadline(Date.now() + QUERY_MS, () => handle.query<RunStatus>('status'))
      .catch(() => null);
    return answer ? { ...answer, worker_running: true } : unopened;
  });
}

/** False too if there is no server to ask. */
export async function wasTerminated(workflowId: string): Promise<boolean> {
  const server = serverIfThere();
  const workflow =
    server &&
    (await withClient(server, (client) => client.workflow.getHandle(workflowId).describe()).catch(
      () => null,
    ));
  return workflow?.status.name === 'TERMINATED';
}

async function decide(id: string, signal: 'approve' | 'reject', gates: string[]) {
  const { pending_gates: pending } = await status(id);
  const unknown = gates.find((gate) => !pending.includes(gate));
  if (unknown !== undefined) {
    throw new InputError(
      `No gate "${oneLine(unknown)}" waits for approval in ${id}. Those that do: ${listOf(pending, 20) || 'none'}.`,
    );
  }
  await send(id, signal, gates);
}

async function send(id: string, signal: string, ...payload: unknown[]): Promise<void> {
  const isLocal = runExists(id);
  const server = isLocal ? null : serverIfThere();
  if (!isLocal && !server) throw noSuchRun(id);
  const checkNotEnded = () => {
    if (isLocal && hasEnded(localStatus(id)))
      throw new InputError(`The run ${id} has ended. \`autoloop resume ${id}\` takes it up again.`);
  };
  checkNotEnded();

  await withClient(server ?? (await findServer()), async (client) => {
    // A worker that has only just come up may not have started the workflow yet.
    for (const deadline = Date.now() + STARTING_MS; ;) {
      try {
        await client.workflow
          .getHandle((isLocal && readWorker(runDirectory(id))?.workflowId) || id)
          .signal(signal, ...payload);
        return;
      } catch (error) {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
        if (!isLocal) throw noSuchRun(id);
        checkNotEnded();
        if (!localStatus(id).worker_running || Date.now() > deadline) {
          throw new InputError(
            `Temporal has no open workflow for the run ${id}. \`autoloop resume ${id}\` starts one from its directory.`,
          );
        }
        await sleep(100);
      }
    }
  });
}
