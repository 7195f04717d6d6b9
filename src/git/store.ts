import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeText } from '../system/files.js';
import { newMark } from '../shell/ownership.js';
import { fields, GitError, ownGit, userGit, type GitOptions } from './git.js';

export interface TreeEntry {
  mode: string;
  oid: string;
  path: string;
}

export const GITLINK = '160000';

// No line-end conversion or filter: what is measured is the commit, byte for byte.
export const EXACT_BYTES = '* -text -filter -ident -working-tree-encoding\n';

/** A bare repository of ours. Only the loop reads or writes it. */
export class Store {
  constructor(readonly dir: string) {}

  /** On one file system, a clone links the objects and takes no room. */
  static async cloneOf(repository: string, dir: string, ignored: string): Promise<Store> {
    await userGit(
      repository,
      ['clone', '--quiet', '--bare', '--template=', '--no-tags', '--dissociate', '--', '.', dir],
      { env: { GIT_DEFAULT_REF_FORMAT: 'files' } },
    );
    writeText(join(dir, 'info/exclude'), ignored);
    return new Store(dir).configure();
  }

  static async empty(dir: string, like: string): Promise<Store> {
    mkdirSync(dir, { recursive: true });
    await ownGit(dir, ['init', '--quiet', '--bare', '--template=', `--object-format=${objectFormat(like)}`]);
    return new Store(dir).configure();
  }

  git(args: string[], options: GitOptions & { cwd?: string } = {}): Promise<string> {
    const env = { GIT_DIR: this.dir, ...newMark().env, ...options.env };
    return ownGit(options.cwd ?? this.dir, args, { ...options, env });
  }

  /** Brings in a commit that the user's repository has got since the store was made. */
  async fetch(repository: string, commit: string): Promise<void> {
    const refspec = `+${commit}:refs/autoloop/fetched/${commit}`;
    await userGit(this.dir, ['fetch', '--no-tags', '--update-shallow', '--', repository, refspec], {
      env: { GIT_DIR: this.dir },
    });
  }

  async has(commit: string): Promise<boolean> {
    return !(await this.git(['cat-file', '--batch-check'], { input: `${commit}\n` })).endsWith('missing');
  }

  async entries(treeish: string): Promise<TreeEntry[]> {
    return parseEntries(await this.git(['ls-tree', '-r', '-z', treeish]));
  }

  /** Each changed path as it is in `to`, with mode 000000 if it is gone. A rename is both of its paths. */
  async changes(from: string, to: string): Promise<(TreeEntry & { added: boolean })[]> {
    const parts = fields(
      await this.git(['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to]),
    );
    return parts.flatMap((part, index) => {
      const [, mode = '', , oid = '', status] = part.split(' ');
      return index % 2 === 0 ? { mode, oid, path: parts[index + 1] ?? '', added: status === 'A' } : [];
    });
  }

  /** The tree with `entries` put in. Mode 0 takes a path out. */
  graft(treeish: string, entries: TreeEntry[]): Promise<string> {
    return this.withIndex(treeish, entries, (env) => this.git(['write-tree'], { env }));
  }

  /** Writes the entries as files under `folder`. */
  async export(entries: TreeEntry[], folder: string): Promise<void> {
    mkdirSync(folder, { recursive: true });
    await this.withIndex('--empty', entries, (env) =>
      this.git(['checkout-index', '--all', '--force'], {
        cwd: folder,
        env: { ...env, GIT_WORK_TREE: folder },
      }),
    );
  }

  /** Plumbing runs no hooks, and signs nothing unless asked. */
  commit(
    tree: string,
    parent: string | null,
    message: string,
    env?: Record<string, string>,
  ): Promise<string> {
    return this.git(['commit-tree', tree, ...(parent ? ['-p', parent] : [])], { input: `${message}\n`, env });
  }

  /** The tree of `onto` with what `commit` changed since its first parent, or null if they conflict. */
  async cherryPick(onto: string, commit: string): Promise<string | null> {
    // Git before 2.40 can't be told the merge base. Two commits with one parent leave it no choice.
    const sibling = await this.commit(`${onto}^{tree}`, `${commit}^`, 'autoloop: one side of a merge');
    return this.merge(sibling, commit);
  }

  /** The tree of a merge of two commits, or null if they conflict. */
  async merge(onto: string, commit: string): Promise<string | null> {
    try {
      return await this.git(['merge-tree', '--write-tree', onto, commit]);
    } catch (error) {
      if (error instanceof GitError && error.exitCode === 1) return null;
      throw error;
    }
  }

  private async withIndex<T>(
    treeish: string,
    entries: TreeEntry[],
    use: (env: Record<string, string>) => Promise<T>,
  ) {
    const env = { GIT_INDEX_FILE: join(this.dir, `index-${randomUUID()}`) };
    try {
      await this.git(['read-tree', treeish], { env });
      const input = entries.map(({ mode, oid, path }) => `${mode} ${oid}\t${path}\0`).join('');
      if (input) await this.git(['update-index', '-z', '--index-info'], { env, input });
      return await use(env);
    } finally {
      rmSync(env.GIT_INDEX_FILE, { force: true });
    }
  }

  private async configure(): Promise<this> {
    writeText(join(this.dir, 'info/attributes'), EXACT_BYTES);
    // No ref holds a rejected candidate, and it is evidence all the same.
    await this.git(['config', 'gc.pruneExpire', 'never']);
    return this;
  }
}

export const objectFormat = (oid: string): string => (oid.length === 64 ? 'sha256' : 'sha1');

export const removal = ({ oid, path }: TreeEntry): TreeEntry => ({ mode: '0', oid, path });

export function parseEntries(lsTree: string): TreeEntry[] {
  return fields(lsTree).map((line) => {
    const [mode = '', , oid = ''] = line.split(/[ \t]/, 3);
    return { mode, oid, path: line.slice(line.indexOf('\t') + 1) };
  });
}
