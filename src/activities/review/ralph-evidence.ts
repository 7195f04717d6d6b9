import { realpathSync, existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { messageOf } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { scopeCheck, unchecked, type Evidence, type ScopeCheck } from '../../core/review.js';
import { BLAST_RADIUS_FILE, outsideScope } from '../../core/scope.js';
import { blastRadiusAt } from '../git/blast-radius.js';
import { fields, orNull, userGit } from '../git/git.js';
import { findRepository, uncommittedPaths } from '../git/repository.js';
import { isWithin, readInput } from '../host/files.js';

/** Reads a Ralph loop's claims from its worktree, and holds its changes against its blast radius. */
export async function evidenceOfRalphLoop(
  worktree: string | undefined,
  baseRef: string,
  ledger: string,
): Promise<Evidence> {
  if (worktree === undefined) return { scope: unchecked('there is no worktree; name it with --worktree') };
  const claim = (name: string) => {
    const path = join(worktree, 'loop/state', name);
    try {
      return existsSync(path) ? readInput(path, 'claim', LIMITS.ledger) : null;
    } catch {
      return '';
    }
  };
  return {
    claims: { status: claim('status.md'), stuck: claim('stuck.json') },
    scope: await checkScope(worktree, baseRef, ledger).catch((error: unknown) => unchecked(messageOf(error))),
  };
}

async function checkScope(worktree: string, baseRef: string, ledger: string): Promise<ScopeCheck> {
  const { root, prefix } = await findRepository(worktree);
  const base = await orNull(userGit(root, ['merge-base', '--end-of-options', baseRef, 'HEAD']));
  if (!base)
    return unchecked(
      `HEAD has no merge base with "${baseRef}"; name the branch that the loop left with --base-ref`,
    );
  // As it was before the run: a run that widens it must not clear itself.
  const radius = await blastRadiusAt(root, base, prefix);
  if (!radius?.length) return unchecked(`${BLAST_RADIUS_FILE} is missing or empty at ${base.slice(0, 12)}`);

  const committed = fields(
    await userGit(root, ['diff-tree', '-r', '-z', '--name-only', '--no-renames', base, 'HEAD']),
  );
  // The log and the claims that are being reviewed are the loop's own writing, not the agent's changes.
  const own = [`${prefix}loop/state`, existsSync(ledger) ? relative(root, realpathSync(ledger)) : ''];
  const isLog = (path: string) => /^evals\/loop\/run_[^/]*\.jsonl$/.test(path.slice(prefix.length));
  const uncommitted = (await uncommittedPaths(root, 'all')).filter(
    (path) => !isLog(path) && !own.some((folder) => isWithin(path, folder)),
  );
  const changed = [...new Set([...committed, ...uncommitted])];
  return scopeCheck(outsideScope({ prefix, allow: [radius], frozen: [] }, changed), changed.length);
}
