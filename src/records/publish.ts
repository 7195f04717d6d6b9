import { existsSync, renameSync } from 'node:fs';
import { branchOf } from '../core/run/id.js';
import { orNull, userGit } from '../git/git.js';
import { publishBranch } from '../git/repository.js';
import { removePath } from '../system/copy.js';
import { iterationDirectory } from './run-directory.js';
import { join } from 'node:path';
import { writeText } from '../system/files.js';
import type { OpenRun } from './open-run.js';

/** Moves the branch and `kept/` on to the incumbent. */
export async function publishIncumbent(run: OpenRun): Promise<void> {
  const { commit, iteration } = run.past.incumbent;
  const { store } = run.pool;
  const branch = branchOf(run.config.id);
  const products = join(iterationDirectory(run.dir, iteration), 'kept');
  if (existsSync(products)) {
    await removePath(join(run.dir, 'kept'));
    renameSync(products, join(run.dir, 'kept'));
  }

  // Written as a file, since git's own lock would be left behind by a kill.
  writeText(join(store.dir, 'refs/heads', branch), `${commit}\n`);
  const refusal = await publishBranch(run.config.repository, store.dir, branch, commit);
  if (refusal && !(await isBranchAhead(run, branch, commit)))
    run.note(
      `The branch ${branch} stays where it is, as it is checked out or has commits of yours. The gains are safe in ${store.dir}. (${refusal})`,
      true,
    );
}

/** After a torn last line, the branch is on a commit of ours that the ledger is about to get again. */
async function isBranchAhead({ config, pool }: OpenRun, branch: string, commit: string): Promise<boolean> {
  const tip = await orNull(
    userGit(config.repository.root, ['rev-parse', '--verify', `refs/heads/${branch}`]),
  );
  return (
    tip !== null && (await orNull(pool.store.git(['merge-base', '--is-ancestor', commit, tip]))) !== null
  );
}
