import { readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { MB } from '../core/limits.js';
import { isWithin } from '../system/files.js';

// A virtual environment's scripts and editable installs, and the shims that pnpm writes.
const HOLDS_PATHS = /\/(bin|\.bin)\/[^/]+$|\/pyvenv\.cfg$|\.(pth|egg-link)$|\/__editable__[^/]*\.py$/;

/** Makes what was copied from the user's checkout `from` lead to the checkout `to`, and not back. */
export async function relocate(folder: string, from: string, to: string): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await relocate(path, from, to);
    else if (entry.isSymbolicLink()) relink(path, from, to);
    else if (entry.isFile() && HOLDS_PATHS.test(path)) rewrite(path, from, to);
  }
}

/** The same for a shell in which the user's virtual environment is active, or their sources are on a path. */
export function relocatedEnvironment(
  from: string,
  to: string,
  isInCheckout: (path: string) => boolean,
): Record<string, string> {
  const moved = (path: string) => {
    const there = to + path.slice(from.length);
    return isWithin(path, from) && isInCheckout(there) ? there : path;
  };
  return Object.fromEntries(
    ['PATH', 'VIRTUAL_ENV', 'PYTHONPATH', 'NODE_PATH'].flatMap((name) => {
      const value = process.env[name];
      return value ? [[name, value.split(delimiter).map(moved).join(delimiter)]] : [];
    }),
  );
}

function relink(path: string, from: string, to: string) {
  const target = readlinkSync(path);
  if (!isWithin(target, from)) return;
  rmSync(path);
  symlinkSync(to + target.slice(from.length), path);
}

function rewrite(path: string, from: string, to: string) {
  const bytes = readFileSync(path);
  if (bytes.length > MB || bytes.includes(0) || !bytes.includes(from)) return;
  const parts = bytes.toString().split(from);
  // `/home/me/app` is not the start of `/home/me/app-data`.
  const moved = parts.reduce((text, part) => text + (/^[\w.-]/.test(part) ? from : to) + part);
  writeFileSync(path, moved);
}
