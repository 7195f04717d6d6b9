import type { Client } from '@temporalio/client';
import { setTimeout as sleep } from 'node:timers/promises';
import { acquire } from '../system/lock.js';
import { workerKey, workerLock } from '../system/worker-identity.js';
import { existingRun } from '../records/run-directory.js';
import { keepHistoriesLonger, withClient } from '../temporal/connection.js';
import { whyNotResumable } from './resumable.js';
import { RunWorkflow } from './run-workflow.js';
import type { Caps } from '../core/goal/goal.js';
import { hasEnded, statusOf, type RunStatus } from '../core/run/status.js';
import { withWorker, type WorkerSettings } from '../worker/worker.js';
import { readState } from '../records/state-file.js';

export interface Hosting extends Omit<WorkerSettings, 'identity'> {
  /** Caps that replace the run's. */
  caps: Caps;
  /** Suspends the run. */
  signal: AbortSignal;
}

const LOOK_EVERY_MS = 50;
const LOOKS_BETWEEN_QUESTIONS = 40;

/**
 * Sees a run that has a directory through to its end. If another process is its worker, this one only
 * follows, and takes over should that one die. So any number of resumes give one run.
 */
export function hostRun(id: string, hosting: Hosting): Promise<RunStatus> {
  const { server, signal, caps } = hosting;
  const dir = existingRun(id);
  const before = readState(dir);
  // Another resume may have seen it to its end while this one was starting.
  if (before && whyNotResumable(id, caps)) return Promise.resolve(statusOf(before, dir));
  const endOnDisk = () => {
    const state = readState(dir);
    return state && hasEnded(state) && state.revision !== before?.revision ? statusOf(state, dir) : null;
  };

  return withClient(server, host, hosting.say);

  async function host(client: Client) {
    if (server.embedded) await keepHistoriesLonger(client);
    const workflow = await RunWorkflow.find(client, id);
    const lockIdentity = () => acquire(workerLock(workerKey(workflow.identity.ownQueue)));

    let lock = await lockIdentity();
    if (!lock) await workflow.join(caps);
    while (!lock && !endOnDisk()) {
      await sleep(LOOK_EVERY_MS, undefined, { signal });
      lock = await lockIdentity();
    }

    return (
      endOnDisk() ??
      withWorker({ ...hosting, identity: workflow.identity }, async () => {
        await workflow.ensure(caps);
        for (let looks = 1; ; looks++) {
          await sleep(LOOK_EVERY_MS, undefined, { signal });
          const end = endOnDisk();
          // The workflow's last task is still to come, and it needs this worker.
          if (end) return workflow.closed().then(() => end);
          const result = looks % LOOKS_BETWEEN_QUESTIONS === 0 ? await workflow.resultIfClosed() : null;
          if (result) return result;
        }
      })
    );
  }
}
