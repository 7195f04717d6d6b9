import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError } from '../../core/errors.js';
import { parseGoal } from '../../core/goal/goal.js';
import { FORMAT } from '../../core/ledger/records.js';
import { LIMITS } from '../../core/limits.js';
import { agentsOf, parseOptions, type Options } from '../../core/goal/options.js';
import { branchOf, checkRunId } from '../../core/run/id.js';
import { describeScope } from '../../core/scope/scope.js';
import { listOf } from '../../core/text.js';
import { costWarnings } from '../../agents/engines/index.js';
import { readOverrides } from '../../agents/prompts.js';
import type { Provisions } from '../../checkout/pool.js';
import { orNull, userGit } from '../../git/git.js';
import {
  commitOf,
  entriesAt,
  findRepository,
  ignoredPaths,
  isCheckedOut,
  uncommittedPaths,
  type Repository,
} from '../../git/repository.js';
import { isWithin, readIfThere, readInput } from '../../system/files.js';
import { runDirectory, type RunConfig } from '../../records/run-directory.js';
import { sandboxProblem } from '../../shell/sandbox.js';
import { declaredScope } from './declared-scope.js';
import { findProvisions } from './provisions.js';

/** A run that is ready to be made: its settings, and the files that its directory starts with. */
export interface RunSpec {
  config: RunConfig;
  files: Record<string, string>;
}

/** Checks all that can be checked without running anything of the user's. It changes nothing. */
export async function inspect(input: unknown, fallbackId: string, uid: string): Promise<RunSpec> {
  const { options, warnings: optionWarnings } = parseOptions(input);
  const id = checkRunId(options.task_id ?? fallbackId);
  const repository = await findRepository(options.workspace);
  const { root, prefix } = repository;
  const base = await commitOf(root, 'HEAD');
  if (!base)
    throw new InputError(
      `The repository ${root} has no commits. A run starts from HEAD, so commit your files first.`,
    );
  await checkUnused(id, root);

  const goalText = readPlanOrGoal(options.goal_path, 'goal');
  if (goalText.includes('\ufffd'))
    throw new InputError(`The goal ${options.goal_path} is not UTF-8. Save it as UTF-8.`);
  const { goal, warnings: goalWarnings } = parseGoal(goalText, options.goal_path);
  const plan = readPlanOrGoal(options.plan_path, 'plan');
  if (plan.trim() === '')
    throw new InputError(
      `The plan ${options.plan_path} is empty. Say what the agent should do, and what it must not.`,
    );
  if (plan.includes('\0'))
    throw new InputError(`The plan ${options.plan_path} is not text. Save it as UTF-8.`);

  const [entries, ignored, uncommitted, unconfined] = await Promise.all([
    entriesAt(root, base),
    ignoredPaths(root),
    uncommittedPaths(root),
    options.sandbox === 'off' ? 'the sandbox is off' : sandboxProblem(),
  ]);
  if (unconfined && options.sandbox === 'require')
    throw new InputError(`The sandbox is required, but ${unconfined}.`);
  const files = entries.map(({ path }) => path);
  if (prefix && !files.some((path) => path.startsWith(prefix))) {
    throw new InputError(
      `HEAD has no file in the workspace ${options.workspace}. A run starts from HEAD, so commit your files first.`,
    );
  }
  if (options.parallel > 1) await checkGitCanRebase(root);

  const { scope, warnings: scopeWarnings } = await declaredScope({
    repository,
    base,
    options,
    goal,
    plan,
    files,
  });
  const provisions = await findProvisions(repository, goal, entries, ignored);
  const given = [...provisions.copy, ...provisions.link, ...provisions.hidden];
  const inputs = [options.plan_path, options.goal_path, resolve(options.goal_path, '..', goal.$schema ?? '')];
  const leftOut = uncommitted.filter(
    (path) => !inputs.includes(join(root, path)) && !given.includes(path.replace(/\/$/, '')),
  );

  const config: RunConfig = {
    format: FORMAT,
    id,
    uid,
    created_at: new Date().toISOString(),
    options: { ...options, task_id: id },
    repository,
    base,
    goal,
    scope,
    provisions,
    absent: [...ignored, ...leftOut]
      .filter((path) => !files.includes(path) && !given.some((other) => isWithin(path, other)))
      .slice(0, 200),
    remote: options.git_remote
      ? { url: await remoteUrl(root, options.git_remote), refs: `refs/autoloop/${id}-${uid.slice(-8)}` }
      : null,
    confined: !unconfined,
    notes: [
      `Scope: ${describeScope(scope)}`,
      unconfined ? `Sandbox: unconfined, as ${unconfined}.` : 'Sandbox: confined with bubblewrap.',
    ],
    warnings: [
      ...optionWarnings,
      ...goalWarnings,
      ...scopeWarnings,
      ...(plan.includes('\ufffd')
        ? ['The plan is not UTF-8, and some of its letters were lost. Save it as UTF-8.']
        : []),
      ...(leftOut.length > 0
        ? [`The run starts from HEAD, without your uncommitted changes: ${listOf(leftOut)}.`]
        : []),
      ...checkoutWarnings(repository, provisions),
      ...costWarnings(agentsOf(options)),
    ],
  };
  if (config.remote) config.warnings.push(...(await checkRemote(config)));
  return { config, files: { 'plan.md': plan, 'goal.json': goalText, ...readOverrides(options.prompts_dir) } };
}

