import { readdirSync, statSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { CheckoutPool } from '../../checkout/pool.js';
import type { TreeEntry } from '../../git/store.js';
import type { RunConfig } from '../../records/run-directory.js';
import { inRepository, outsideScope } from '../../core/scope/scope.js';
import { listOf } from '../../core/text.js';
import { filesBehind, isTest } from '../file-roles.js';

export interface Files {
  /** The files of the base commit that the agent may change. */
  editable: TreeEntry[];
  /** The files, editable or not, that the goal's commands name. */
  named: string[];
  /** Those that the scope allows by name, and so are meant to change. */
  meant: string[];
}

export async function filesOf(
  pool: CheckoutPool,
  { base, scope, goal, repository }: RunConfig,
): Promise<Files> {
  const entries = await pool.store.entries(base);
  const paths = entries.map(({ path }) => path);
  const frozen = new Set(outsideScope(scope, paths));
  const { scalar, holdout, gates } = goal;
  const commands = [scalar?.extract_cmd, holdout.validation_cmd, holdout.test_cmd]
    .filter((command) => command !== undefined)
    .concat(gates.map(({ cmd }) => cmd));
  return {
    editable: entries.filter(({ path }) => !frozen.has(path)),
    named: filesBehind(commands, repository, paths),
    meant: scope.allow.flat().map((path) => inRepository(path, scope.prefix)),
  };
}

/** Whether the agent could move the ruler. */
export function evaluatorWarnings(
  { scope, goal, options }: RunConfig,
  { editable, named, meant }: Files,
): string[] {
  const open = editable.map(({ path }) => path).filter((path) => !meant.includes(path));
  const mend = 'List it in scope.frozen, or list what may change in scope.allow.';
  const local = (paths: string[]) => listOf(paths.map((path) => path.slice(scope.prefix.length)));

  const exposed = open.filter((path) => named.includes(path));
  if (exposed.length > 0)
    return [
      `No scope protects the evaluator: the agent may change ${local(exposed)}, which the goal's commands name. ${mend}`,
    ];
  const tests = scope.allow.length === 0 && goal.gates.length > 0 ? open.filter(isTest) : [];
  if (tests.length > 0)
    return [`No scope protects the tests: the agent may change ${local(tests)}. List them in scope.frozen.`];
  // These are frozen whether or not anyone has thought about it.
  const always = [options.plan_path, options.goal_path];
  const isAlways = (path: string) =>
    goal.holdout.hidden.includes(path) || always.some((input) => input.endsWith(`/${path}`));
  return scope.allow.length === 0 && scope.frozen.every(isAlways)
    ? [`No scope protects the evaluator: the agent may change any file. ${mend}`]
    : [];
}

const HELD_OUT = /^(test|val|valid|validation|holdout|held.?out)([._-][^/]*)?$/i;
const MOST_FOLDERS = 50;

/** Data that checkouts are given, and whose name says that the agent should not see it. */
export function heldOutWarnings({ provisions, repository: { root, prefix } }: RunConfig): string[] {
  const given = [...provisions.copy, ...provisions.link].filter(
    (path) => !/(^|\/)(node_modules|\.?venv)$/.test(path),
  );
  const folders = given
    .filter((path) => statSync(join(root, path), { throwIfNoEntry: false })?.isDirectory())
    .slice(0, MOST_FOLDERS);
  const paths = [
    ...given,
    ...folders.flatMap((folder) => readdirSync(join(root, folder)).map((name) => `${folder}/${name}`)),
  ];
  const suspects = paths
    .filter((path) => HELD_OUT.test(basename(path)))
    .map((path) => relative(prefix, path));
  return suspects.length > 0
    ? [`The agent can read ${listOf(suspects)}. If that is held-out data, list it in holdout.hidden.`]
    : [];
}
