import { existingRun } from '../records/run-directory.js';
import { result } from '../client/result.js';
import { showEnd } from './end.js';
import { follow } from './follow.js';
import { EXIT, interruption, type Output } from './output.js';

export async function watch(id: string, output: Output): Promise<void> {
  existingRun(id);
  const signal = interruption();
  const screen = follow(id, { from: 'start', stream: output.json ? process.stderr : process.stdout });
  try {
    showEnd(await result(id, { signal }).finally(screen.close), output);
    // Watching has worked, whatever the verdict.
    process.exitCode = 0;
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = EXIT.interrupted;
  }
}