function readPlanOrGoal(path: string, what: 'plan' | 'goal'): string {
  if (!existsSync(path))
    throw new InputError(
      `There is no ${what} at ${path}. \`autoloop init\` writes one, or name yours with --${what}.`,
    );
  return readInput(path, what, LIMITS[what]).replace(/\r\n?/g, '\n');
}

async function checkUnused(id: string, root: string) {
  if (existsSync(runDirectory(id))) throw idInUse(id);
  const branch = branchOf(id);
  if (await userGit(root, ['for-each-ref', `refs/heads/${branch}`])) {
    throw new InputError(
      `The id ${id} is already used: the branch ${branch} exists. Choose another with --id.`,
    );
  }
  if (await commitOf(root, 'refs/heads/autoloop')) {
    throw new InputError(
      `The branch "autoloop" keeps git from making ${branch}. Rename it: git branch -m autoloop <new name>`,
    );
  }
}

export const idInUse = (id: string): InputError =>
  new InputError(
    `The id ${id} is already used, by the run in ${runDirectory(id)}. Choose another with --id, or \`autoloop resume ${id}\`.`,
  );

async function checkGitCanRebase(root: string) {
  const version = await userGit(root, ['version']);
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major * 100 + minor < 238)
    throw new InputError(`Parallel agents need git 2.38 or later, and this is ${version}.`);
}

function checkoutWarnings({ root }: Repository, { submodules }: Provisions): string[] {
  const empty = submodules.filter((submodule) => !isCheckedOut(root, submodule)).map(({ path }) => path);
  return [
    ...(empty.length > 0 ? [`These submodules are not checked out, and stay empty: ${listOf(empty)}.`] : []),
    ...(/\bfilter=/.test(readIfThere(join(root, '.gitattributes')) ?? '')
      ? ['Checkouts hold files as they are committed: those under a git filter, such as LFS, stay pointers.']
      : []),
  ];
}

async function remoteUrl(root: string, remote: NonNullable<Options['git_remote']>): Promise<string> {
  const url = (await orNull(userGit(root, ['remote', 'get-url', '--', remote]))) ?? remote;
  return url.includes(':') ? url : resolve(root, url);
}

/** Another machine gets the commit and nothing else. */
async function checkRemote({ repository: { root }, remote, goal, provisions }: RunConfig): Promise<string[]> {
  const refuse = (what: string, mend: string) =>
    new InputError(`Remote evaluation can't be used with ${what}. ${mend}`);
  const inside = provisions.hidden.filter((path) => !path.startsWith('/'));
  const untracked =
    inside.length > 0 &&
    (await userGit(root, ['ls-files', '--others', '--', ...inside.map((path) => `:(literal)${path}`)]));
  if (untracked) {
    throw refuse(
      `hidden paths that are not committed (${listOf(untracked.split('\n'))})`,
      'Commit them, or keep them at one absolute path on every evaluation machine.',
    );
  }
  if (goal.checkout.keep.length > 0)
    throw refuse('checkout.keep', 'Have the command save its product to shared storage.');
  await userGit(root, ['ls-remote', '--', remote?.url ?? '', 'HEAD'], { silenceMs: 30_000 }).catch(
    (error: unknown) => {
      throw new InputError(`git_remote can't be reached. ${(error as Error).message}`);
    },
  );
  const local = [...provisions.copy, ...provisions.link, ...provisions.submodules.map(({ path }) => path)];
  return local.length > 0
    ? [`Evaluation workers don't get ${listOf(local)}. Provide what they need with checkout.setup_cmd.`]
    : [];
}
