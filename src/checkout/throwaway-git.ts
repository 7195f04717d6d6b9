import {
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { EXACT_BYTES, objectFormat } from '../git/store.js';
import type { CheckoutPool } from './pool.js';

/**
 * Gives a checkout a `.git` with one commit and no way to the store, for agents and commands that
 * expect git to work. The loop never reads it.
 */
export async function writeThrowawayGit(
  pool: CheckoutPool,
  gitDir: string,
  commit: string,
  ignored: string[],
  cache: string,
): Promise<void> {
  const packs = join(gitDir, 'objects/pack');
  for (const folder of [packs, join(gitDir, 'refs/heads'), join(gitDir, 'info')])
    mkdirSync(folder, { recursive: true });
  const sha256 =
    objectFormat(commit) === 'sha256'
      ? '[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n'
      : '';
  const files = {
    HEAD: 'ref: refs/heads/autoloop\n',
    'refs/heads/autoloop': `${commit}\n`,
    shallow: `${commit}\n`,
    config: `${sha256}[user]\nname = autoloop\nemail = autoloop@localhost\n[commit]\ngpgsign = false\n[core]\nhooksPath = /dev/null\n[gc]\nauto = 0\n`,
    'info/attributes': EXACT_BYTES,
    'info/exclude': ignored.map((path) => `${ignorePattern(path)}\n`).join(''),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(gitDir, name), text);

  for (const file of [...(await pool.basePack()), ...(await packOf(pool, commit, cache))])
    linkSync(file, join(packs, basename(file)));
}

/** The files of a pack of what the commit adds to the base. `cache` keeps the last, as an incumbent is checked out many times. */
async function packOf(pool: CheckoutPool, commit: string, cache: string): Promise<string[]> {
  const folder = join(cache, commit);
  if (!existsSync(folder)) {
    const draft = join(cache, 'draft');
    rmSync(cache, { recursive: true, force: true });
    mkdirSync(draft, { recursive: true });
    const input = `--shallow ${commit}\n${commit}\n^${await pool.visible(pool.spec.base)}^{tree}\n`;
    await pool.store.git(
      ['pack-objects', '--quiet', '--revs', '--window=0', '--threads=1', '--no-sparse', join(draft, 'pack')],
      { input },
    );
    renameSync(draft, folder);
  }
  return readdirSync(folder).map((name) => join(folder, name));
}

/** The index keeps its time, by which git knows which files to distrust. */
export function copyIndex(index: string, gitDir: string): void {
  const { atime, mtime } = statSync(index);
  copyFileSync(index, join(gitDir, 'index'));
  utimesSync(join(gitDir, 'index'), atime, mtime);
}

/** Matches exactly this path, be it a folder or a link. */
export const ignorePattern = (path: string): string => `/${path.replace(/[\\*?[\] ]/g, '\\$&')}`;
