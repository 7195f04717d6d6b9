import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Steering } from '../core/run/status.js';
import { writeJson } from '../system/files.js';
import type { OpenRun } from '../records/open-run.js';

/** Saves what the user has told the run, and logs the hints and the refusals that are new. */
export function saveSteering(
  run: OpenRun,
  { steering, hints }: { steering: Steering; hints: string[] },
): void {
  const unlogged = Math.min(hints.length, steering.hint_count - (run.steering?.hint_count ?? 0));
  for (const hint of hints.slice(hints.length - Math.max(0, unlogged))) run.logToInbox('hint', hint);
  const logged = (run.steering as Partial<Steering> | null)?.refused ?? [];
  for (const { text } of steering.refused.filter(
    (one) => !logged.some((other) => isDeepStrictEqual(one, other)),
  )) {
    run.logToInbox('refused signal', text);
    run.note(text, true);
  }
  writeJson(join(run.dir, 'steering.json'), steering, { durable: true });
  run.steering = steering;
}
