import { setTimeout as sleep } from 'node:timers/promises';
import { fields, userGit } from './git.js';
import type { Store } from './store.js';

/** Where commits go to be evaluated elsewhere. Its refs are no branches, so they start nobody's CI. */
export interface Remote {
  url: string;
  /** `refs/autoloop/<id>-<uid>` */
  refs: string;
}

const WAIT_MS = 15 * 60_000;

/** The stores whose remote has answered once. For the others, a failure is likelier a wrong setting than an outage. */
const reached = new WeakSet<Store>();

async function network(store: Store, args: string[], signal?: AbortSignal): Promise<string> {
  const deadline = performance.now() + (signal && reached.has(store) ? WAIT_MS : 0);
  for (let wait = 1000; ; wait = Math.min(2 * wait, 30_000)) {
    try {
      const output = await userGit(store.dir, args, {
        env: { GIT_DIR: store.dir },
        signal,
        silenceMs: 120_000,
      });
      reached.add(store);
      return output;
    } catch (error) {
      if (performance.now() >= deadline) throw error;
      await sleep(wait, undefined, { signal });
    }
  }
}

/** Where the remote is on this machine, if it is. It holds the hidden files that are committed. */
export const localPathOf = ({ url }: Remote): string => url.replace(/^file:\/\//, '');

export async function pushCommit(
  store: Store,
  { url, refs }: Remote,
  commit: string,
  signal: AbortSignal,
): Promise<void> {
  await network(
    store,
    [
      'push',
      '--progress',
      '--no-signed',
      '--no-follow-tags',
      '--recurse-submodules=no',
      '--',
      url,
      `${commit}:${refs}/${commit}`,
    ],
    signal,
  );
}

export async function fetchCommit(
  store: Store,
  { url, refs }: Remote,
  commit: string,
  signal: AbortSignal,
): Promise<void> {
  if (await store.has(commit)) return;
  const ref = `${refs}/${commit}`;
  await network(store, ['fetch', '--progress', '--no-tags', '--depth=1', '--', url, `${ref}:${ref}`], signal);
}

export async function withdrawCommits(store: Store, { url, refs }: Remote): Promise<void> {
  const listed = await network(store, ['ls-remote', '--', url, `${refs}/*`]);
  const deletions = fields(listed.replace(/^\S+\t/gm, ':').replaceAll('\n', '\0'));
  while (deletions.length > 0)
    await network(store, ['push', '--no-signed', '--', url, ...deletions.splice(0, 200)]);
}
