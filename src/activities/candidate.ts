import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS, overLimit } from '../core/limits.js';
import type { Rejection } from '../core/judge/ratchet.js';
import { outsideScope } from '../core/scope/scope.js';
import { listOf, oneLine } from '../core/text.js';
import type { Checkout } from '../checkout/checkout.js';
import { ignorePattern } from '../checkout/throwaway-git.js';
import { GitError } from '../git/git.js';
import { GITLINK, removal } from '../git/store.js';
import { isWithin, writeText } from '../system/files.js';
import { diskProblem } from '../system/home.js';
import { memoized } from '../records/memo.js';
import type { OpenRun } from '../records/open-run.js';
import { iterationDirectory } from '../records/run-directory.js';

/** A change, as one commit on `parent`. It has been rejected already if the diff alone shows that it must be. */
export interface Candidate {
  parent: string;
  commit: string | null;
  diff_hash: string | null;
  rejection: Rejection | null;
}

export interface Attempt {
  iteration: number;
  parent: string;
  hypothesis: string;
}

export const diffPath = (run: OpenRun, iteration: number): string =>
  join(iterationDirectory(run.dir, iteration), 'change.diff');

/** Carries over whatever the agent left in its checkout, committed by itself or not. */
export async function captureCandidate(
  run: OpenRun,
  checkout: Checkout,
  taskDir: string,
  attempt: Attempt,
  signal: AbortSignal,
): Promise<Candidate> {
  const { pool, config } = run;
  const refuse = (gate: Rejection['gate'], reason: string) => {
    writeText(diffPath(run, attempt.iteration), '');
    return { parent: attempt.parent, commit: null, diff_hash: null, rejection: { gate, reason } };
  };

  const tooLarge = (paths: string[]) => {
    const sizes = paths
      .filter((path) => checkout.holds(path))
      .map((path) => lstatSync(join(checkout.dir, path), { throwIfNoEntry: false })?.size ?? 0);
    const size = sizes.reduce((sum, one) => sum + one, 0);
    return (
      size > LIMITS.changedFiles &&
      refuse('agent_error', overLimit('what the agent changed', size, LIMITS.changedFiles))
    );
  };

  const spared = [...checkout.providedPatterns, ignorePattern(taskDir)];
  let tree: string;
  try {
    // Before git stores it for good: a checkpoint left lying about can be many gigabytes.
    const additions = await checkout.files.additions(spared);
    const refusal = tooLarge(additions);
    if (refusal) return refusal;
    tree = await checkout.files.snapshot(spared, additions, signal);
  } catch (error) {
    if (!(error instanceof GitError) || diskProblem()) throw error;
    return refuse('agent_error', `what the agent left can't be committed (${oneLine(error.message, 300)})`);
  }
  const before = await pool.visible(attempt.parent);
  const all = await pool.store.changes(before, tree);
  // A negation in .gitignore outranks what was spared.
  const notItsOwn = all.filter(
    ({ path, added }) => added && (checkout.isProvided(path) || isWithin(path, taskDir)),
  );
  const changes = all.filter((change) => !notItsOwn.includes(change));
  if (changes.length === 0) return refuse('no_change', 'the agent changed nothing');
  if (notItsOwn.length > 0) tree = await pool.store.graft(tree, notItsOwn.map(removal));

  const paths = changes.map(({ path }) => path);
  const refusal = tooLarge(paths);
  if (refusal) return refusal;
  const hidden = await pool.trackedHidden();
  const whole = hidden.length > 0 ? await pool.store.graft(tree, hidden) : tree;
  const candidate = await commitChange(run, attempt, whole, [before, tree]);

  const strays = outsideScope(config.scope, paths);
  if (strays.length > 0)
    return {
      ...candidate,
      rejection: { gate: 'scope', reason: `it changes what it may not: ${listOf(strays)}` },
    };
  const nested = changes.find(({ mode }) => mode === GITLINK);
  if (nested)
    return {
      ...candidate,
      rejection: {
        gate: 'agent_error',
        reason: `${nested.path} is a git repository of its own, and a commit can't hold its files`,
      },
    };
  return candidate;
}

/** The same change on top of a newer incumbent. */
export function rebase(
  run: OpenRun,
  { commit, ...attempt }: Attempt & { commit: string },
): Promise<Candidate> {
  const { iteration, parent } = attempt;
  const refuse = (gate: Rejection['gate'], reason: string) => ({
    parent,
    commit,
    diff_hash: commit,
    rejection: { gate, reason },
  });
  return memoized({ records: run.dir, iteration, name: `rebase-${parent.slice(0, 12)}` }, async () => {
    const tree = await run.pool.store.cherryPick(parent, commit);
    if (tree === null) return refuse('conflict', 'it conflicts with a change that was kept in the meantime');
    const changed = (await run.pool.store.changes(parent, tree)).map(({ path }) => path);
    if (changed.length === 0) return refuse('conflict', 'the same change was kept in the meantime');
    // Git follows renames, so a change can land on another path.
    const strays = outsideScope(run.config.scope, changed);
    if (strays.length > 0)
      return refuse('scope', `once rebased, it changes what it may not: ${listOf(strays)}`);
    return commitChange(run, attempt, tree, [parent, tree]);
  });
}

/** `diffed` are the two trees of `change.diff`, which agents read, and so must not differ in a hidden file. */
async function commitChange(
  run: OpenRun,
  { iteration, parent, hypothesis }: Attempt,
  tree: string,
  diffed: string[],
): Promise<Candidate> {
  const { store } = run.pool;
  const path = diffPath(run, iteration);
  const [commit] = await Promise.all([
    store.commit(tree, parent, `autoloop(iter-${iteration}): ${hypothesis}`),
    store.git([
      '-c',
      'core.quotePath=false',
      'diff-tree',
      '--patch',
      '--find-renames',
      `--output=${path}`,
      ...diffed,
    ]),
  ]);
  const { size } = statSync(path);
  if (size > LIMITS.diff) truncateSync(path, LIMITS.diff);
  return {
    parent,
    commit,
    diff_hash: createHash('sha256').update(readFileSync(path)).digest('hex').slice(0, 16),
    rejection:
      size > LIMITS.diff ? { gate: 'agent_error', reason: overLimit('the diff', size, LIMITS.diff) } : null,
  };
}
