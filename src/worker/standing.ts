import type { Client } from '@temporalio/client';
import { once } from 'node:events';
import { acquire } from '../system/lock.js';
import { workerKey, workerLock, standingIdentity } from '../system/worker-identity.js';
import { findServer, keepHistoriesLonger, withClient } from '../temporal/connection.js';
import { withWorker, type WorkerSettings } from './worker.js';

/** `autoloop worker`. It takes the lowest free identity, and so after a restart the one that it had. */
export async function runStandingWorker(
  taskQueue: string,
  settings: Pick<WorkerSettings, 'evaluations' | 'say'>,
  signal: AbortSignal,
): Promise<void> {
  const server = await findServer(settings.say);
  let number = 1;
  while (!(await acquire(workerLock(workerKey(standingIdentity(taskQueue, number).ownQueue)), 300))) number++;

  async function serve(client: Client) {
    if (server.embedded) await keepHistoriesLonger(client);
    await withWorker({ ...settings, server, identity: standingIdentity(taskQueue, number) }, async () => {
      settings.say(`The worker is ready on the task queue ${taskQueue}, at ${server.options.address}.`);
      if (server.embedded) settings.say(`Web UI: ${server.embedded.ui}`);
      if (!signal.aborted) await once(signal, 'abort');
    });
  }
  await withClient(server, serve, settings.say);
}
