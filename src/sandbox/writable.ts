import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '../core/errors.js';
import type { Options } from '../core/goal/options.js';
import { isWithin } from '../system/files.js';
import { HOME_FOLDERS, inHome } from '../system/home.js';
import type { PoolSpec } from '../checkout/pool.js';

export type AgentAccess = Pick<Options, 'sandbox_writable' | 'agent_devices'>;

type Layout = Pick<PoolSpec, 'repository' | 'provisions'> & Partial<Pick<PoolSpec, 'secrets'>>;

/** No shell expands `~` in JSON, in quotes or in `--writable=~/data`. */
export const absolutePath = (path: string): string => resolve(path.replace(/^~(?=\/|$)/, () => homedir()));

/** Refuses a path that would undo the sandbox. One above the protected places is fine: they stay as they are. */
export function checkWritable(paths: string[], layout: Layout): void {
  for (const path of paths.map(absolutePath)) {
    const refuse = (why: string) => new InputError(`sandbox_writable (--writable) names ${path}, ${why}`);
    const place = protectedPlace(path, layout);
    if (place) throw refuse(`which is ${place}. Choose a folder outside it.`);
    if (realPath(path) === '/') throw refuse('the whole machine. Name the folders that the agent needs.');
    if (['/dev', '/proc', '/sys'].some((system) => isWithin(realPath(path), system)))
      throw refuse('which holds no ordinary files. For GPUs, use agent_devices (--agent-devices).');
    if (!existsSync(path) && !existsSync(dirname(path)))
      throw refuse(`but there is no ${dirname(path)}. Check the spelling, or make the folder.`);
  }
}

/** What a writable `path` would open that must stay shut, in words, or null. Links are followed. */
export function protectedPlace(
  path: string,
  { repository, provisions, secrets = [] }: Layout,
): string | null {
  const real = realPath(path);
  const isIn = (places: string[]) =>
    places.some((place) => isWithin(real, realPath(resolve(repository?.root ?? '/', place))));
  if (isIn([...provisions.hidden, ...secrets])) return 'hidden data';
  if (isIn(HOME_FOLDERS.map((folder) => inHome(folder)))) return "part of autoloop's own records";
  if (repository && isIn([repository.root, repository.gitDir]))
    return `in your checkout ${repository.root}, where a run changes nothing`;
  return isIn(provisions.link) ? 'in a folder that evaluations read through checkout.link' : null;
}

/** For the prompt, so that an agent spends no time on finding out. Empty if there is nothing to say. */
export function describeAccess({ confined, options }: { confined: boolean; options: AgentAccess }): string {
  const devices = "You may use this machine's GPUs, if it has any: nothing is measured while you work.";
  if (!confined) return options.agent_devices ? devices : '';
  const further = options.sandbox_writable.map((path) => `, \`${absolutePath(path)}\``).join('');
  return (
    `You are in a sandbox, with the network. You can write this checkout${further}, temporary folders and ` +
    'the usual caches of build tools, and nothing else. ' +
    (options.agent_devices
      ? devices
      : "You have no GPU, though the loop's evaluation has any that the machine has.")
  );
}

/** The real path of something that need not exist yet. */
function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}
