import { rmSync, statSync, writeFileSync } from 'node:fs';
import { fields, orNull } from '../git/git.js';
import type { Store } from '../git/store.js';

/** Past this many paths, naming them costs more than looking at all. */
const MOST_NAMED = 50;
/** About a thousand files. Below that, one git that looks at all is quicker than two that don't. */
const LARGE_INDEX = 80_000;

/** Git's view of a checkout, through an index that is kept outside it, where nothing that runs in it can reach. */
export class TrackedFiles {
  /** What the index holds. */
  private tree: string | null = null;
  /** The files that differ from it, if nothing has run in the folder since they were all looked at. */
  private drift: string[] | null = null;

  constructor(
    private readonly store: Store,
    private readonly dir: string,
    readonly index: string,
  ) {}

  /** To be called when anything else may write to the folder. */
  distrust(): void {
    this.drift = null;
  }

  /** Makes each tracked file the commit's. In a large repository, it pays to touch only those known to differ. */
  async checkOut(commit: string): Promise<void> {
    const { tree, drift } = this;
    [this.tree, this.drift] = [null, null];
    rmSync(`${this.index}.lock`, { force: true });
    const paths = tree && drift && (await this.differing(tree, drift, commit));
    if (!paths || paths.length > MOST_NAMED || !(await this.restore(commit, paths)))
      await this.git(['read-tree', '--reset', '-u', commit]);
    this.tree = commit;
  }

  /** Removes all that isn't tracked, ignored or not, but for what the patterns match. */
  async clean(spared: string[]): Promise<void> {
    await this.git(['clean', '-ffdxq', ...spared.map((pattern) => `--exclude=${pattern}`)]);
  }

  /** The topmost untracked paths, but for what the patterns match. */
  async untracked(spared: string[]): Promise<string[]> {
    const listed = await this.git([
      'ls-files',
      '-z',
      '--others',
      '--directory',
      ...spared.map((pattern) => `--exclude=${pattern}`),
    ]);
    return fields(listed).map((path) => path.replace(/\/$/, ''));
  }

  async all(): Promise<string[]> {
    return fields(await this.git(['ls-files', '-z']));
  }

  /** The files that a snapshot would add. */
  async additions(spared: string[]): Promise<string[]> {
    return fields(
      await this.git([
        'ls-files',
        '-z',
        '--others',
        '--exclude-standard',
        ...spared.map((pattern) => `--exclude=${pattern}`),
      ]),
    );
  }

  /** The tree of what the folder holds now, less what is ignored or `spared`. `additions` saves a search for them. */
  async snapshot(spared: string[], additions: string[], signal: AbortSignal): Promise<string> {
    writeFileSync(`${this.index}.exclude`, spared.join('\n'));
    [this.tree, this.drift] = [null, null];
    rmSync(`${this.index}.lock`, { force: true });
    await this.git(
      ['-c', `core.excludesFile=${this.index}.exclude`, 'add', additions.length > 0 ? '--all' : '--update'],
      signal,
    );
    const tree = await this.git(['write-tree']);
    [this.tree, this.drift] = [tree, []];
    return tree;
  }

  /** Tracked files whose content or mode is no longer the commit's. */
  async modified(): Promise<string[]> {
    this.drift = fields(await this.git(['diff', '-z', '--name-only', '--no-renames', '--ignore-submodules']));
    return this.drift;
  }

  /** Null where it isn't worth finding out. */
  private async differing(tree: string, drift: string[], commit: string): Promise<string[] | null> {
    if (tree === commit) return drift;
    if (statSync(this.index).size < LARGE_INDEX) return null;
    return [...new Set([...drift, ...(await this.store.changes(tree, commit)).map(({ path }) => path)])];
  }

  private async restore(commit: string, paths: string[]): Promise<boolean> {
    // Where a file has become a folder or the other way round, one path lies within another.
    if (paths.some((path) => paths.some((other) => other.startsWith(`${path}/`)))) return false;
    const args = [
      '--literal-pathspecs',
      'restore',
      `--source=${commit}`,
      '--staged',
      '--worktree',
      '--',
      ...paths,
    ];
    return paths.length === 0 || (await orNull(this.git(args))) !== null;
  }

  private git(args: string[], signal?: AbortSignal): Promise<string> {
    return this.store.git(args, {
      cwd: this.dir,
      signal,
      env: { GIT_WORK_TREE: this.dir, GIT_INDEX_FILE: this.index },
    });
  }
}
