import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { FinalError } from '../../core/errors.js';
import { Site } from '../checkout/site.js';
import { fetchCommit, localPathOf, type Remote } from '../git/remote.js';
import { Store } from '../git/store.js';
import { inHome } from '../host/home.js';
import { seatKey } from '../host/seat.js';
import type { RunConfig } from '../records/run-directory.js';
import { sandboxProblem } from '../shell/sandbox.js';

/** All that a worker on another machine needs to evaluate a run's commits. */
export interface RemoteRun extends Pick<RunConfig, 'base' | 'goal' | 'scope'> {
  remote: Remote;
  sandbox: RunConfig['options']['sandbox'];
  /** Hidden paths outside the repository. */
  hidden: string[];
}

const sites = new Map<string, Promise<Site>>();
// Two shallow fetches into one store would fight over its lock.
const oneFetchAtATime = pLimit(1);

export function remoteRunOf({ base, goal, scope, remote, options, provisions }: RunConfig): RemoteRun | null {
  return (
    remote && {
      base,
      goal,
      scope,
      remote,
      sandbox: options.sandbox,
      hidden: provisions.hidden.filter((path) => path.startsWith('/')),
    }
  );
}

/** This worker's site for the run, with the commit fetched. */
export async function remoteSite(
  worker: string,
  run: RemoteRun,
  commit: string,
  signal: AbortSignal,
): Promise<Site> {
  const dir = inHome('remote', seatKey(worker), basename(run.remote.refs));
  const opening = sites.get(dir) ?? openSite(dir, run);
  sites.set(dir, opening);
  opening.catch(() => sites.delete(dir));
  const site = await opening;
  for (const wanted of [run.base, commit])
    await oneFetchAtATime(() => fetchCommit(site.store, run.remote, wanted, signal));
  return site;
}

async function openSite(
  dir: string,
  { base, goal, scope, sandbox, hidden, remote }: RemoteRun,
): Promise<Site> {
  const unconfined = sandbox === 'off' ? 'it is off' : await sandboxProblem();
  if (unconfined && sandbox === 'require')
    throw new FinalError(`The sandbox is required, but on an evaluation worker ${unconfined}.`);
  // A worker that was killed in mid-fetch leaves its locks.
  for (const lock of ['shallow.lock', 'config.lock']) rmSync(join(dir, 'store.git', lock), { force: true });
  return new Site(await Store.empty(join(dir, 'store.git'), base), {
    base,
    goal,
    scope,
    confined: !unconfined,
    provisions: { copy: [], link: [], submodules: [], hidden },
    repository: null,
    records: dir,
    work: join(dir, 'work'),
    secrets: [localPathOf(remote), ...hidden],
  });
}
