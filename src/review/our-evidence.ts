import { existsSync } from 'node:fs';
import type { Ledger } from '../core/ledger/parse.js';
import { progressOf } from '../core/ledger/progress.js';
import { scopeCheck, unchecked, type Evidence } from '../core/review/review.js';
import { branchOf } from '../core/run/id.js';
import { namedByCommands, outsideScope } from '../core/scope/scope.js';
import { listOf } from '../core/text.js';
import { commitOf } from '../git/repository.js';
import { Store } from '../git/store.js';
import { readConfig, storePath, type RunConfig } from '../records/run-directory.js';

/** Asks the run's own store what the last kept commit changed. */
export async function evidenceOfOurRun({ records }: Ledger, dir: string): Promise<Evidence> {
  const progress = progressOf(records);
  if (!progress) return { scope: unchecked('the ledger has no baseline') };
  if (!existsSync(storePath(dir))) return { scope: unchecked("the run's store is not beside the ledger") };
  const config = readConfig(dir);
  const store = new Store(storePath(dir));
  const { commit } = progress.incumbent;
  if (!(await store.has(commit))) {
    return {
      scope: {
        checked: true,
        violation: true,
        detail: `the last kept commit, ${commit.slice(0, 12)}, is not in the run's store`,
      },
    };
  }

  const changed = (await store.changes(config.base, commit)).map(({ path }) => path);
  // The scope stands in two places, and widening one of them must not help.
  const strays = new Set(
    [progress.baseline.scope, config.scope].flatMap((scope) => outsideScope(scope, changed)),
  );
  const rulers = namedByCommands(config.goal, config.scope, changed);
  return {
    scope: scopeCheck([...strays], changed.length),
    warnings: [
      ...(await branchWarnings(config, commit)),
      ...(rulers.length > 0
        ? [
            `kept changes touch ${listOf(rulers)}, which the goal's commands name and no scope allows: the agent may have moved the ruler`,
          ]
        : []),
    ],
  };
}

async function branchWarnings({ id, repository }: RunConfig, commit: string): Promise<string[]> {
  const branch = branchOf(id);
  const tip = existsSync(repository.root) ? await commitOf(repository.root, `refs/heads/${branch}`) : null;
  if (tip === commit) return [];
  return [
    `the branch ${branch} ${tip ? 'has been moved, and is not at' : 'has been deleted; the run directory still holds'} the last kept commit, ${commit.slice(0, 12)}`,
  ];
}
