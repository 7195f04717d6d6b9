import { setTimeout as sleep } from 'node:timers/promises';
import { readWorker, runExists } from '../records/run-directory.js';
import { hasEnded } from '../core/run/status.js';
import { status, type Status } from './status.js';

const LOOK_EVERY_MS = 200;
const LOOKS_BETWEEN_QUESTIONS = 25;

/** The run's last status, once it has ended. A suspended run is waited for; a terminated workflow is an error. */
export async function result(id: string, { signal }: { signal?: AbortSignal } = {}): Promise<Status> {
  for (let looks = 1; ; looks++) {
    const now = await status(id);
    if (hasEnded(now)) return now;
    // Terminating a workflow runs none of its code, so the run directory never hears of it.
    if (looks % LOOKS_BETWEEN_QUESTIONS === 0 && now.worker_running && runExists(id)) {
      const { wasTerminated } = await import('./signals.js');
      if (await wasTerminated(readWorker(now.task_dir)?.workflowId ?? id)) {
        throw new Error(
          `The workflow of ${id} was terminated. To go on from its directory: autoloop resume ${id}`,
        );
      }
    }
    await sleep(LOOK_EVERY_MS, undefined, { signal });
  }
}
