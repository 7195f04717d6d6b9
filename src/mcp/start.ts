import { setTimeout as sleep } from 'node:timers/promises';
import { detach } from '../client/detach.js';
import { prepareOnce } from '../client/start-once.js';
import { localStatus } from '../client/status.js';
import type { StartOptions } from '../core/goal/options.js';
import { existingRun, readConfig } from '../records/run-directory.js';

/** Clients commonly give up after 60 s. */
const ANSWER_WITHIN_MS = 45_000;

const starts = new Set<Promise<unknown>>();

/** Answers in time, however long the start takes. Asking again gives the same run. */
export async function startInTime(options: StartOptions, withinMs = ANSWER_WITHIN_MS): Promise<object> {
  let run: { id: string; isNew: boolean } | undefined;
  const starting = prepareOnce(options).then(async (prepared) => {
    run = prepared;
    const { worker_running, ended_at } = localStatus(prepared.id);
    if (!worker_running && ended_at === null) await detach(prepared.id, {});
  });
  starts.add(starting);
  await Promise.race([
    starting.finally(() => starts.delete(starting)),
    sleep(withinMs, null, { ref: false }),
  ]);
  if (!run) {
    throw new Error(
      'The run is still being set up, as can happen with a large repository. Call autoloop_start again with the same input to get its id. That starts no second run.',
    );
  }

  const status = localStatus(run.id);
  const { notes, warnings } = readConfig(existingRun(run.id));
  if (!run.isNew)
    notes.unshift(
      'The same request had already started this run, so no other was started. For a second one, give a new task_id.',
    );
  if (!status.worker_running && status.ended_at === null)
    notes.push(
      `Its worker is still starting: on first use it fetches the Temporal server. Ask for the status in a minute or two. Its log is ${status.task_dir}/worker.log.`,
    );
  return { ...status, already_started: !run.isNew, notes, warnings };
}

/** A start that is cut short would leave a run with no worker. */
export const startsFinished = (): Promise<unknown> => Promise.allSettled(starts);
