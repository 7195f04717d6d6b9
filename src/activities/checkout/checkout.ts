import { existsSync, lstatSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fields } from '../git/git.js';
import { exportSubmodule } from '../git/repository.js';
import { copyPath, removePath } from '../host/copy.js';
import { isWithin, readIfThere, readJson, writeText } from '../host/files.js';
import { runProgram, shell, type Finished, type Program } from '../shell/run-program.js';
import { FinalError } from '../steps/final-error.js';
import { compareManifest, contentStamp, FOLDER, stampOf, takeManifest, type Manifest } from './manifest.js';
import { relocate, relocatedEnvironment } from './relocate.js';
import type { Site } from './site.js';
import { copyIndex, ignorePattern, writeThrowawayGit } from './throwaway-git.js';

/** What set-up left in a checkout: the topmost untracked paths, and a stamp for all that they hold. */
interface Provided {
  roots: string[];
  manifest: Manifest;
}

const SETUP_TIMEOUT_MS = 3_600_000;
const MOST_FILES_MENDED = 200;

/**
 * A folder that is used again and again. Each `reset` leaves exactly one commit in it, and what set-up
 * provided. The index that tracks it is kept outside, where nothing that runs in it can reach.
 */
export class Checkout {
  readonly dir: string;
  readonly workspace: string;
  private readonly meta: string;
  private provided: Provided | undefined;

  constructor(
    readonly site: Site,
    name: string,
  ) {
    this.dir = join(site.spec.work, name);
    this.workspace = join(this.dir, site.spec.scope.prefix, '.');
    this.meta = join(site.spec.work, 'meta', name);
  }

  async reset(commit: string, signal: AbortSignal, alsoIgnored: string[] = []): Promise<void> {
    for (const name of ['evaluated', 'held.json']) rmSync(join(this.meta, name), { force: true });
    const visible = await this.site.visible(commit);
    // Whatever was done to the folder, a new one mends it.
    if (await this.restore(visible, alsoIgnored).catch(() => false)) return;
    await this.build(signal);
    await this.restore(visible, alsoIgnored);
  }

  /** The commit whose finished evaluation the folder still holds. */
  get evaluated(): string | null {
    return readIfThere(join(this.meta, 'evaluated'));
  }

  markEvaluated(commit: string): void {
    writeText(join(this.meta, 'evaluated'), commit);
  }

  /** The result of work that leaves its product in the folder. Until the next `reset`, it is not done again. */
  async holding<T>(name: string, work: () => Promise<T>, isFinal: (result: T) => boolean): Promise<T> {
    const path = join(this.meta, 'held.json');
    const held = readJson<{ name: string; result: T }>(path);
    if (held?.name === name && existsSync(this.dir) && (this.provided ??= this.loadProvided()))
      return held.result;
    const result = await work();
    if (isFinal(result)) writeText(path, JSON.stringify({ name, result }));
    return result;
  }

  /** The tree of what the folder holds now, less what is ignored. */
  async snapshot(): Promise<string> {
    rmSync(join(this.meta, 'index.lock'), { force: true });
    await this.git(['add', '--all']);
    return this.git(['write-tree']);
  }

  /** Tracked files whose content or mode is no longer the commit's. */
  async modified(): Promise<string[]> {
    return fields(await this.git(['diff', '-z', '--name-only', '--no-renames', '--ignore-submodules']));
  }

  /** Whether the path is really in the folder, with no link on the way that could lead out of it. */
  holds(path: string): boolean {
    const parent = dirname(path);
    if (parent === '.') return true;
    return (
      this.holds(parent) &&
      lstatSync(join(this.dir, parent), { throwIfNoEntry: false })?.isDirectory() !== false
    );
  }

  isProvided(path: string): boolean {
    return this.provided?.roots.some((root) => isWithin(path, root)) ?? false;
  }

  /** Runs a command of the goal's in the workspace. */
  run(
    command: string,
    options: Omit<Program, 'argv' | 'cwd'>,
    who: 'command' | 'holdout' = 'command',
  ): Promise<Finished> {
    // A command may have removed it, and the next one should fail as it would in a shell.
    mkdirSync(this.workspace, { recursive: true });
    const confinement = this.site.confinement(who, [this.dir]);
    return runProgram({
      argv: shell(command),
      cwd: this.workspace,
      env: this.environment(),
      confinement,
      ...options,
    });
  }

  environment(): Record<string, string> {
    const root = this.site.spec.repository?.root;
    return root ? relocatedEnvironment(root, this.dir, existsSync) : {};
  }

  private git(args: string[]): Promise<string> {
    return this.site.store.git(args, {
      cwd: this.dir,
      env: { GIT_WORK_TREE: this.dir, GIT_INDEX_FILE: join(this.meta, 'index') },
    });
  }

