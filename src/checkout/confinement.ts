import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Confinement } from '../shell/sandbox.js';
import { HOME_FOLDERS, inHome } from '../system/home.js';
import type { PoolSpec } from './pool.js';

/** `holdout` is for the commands of splits B and C, which alone may see the hidden paths. */
export function confinementOf(
  spec: PoolSpec,
  who: 'agent' | 'command' | 'holdout',
  writable: string[],
): Confinement | null {
  const { confined, repository, provisions, goal, secrets } = spec;
  if (!confined) return null;
  const theirs = (paths: string[]) =>
    repository ? paths.map((path) => (path.startsWith('/') ? path : join(repository.root, path))) : [];
  // Their history holds any hidden file that was ever committed.
  const hidden =
    goal.holdout.hidden.length > 0
      ? [...theirs(provisions.hidden), ...theirs([repository?.gitDir ?? '']), ...secrets]
      : [];
  const caches = [process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), join(homedir(), '.npm')];
  return {
    machine: who === 'agent' ? 'read-only' : 'writable',
    writable: who === 'agent' ? ['/tmp', '/var/tmp', tmpdir(), ...caches, ...writable] : writable,
    readOnly: theirs(['.', repository?.gitDir ?? '', ...provisions.link]),
    hidden: [...HOME_FOLDERS.map((folder) => inHome(folder)), ...(who === 'holdout' ? [] : hidden)],
  };
}
