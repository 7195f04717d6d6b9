import { existsSync, lstatSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { InputError } from '../../core/errors.js';
import type { Goal } from '../../core/goal/goal.js';
import { inRepository, isGlob, matcher } from '../../core/scope/scope.js';
import type { Provisions } from '../../checkout/pool.js';
import { fields, userGit } from '../../git/git.js';
import type { Repository } from '../../git/repository.js';
import { GITLINK, type TreeEntry } from '../../git/store.js';
import { isWithin, topmost } from '../../system/files.js';

/** Each is a mount in the sandbox. */
const MOST_HIDDEN = 1000;
const DEPENDENCIES = ['node_modules', '.venv', 'venv'];

/** Works out what each checkout gets from the user's, besides the commit. */
export async function findProvisions(
  repository: Repository,
  goal: Goal,
  entries: TreeEntry[],
  ignored: string[],
): Promise<Provisions> {
  const { root, prefix } = repository;
  const tracked = entries.map(({ path }) => path);
  const hidden = (
    await Promise.all(goal.holdout.hidden.map((pattern) => findHidden(repository, pattern, tracked)))
  ).flat();

  if (hidden.length > MOST_HIDDEN)
    throw new InputError(
      `holdout.hidden matches ${hidden.length} files, and the limit is ${MOST_HIDDEN} paths. Name their folder instead.`,
    );

  /** The parts of a path that are neither tracked nor hidden. */
  function untrackedParts(path: string, others: string[]): string[] {
    if (others.some((other) => isWithin(path, other))) return [];
    const inside = others.filter((other) => isWithin(other, path));
    if (inside.length === 0) return [path];
    return readdirSync(join(root, path)).flatMap((name) => untrackedParts(`${path}/${name}`, inside));
  }

  function named(key: 'copy' | 'link', paths: string[]): string[] {
    return paths.flatMap((typed) => {
      const path = inRepository(typed, prefix);
      const matches = isGlob(typed) ? ignored.filter(matcher([typed], prefix)) : [];
      if (matches.length > 0) return matches;
      if (path === '.' || isWithin(path, '..') || isWithin(path, '.git') || !existsSync(join(root, path))) {
        throw new InputError(
          `checkout.${key} names ${typed}, which is no file or folder in ${root}. Give a path relative to the workspace.`,
        );
      }
      return path;
    });
  }

  const link = topmost(named('link', goal.checkout.link)).flatMap((path) =>
    untrackedParts(path, [...tracked, ...hidden]),
  );
  const wanted = goal.checkout.copy
    ? named('copy', goal.checkout.copy)
    : dependencyFolders(repository, ignored);
  const copy = topmost(wanted).flatMap((path) => untrackedParts(path, [...tracked, ...hidden, ...link]));
  return { copy, link, hidden: topmost(hidden), submodules: entries.filter(({ mode }) => mode === GITLINK) };
}

/** Those in the workspace and above it, where a monorepo hoists them, and with those the other packages'. */
export function dependencyFolders({ root, prefix }: Repository, ignored: string[]): string[] {
  const folders = ignored.filter(
    (path) => DEPENDENCIES.includes(basename(path)) && existsSync(join(root, path)),
  );
  const near = folders.filter((path) => dirname(path) === '.' || prefix.startsWith(`${dirname(path)}/`));
  const hoisted = near.filter((path) => basename(path) === 'node_modules').map(dirname);
  const isSibling = (path: string) =>
    basename(path) === 'node_modules' && hoisted.some((dir) => dir === '.' || isWithin(path, dir));
  return folders.filter((path) => near.includes(path) || isSibling(path));
}

async function findHidden(
  { root, prefix }: Repository,
  pattern: string,
  tracked: string[],
): Promise<string[]> {
  const path = inRepository(pattern, prefix);
  const outside = isWithin(path, '..')
    ? resolve(root, path)
    : isAbsolute(pattern) && !existsSync(join(root, path))
      ? pattern
      : null;
  if (outside && statSync(outside, { throwIfNoEntry: false })) {
    if (!isWithin(outside, root)) return [outside];
    throw new InputError(
      `holdout.hidden names ${pattern}. Give it relative to the workspace: ${relative(join(root, prefix), outside)}`,
    );
  }
  if (!outside && lstatSync(join(root, path), { throwIfNoEntry: false })) return [path];

  const base = `:(literal)${inRepository(picomatch.scan(pattern).base, prefix)}`;
  const untracked =
    isGlob(pattern) && !outside
      ? fields(await userGit(root, ['ls-files', '-z', '--others', '--', base]))
      : [];
  const found = [...tracked, ...untracked].filter(matcher([pattern], prefix));
  // A slip here would show the agent what it must not see, so it is no mere warning.
  if (found.length === 0)
    throw new InputError(`holdout.hidden names ${pattern}, which matches nothing in ${join(root, prefix)}.`);
  return found;
}
