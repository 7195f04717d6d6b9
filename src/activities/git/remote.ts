import { fields, userGit } from './git.js';
import type { Store } from './store.js';

/** Where commits go to be evaluated elsewhere. Its refs are no branches, so they start nobody's CI. */
export interface Remote {
  url: string;
  /** `refs/autoloop/<id>-<uid>` */
  refs: string;
}

const network = (store: Store, args: string[], signal?: AbortSignal) =>
  userGit(store.dir, args, { env: { GIT_DIR: store.dir }, signal, silenceMs: 120_000 });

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
