import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { writeHistory } from '../core/agent/history.js';
import { gateCompletion, isScored, type LedgerRecord } from '../core/ledger/records.js';
import { branchOf } from '../core/run/id.js';
import { orNull, userGit } from '../git/git.js';
import { publishBranch } from '../git/repository.js';
import { removePath } from '../system/copy.js';
import { readIfThere, writeText } from '../system/files.js';
import type { OpenRun } from './open-run.js';
import { iterationDirectory } from './run-directory.js';

// All that is here follows from the ledger, and is brought up to date again after a crash.

export function metricPoints(records: LedgerRecord[]) {
  return records.filter(isScored).map((record) => {
    const before = record.kind === 'baseline' ? record.commit : record.parent;
    return {
      iter: record.iteration,
      ts: record.timestamp,
      metric: record.a?.value ?? null,
      gate_completion: record.gates && gateCompletion(record.gates),
      git_sha_pre: before,
      git_sha_post: record.verdict === 'accept' ? record.commit : before,
    };
  });
}

export function writeMetricFile({ dir, records }: OpenRun): void {
  writeText(join(dir, 'metric.json'), `${JSON.stringify(metricPoints(records))}\n`);
}

export const hypothesesPath = ({ dir }: OpenRun): string => join(dir, 'hypotheses.md');

export const historyOf = (run: OpenRun): string =>
  writeHistory(
    run.records,
    run.past,
    readIfThere(hypothesesPath(run)) ?? '',
    run.config.options.compress_every_k,
  );

export const writeHistoryFile = (run: OpenRun): void =>
  writeText(join(run.dir, 'history.md'), historyOf(run));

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
