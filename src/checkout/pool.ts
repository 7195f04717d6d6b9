import { mkdirSync, readdirSync, renameSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Goal } from '../core/goal/goal.js';
import { matcher, type Scope } from '../core/scope/scope.js';
import type { Repository } from '../git/repository.js';
import { removal, type Store, type TreeEntry } from '../git/store.js';
import { removePath } from '../system/copy.js';

/** What a checkout gets besides the commit. Paths are relative to the repository. */
export interface Provisions {
  copy: string[];
  link: string[];
  submodules: TreeEntry[];
  /** The hidden paths that the user's checkout holds, tracked or not. One outside it is absolute. */
  hidden: string[];
}

export interface PoolSpec {
  base: string;
  goal: Goal;
  scope: Scope;
  confined: boolean;
  provisions: Provisions;
  /** Null on a machine that only evaluates. */
  repository: Repository | null;
  /** Lasting files: hidden paths, step results, logs. */
  records: string;
  /** Checkouts, which can be made again at any time. */
  work: string;
  /** Other places that hold hidden files. */
  secrets: string[];
}

/** A run's presence on one machine: its store, and what its checkouts are made from. */
export class CheckoutPool {
  private readonly made = new Map<string, Promise<unknown>>();
  private readonly twins = new Map<string, string>();
  /** By name. `checkoutAt` fills it. */
  readonly checkouts = new Map<string, unknown>();
  readonly isHidden: (path: string) => boolean;

  constructor(
    readonly store: Store,
    readonly spec: PoolSpec,
  ) {
    const inside = spec.goal.holdout.hidden.filter(
      (path) => !spec.provisions.hidden.includes(path) || !path.startsWith('/'),
    );
    this.isHidden = matcher(inside, spec.scope.prefix);
  }

  /** The hidden files that a commit tracks. A run's own commits have the base's, but the user's later ones may not. */
  trackedHidden(commit = this.spec.base): Promise<TreeEntry[]> {
    const { base, goal } = this.spec;
    const isHidden = ({ path }: TreeEntry) => this.isHidden(path);
    return this.once(`hidden in ${commit}`, async () => {
      if (goal.holdout.hidden.length === 0) return [];
      if (commit === base) return (await this.store.entries(base)).filter(isHidden);
      const changed = (await this.store.changes(base, commit)).filter(isHidden);
      if (changed.length === 0) return this.trackedHidden();
      return (await this.store.entries(commit)).filter(isHidden);
    });
  }

  /** The commit that checkouts are made from: `commit` itself, or a twin of it without the hidden files. */
  async visible(commit: string): Promise<string> {
    const hidden = await this.trackedHidden(commit);
    if (hidden.length === 0) return commit;
    const always = { GIT_AUTHOR_DATE: '2000-01-01T00:00:00Z', GIT_COMMITTER_DATE: '2000-01-01T00:00:00Z' };
    const twin =
      this.twins.get(commit) ??
      (await this.store.commit(
        await this.store.graft(commit, hidden.map(removal)),
        null,
        `autoloop: the visible files of ${commit}`,
        always,
      ));
    this.twins.set(commit, twin);
    return twin;
  }

  /** The files of a pack of the base's visible tree, which every throwaway `.git` links to. */
  async basePack(): Promise<string[]> {
    const folder = await this.folder(join(this.spec.work, 'pack'), async (draft) => {
      const input = `${await this.visible(this.spec.base)}^{tree}\n`;
      await this.store.git(
        ['pack-objects', '--quiet', '--revs', '--window=0', '--compression=1', join(draft, 'pack')],
        { input },
      );
    });
    return readdirSync(folder).map((name) => join(folder, name));
  }

  /** A folder that is filled once, and is either whole or not there. */
  folder(path: string, fill: (draft: string) => Promise<void>): Promise<string> {
    return this.once(path, async () => {
      if (existsSync(path)) return path;
      const draft = `${path}.draft`;
      await removePath(draft);
      mkdirSync(draft, { recursive: true });
      await fill(draft);
      renameSync(draft, path);
      return path;
    });
  }

  private once<T>(key: string, make: () => Promise<T>): Promise<T> {
    const made = (this.made.get(key) as Promise<T> | undefined) ?? make();
    this.made.set(key, made);
    made.catch(() => this.made.delete(key));
    return made;
  }
}
