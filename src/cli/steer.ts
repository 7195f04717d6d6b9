import * as signals from '../client/signals.js';
import { runExists } from '../records/run-directory.js';
import { localStatus } from '../client/status.js';
import { answer, type Output } from './output.js';

export async function inject(id: string, words: string[], output: Output): Promise<void> {
  await signals.inject(id, words.join(' '));
  sent(id, 'inject', 'The next proposer will read the hint.', output);
}

export async function stop(id: string, flags: Output & { now?: boolean }): Promise<void> {
  await signals.stop(id, flags);
  sent(
    id,
    'stop',
    flags.now ? 'The run is stopping now.' : 'The run stops once any evaluation under way is judged.',
    flags,
  );
}

export async function pause(id: string, output: Output): Promise<void> {
  await signals.pause(id);
  sent(id, 'pause', `The run pauses after this iteration. To go on: autoloop resume ${id}`, output);
}

export async function approve(id: string, gates: string[], output: Output): Promise<void> {
  await signals.approve(id, gates);
  sent(id, 'approve', 'Approved. It is run on the incumbent, and locked, before the next iteration.', output);
}

export async function reject(id: string, gates: string[], output: Output): Promise<void> {
  await signals.reject(id, gates);
  sent(id, 'reject', 'Rejected.', output);
}

function sent(id: string, signal: string, effect: string, output: Output) {
  const now = runExists(id) ? localStatus(id) : null;
  const waits = now && !now.worker_running && now.ended_at === null;
  answer(output, { id, signal }, () =>
    waits ? `No worker is running, so this takes effect with \`autoloop resume ${id}\`.` : effect,
  );
}
