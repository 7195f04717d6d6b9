import { join } from 'node:path';
import type { Steering } from '../core/run/status.js';
import { writeJson } from '../system/files.js';
import type { OpenRun } from '../records/open-run.js';

/** Saves what the user has told the run, and logs the hints that are new. */
export function saveSteering(
  run: OpenRun,
  { steering, hints }: { steering: Steering; hints: string[] },
): void {
  const unlogged = Math.min(hints.length, steering.hint_count - (run.steering?.hint_count ?? 0));
  for (const hint of hints.slice(hints.length - Math.max(0, unlogged))) run.logToInbox('hint', hint);
  writeJson(join(run.dir, 'steering.json'), steering, { durable: true });
  run.steering = steering;
}