  /** False if only a new set-up can bring back what it provided. */
  private async restore(commit: string, alsoIgnored: string[]): Promise<boolean> {
    const provided = (this.provided ??= this.loadProvided());
    if (!provided || !existsSync(this.dir)) return false;
    const gitDir = join(this.dir, '.git');
    rmSync(gitDir, { recursive: true, force: true });
    rmSync(join(this.meta, 'index.lock'), { force: true });
    const restoreFiles = async () => {
      await this.git(['read-tree', '--reset', '-u', commit]);
      await this.git([
        'clean',
        '-ffdxq',
        ...provided.roots.map((root) => `--exclude=${ignorePattern(root)}`),
      ]);
    };
    const results = await Promise.allSettled([
      restoreFiles(),
      writeThrowawayGit(this.site, gitDir, commit, [...provided.roots, ...alsoIgnored]),
    ]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    copyIndex(join(this.meta, 'index'), gitDir);
    return this.restoreProvided(provided);
  }

  private async restoreProvided({ roots, manifest }: Provided): Promise<boolean> {
    const { added, missing } = await compareManifest(this.dir, roots, manifest);
    if (missing.length > MOST_FILES_MENDED) return false;
    for (const path of added) await removePath(join(this.dir, path));
    for (const path of missing) {
      const [source, target] = [join(await this.copies(), path), join(this.dir, path)];
      const original = lstatSync(source, { throwIfNoEntry: false });
      if (manifest.get(path) === FOLDER) mkdirSync(target, { recursive: true });
      else if (original && manifest.get(path)?.startsWith(contentStamp(original)))
        await copyPath(source, target);
      else return false;
      manifest.set(path, stampOf(lstatSync(target)));
    }
    return true;
  }

  /** Set-up always runs on the base commit, so that no candidate has a hand in what it provides. */
  private async build(signal: AbortSignal): Promise<void> {
    const { base, goal, provisions, repository, records } = this.site.spec;
    this.provided = undefined;
    for (const folder of [this.meta, this.dir]) {
      await removePath(folder);
      mkdirSync(folder, { recursive: true });
    }
    const visible = await this.site.visible(base);
    await this.git(['read-tree', '--reset', '-u', visible]);
    if (repository) {
      await copyPath(`${await this.copies()}/.`, this.dir);
      for (const path of provisions.copy) await relocate(join(this.dir, path), repository.root, this.dir);
      for (const path of provisions.link) {
        mkdirSync(dirname(join(this.dir, path)), { recursive: true });
        symlinkSync(join(repository.root, path), join(this.dir, path));
      }
    }
    const given = [...provisions.copy, ...provisions.link, ...provisions.submodules.map(({ path }) => path)];
    const made = goal.checkout.setup_cmd
      ? await this.setUp(goal.checkout.setup_cmd, visible, given, join(records, 'setup.log'), signal)
      : [];
    const roots = [...given, ...made];
    this.provided = { roots, manifest: await takeManifest(this.dir, roots) };
    writeText(
      join(this.meta, 'provided.json'),
      JSON.stringify({ roots, manifest: [...this.provided.manifest] }),
    );
  }

  /** Runs the set-up command, and returns the topmost paths that it made. */
  private async setUp(
    command: string,
    commit: string,
    given: string[],
    log: string,
    signal: AbortSignal,
  ): Promise<string[]> {
    await writeThrowawayGit(this.site, join(this.dir, '.git'), commit, given);
    copyIndex(join(this.meta, 'index'), join(this.dir, '.git'));
    const { code, ending, output } = await this.run(command, { timeoutMs: SETUP_TIMEOUT_MS, log, signal });
    if (code !== 0) throw new FinalError(`checkout.setup_cmd ${ending}:\n${output.trim()}`);
    const listed = await this.git([
      'ls-files',
      '-z',
      '--others',
      '--directory',
      ...given.map((path) => `--exclude=${ignorePattern(path)}`),
    ]);
    return fields(listed).map((path) => path.replace(/\/$/, ''));
  }

  /** The copied paths as they were when the run began, whatever the user has done to theirs since. */
  private copies(): Promise<string> {
    const { work, repository, provisions } = this.site.spec;
    return this.site.folder(join(work, 'copies'), async (draft) => {
      if (!repository) return;
      for (const submodule of provisions.submodules) await exportSubmodule(repository.root, submodule, draft);
      // A copy of a link to a folder would let a checkout write to the folder.
      for (const path of provisions.copy)
        await copyPath(join(repository.root, path), join(draft, path), { follow: true });
    });
  }

  private loadProvided(): Provided | undefined {
    const saved = readJson<{ roots: string[]; manifest: [string, string][] }>(
      join(this.meta, 'provided.json'),
    );
    return saved ? { roots: saved.roots, manifest: new Map(saved.manifest) } : undefined;
  }
}

const checkouts = new WeakMap<Site, Map<string, Checkout>>();

export function checkoutAt(site: Site, name: string): Checkout {
  const named = checkouts.get(site) ?? new Map<string, Checkout>();
  const checkout = named.get(name) ?? new Checkout(site, name);
  checkouts.set(site, named.set(name, checkout));
  return checkout;
}
