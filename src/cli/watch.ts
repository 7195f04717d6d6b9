import { setTimeout as sleep } from 'node:timers/promises';
import { existingRun } from '../activities/records/run-directory.js';
import { localStatus } from '../client/status.js';
import { hasEnded } from '../core/status.js';
import { showEnd } from './end.js';
import { follow } from './follow.js';
import { EXIT, interruption, type Output } from './output.js';

export async function watch(id: string, output: Output): Promise<void> {
  existingRun(id);
  const signal = interruption();
  const screen = follow(id, { from: 'start', stream: output.json ? process.stderr : process.stdout });
  while (!hasEnded(localStatus(id)) && !signal.aborted) await sleep(200);
  screen.close();
  if (!signal.aborted) showEnd(localStatus(id), output);
  // Watching has worked, whatever the verdict.
  process.exitCode = signal.aborted ? EXIT.interrupted : 0;
}
