import { existsSync, lstatSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FinalError } from '../core/errors.js';
import { removePath } from '../system/copy.js';
import { isWithin, readIfThere, readJson, writeText } from '../system/files.js';
import { runProgram, shell, type Finished, type Program } from '../shell/run-program.js';
import { provide, Provided } from './provided.js';
import { relocatedEnvironment } from './relocate.js';
import type { CheckoutPool } from './pool.js';
import { copyIndex, ignorePattern, writeThrowawayGit } from './throwaway-git.js';
import { TrackedFiles } from './tracked-files.js';
import type { Confinement } from '../shell/sandbox.js';
import { confinementOf } from './confinement.js';

const SETUP_TIMEOUT_MS = 3_600_000;

/** A folder that is used again and again. Each `reset` leaves exactly one commit in it, and what set-up provided. */
export class Checkout {
  readonly dir: string;
  readonly workspace: string;
  readonly files: TrackedFiles;
  private readonly meta: string;
  private provided: Provided | null = null;
  /** What it was last reset to. */
  commit: string | null = null;

  constructor(
    readonly pool: CheckoutPool,
    name: string,
    private readonly origin = pool.spec.base,
  ) {
    this.dir = join(pool.spec.work, name);
    this.workspace = join(this.dir, pool.spec.scope.prefix, '.');
    this.meta = join(pool.spec.work, 'meta', name);
    this.files = new TrackedFiles(pool.store, this.dir, join(this.meta, 'index'));
  }

  async reset(commit: string, signal: AbortSignal, alsoIgnored: string[] = []): Promise<void> {
    for (const name of ['evaluated', 'held.json']) rmSync(join(this.meta, name), { force: true });
    const visible = await this.pool.visible(commit);
    this.commit = commit;
    // An unconfined agent could have reached in here from its own checkout.
    if (!this.pool.spec.confined) this.files.distrust();
    // Whatever was done to the folder, a new one mends it.
    if (await this.restore(visible, alsoIgnored).catch(() => false)) return;
    await this.build(signal);
    await this.restore(visible, alsoIgnored);
  }

  /** Removes the folder and all that is known of it. The next `reset` builds it anew. */
  async discard(): Promise<void> {
    this.provided = null;
    this.files.distrust();
    for (const folder of [this.meta, this.dir]) await removePath(folder);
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
    if (held?.name === name && existsSync(this.dir) && (this.provided ??= Provided.load(this.dir, this.meta)))
      return held.result;
    const result = await work();
    if (isFinal(result)) writeText(path, JSON.stringify({ name, result }));
    return result;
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

  /** Ignore patterns for what was provided. The user's `data/` would miss a link of that name. */
  get providedPatterns(): string[] {
    return this.provided?.roots.map(ignorePattern) ?? [];
  }

  /** The provided files within these roots that are no longer as they were. */
  async changedWithin(roots: string[]): Promise<string[]> {
    return roots.length > 0 && this.provided ? this.provided.changedWithin(roots) : [];
  }

  isProvided(path: string): boolean {
    return this.provided?.roots.some((root) => isWithin(path, root)) ?? false;
  }

  /** Runs a command of the goal's in the workspace. */
  run(
    command: string,
    { binds, ...options }: Omit<Program, 'argv' | 'cwd'> & Pick<Confinement, 'binds'>,
    who: 'command' | 'holdout' = 'command',
  ): Promise<Finished> {
    this.files.distrust();
    // A command may have removed it, and the next one should fail as it would in a shell.
    mkdirSync(this.workspace, { recursive: true });
    const confinement = confinementOf(this.pool.spec, who, [this.dir]);
    return runProgram({
      argv: shell(command),
      cwd: this.workspace,
      confinement: confinement && { ...confinement, binds },
      ...options,
      env: { ...this.environment(), ...options.env },
    });
  }

  environment(): Record<string, string> {
    const root = this.pool.spec.repository?.root;
    return root ? relocatedEnvironment(root, this.dir, existsSync) : {};
  }

  /** False if only a new set-up can bring back what it provided. */
  private async restore(commit: string, alsoIgnored: string[]): Promise<boolean> {
    const provided = (this.provided ??= Provided.load(this.dir, this.meta));
    if (!provided || !existsSync(this.dir)) return false;
    const gitDir = join(this.dir, '.git');
    rmSync(gitDir, { recursive: true, force: true });
    const restoreFiles = async () => {
      await this.files.checkOut(commit);
      await this.files.clean(this.providedPatterns);
    };
    const results = await Promise.allSettled([
      restoreFiles(),
      writeThrowawayGit(
        this.pool,
        gitDir,
        commit,
        [...provided.roots, ...alsoIgnored],
        join(this.meta, 'pack'),
      ),
    ]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    copyIndex(this.files.index, gitDir);
    return provided.restore(this.pool);
  }

  /** Set-up always runs on the origin, so that no candidate has a hand in what it provides. */
  private async build(signal: AbortSignal): Promise<void> {
    const { goal, records } = this.pool.spec;
    await this.discard();
    for (const folder of [this.meta, this.dir]) mkdirSync(folder, { recursive: true });
    const visible = await this.pool.visible(this.origin);
    await this.files.checkOut(visible);
    const given = await provide(this.pool, this.dir);
    const made = goal.checkout.setup_cmd
      ? await this.setUp(goal.checkout.setup_cmd, visible, given, join(records, 'setup.log'), signal)
      : [];
    this.provided = await Provided.record(this.dir, this.meta, [...given, ...made]);
  }

  /** Runs the set-up command, and returns the topmost paths that it made. */
  private async setUp(
    command: string,
    commit: string,
    given: string[],
    log: string,
    signal: AbortSignal,
  ): Promise<string[]> {
    await writeThrowawayGit(this.pool, join(this.dir, '.git'), commit, given, join(this.meta, 'pack'));
    copyIndex(this.files.index, join(this.dir, '.git'));
    const { code, ending, output } = await this.run(command, { timeoutMs: SETUP_TIMEOUT_MS, log, signal });
    if (code !== 0) throw new FinalError(`checkout.setup_cmd ${ending}:\n${output.trim()}`);
    return this.files.untracked(given.map(ignorePattern));
  }
}

/** The pool's checkout of that name. `origin` is the commit that its set-up runs on, which must be the user's own. */
export function checkoutAt(pool: CheckoutPool, name: string, origin = pool.spec.base): Checkout {
  const key = `${name} ${origin}`;
  if (!pool.checkouts.has(key)) pool.checkouts.set(key, new Checkout(pool, name, origin));
  return pool.checkouts.get(key) as Checkout;
}
