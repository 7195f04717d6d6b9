import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { InputError, messageOf } from '../core/errors.js';
import { readIfThere } from '../system/files.js';
import { fields, GitError, orNull, userGit } from './git.js';
import { GITLINK, parseEntries, type TreeEntry } from './store.js';

/** The user's repository. Everything here only reads it, except `publishBranch`. */
export interface Repository {
  root: string;
  gitDir: string;
  /** The workspace within it: empty, or ending in a slash. */
  prefix: string;
}

export async function findRepository(workspace: string): Promise<Repository> {
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`The workspace ${workspace} is not a folder.`);
  }
  try {
    const answer = await userGit(workspace, [
      'rev-parse',
      '--show-toplevel',
      '--git-common-dir',
      '--show-prefix',
    ]);
    const [root = '', gitDir = '', prefix = ''] = answer.split('\n');
    return { root, gitDir: resolve(realpathSync(workspace), gitDir), prefix };
  } catch (error) {
    if (!(error instanceof GitError))
      throw new InputError(`git could not be run: ${messageOf(error).split('\n')[0] ?? ''}. Install git.`);
    if (!error.message.includes('not a git repository'))
      throw new InputError(`The workspace ${workspace} can't be used. ${error.message}`);
    throw new InputError(
      `The workspace ${workspace} is not a git repository, nor in one. Run \`git init\` there and commit your files.`,
    );
  }
}

export const commitOf = (root: string, revision: string): Promise<string | null> =>
  orNull(userGit(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]));

export const entriesAt = async (root: string, commit: string): Promise<TreeEntry[]> =>
  parseEntries(await userGit(root, ['ls-tree', '-r', '-z', '--full-tree', commit]));

/** Changed, staged and untracked paths. A rename is both of its paths. */
export async function uncommittedPaths(
  root: string,
  untracked: 'all' | 'normal' = 'normal',
): Promise<string[]> {
  const status = await userGit(root, [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    `--untracked-files=${untracked}`,
  ]);
  return fields(status).map((line) => line.slice(3));
}

/** Ignored paths, a folder standing for all that it holds. */
export async function ignoredPaths(root: string): Promise<string[]> {
  const status = await userGit(root, [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--ignored=traditional',
    '--untracked-files=normal',
  ]);
  return fields(status).flatMap((line) => (line.startsWith('!! ') ? line.slice(3).replace(/\/$/, '') : []));
}

/** The ignore rules that are the user's own and not in any commit. */
export async function personalIgnores({ root, gitDir }: Repository): Promise<string> {
  const configured = await orNull(userGit(root, ['config', '--type=path', 'core.excludesFile']));
  const global = configured ?? join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore');
  return [resolve(root, global), join(gitDir, 'info/exclude')]
    .map((path) => `${readIfThere(path) ?? ''}\n`)
    .join('');
}

export const isCheckedOut = (root: string, submodule: TreeEntry): boolean =>
  existsSync(join(root, submodule.path, '.git'));

/** Writes a submodule's files as the commit pins them, and those of its own submodules. */
export async function exportSubmodule(root: string, submodule: TreeEntry, into: string): Promise<void> {
  const [from, to] = [join(root, submodule.path), join(into, submodule.path)];
  mkdirSync(to, { recursive: true });
  if (!isCheckedOut(root, submodule)) return;
  const env = { GIT_INDEX_FILE: `${to}.index` };
  await userGit(from, ['-c', 'core.splitIndex=false', 'read-tree', submodule.oid], { env });
  await userGit(from, ['checkout-index', '--all', '--force', `--prefix=${to}/`], { env });
  rmSync(env.GIT_INDEX_FILE);
  for (const entry of await entriesAt(from, submodule.oid))
    if (entry.mode === GITLINK) await exportSubmodule(from, entry, to);
}

/**
 * The one write to the user's repository. Git itself refuses if the branch is checked out or has
 * commits of the user's. The result says why it was left where it is, or is null.
 */
export async function publishBranch(
  { root, gitDir }: Repository,
  store: string,
  branch: string,
  commit: string,
): Promise<string | null> {
  const quietly = [
    '--no-tags',
    '--no-write-fetch-head',
    '--no-recurse-submodules',
    '--no-write-commit-graph',
    '--no-prune',
  ];
  try {
    const lock = join(gitDir, 'refs/heads', `${branch}.lock`);
    // Git holds it for a moment. An old one is from a fetch of ours that was killed.
    if (existsSync(lock) && Date.now() - statSync(lock).mtimeMs > 1000) rmSync(lock);
    await userGit(root, ['fetch', ...quietly, '--', store, `${commit}:refs/heads/${branch}`]);
    return null;
  } catch (error) {
    return messageOf(error);
  }
}
