import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { inPackage } from '../../system/package-root.js';
import { dependencyFolders, findProvisions } from '../start/provisions.js';
import { InputError } from '../../core/errors.js';
import { parseGoal, type Goal } from '../../core/goal/goal.js';
import { inRepository, matcher } from '../../core/scope/scope.js';
import { listOf } from '../../core/text.js';
import { offerIgnored } from './checkout.js';
import { python, testCommand } from './gates.js';
import { filesBehind } from '../../core/scope/command-files.js';
import { suggestFrozen } from './scope.js';
import { isThere, INIT_FILES, type Survey } from './survey.js';

/** What the user has said. A list that is left out is suggested. */
export interface Wishes {
  intent?: string;
  metric?: string;
  direction?: string;
  metricCmd?: string;
  target?: number;
  gates?: string[];
  allow?: string[];
  frozen?: string[];
  copy?: string[];
  link?: string[];
}

export interface Initialized {
  workspace: string;
  written: string[];
  /** Those that were there already. */
  kept: string[];
  /** Null if it was kept. */
  goal: Goal | null;
  notes: string[];
}

/** Writes whichever of plan.md and goal.json is missing. Nothing is written unless all of it is valid. */
export async function init(survey: Survey, wishes: Wishes): Promise<Initialized> {
  const { workspace, has } = survey;
  const made = has.goal ? null : await makeGoal(survey, wishes);
  const files = { ...(has.plan ? {} : { [INIT_FILES.plan]: planText(wishes, made?.goal) }), ...made?.files };
  for (const [name, text] of Object.entries(files))
    writeFileSync(join(workspace, name), text, { flag: 'wx' });
  return {
    workspace,
    written: Object.keys(files),
    kept: [INIT_FILES.plan, INIT_FILES.goal].filter((name) => !(name in files)),
    goal: made?.goal ?? null,
    notes: made?.notes ?? [],
  };
}

/** The flags that are needed and not given, as a message. Null if there is enough to go on. */
export function whatIsLacking({ has }: Survey, wishes: Wishes): string | null {
  const { intent, metric, direction, metricCmd, target, gates } = wishes;
  if (has.goal)
    return intent ? null : 'goal.json is there already. For plan.md, give --intent "<what to do>".';
  if ((metric ?? direction ?? metricCmd ?? target) === undefined) {
    return gates?.length
      ? null
      : 'There is nothing to measure yet. Give --metric <name> --direction <min|max> --metric-cmd "<command that prints it>", or --gate "<command to make pass>".';
  }
  const lacking = [
    ...(metricCmd ? [] : ['--metric-cmd "<command that prints it>"']),
    ...(direction ? [] : ['--direction <min|max>']),
  ];
  return lacking.length > 0 ? `A metric also needs ${lacking.join(' and ')}.` : null;
}

export const suggestGates = (survey: Survey): string[] => [testCommand(survey) ?? []].flat();

export const commandsOf = ({ metricCmd, gates = [] }: Wishes): string[] => [metricCmd ?? [], gates].flat();

async function makeGoal(survey: Survey, wishes: Wishes) {
  const { workspace, repository, committed, ignored } = survey;
  const { metric = 'score', direction, metricCmd, target, allow, gates = suggestGates(survey) } = wishes;
  const commands = commandsOf({ metricCmd, gates });
  const schema = schemaFor(survey);
  const { checkout, leftOut } = await checkoutFor(survey, wishes, commands);
  const draft = {
    $schema: schema.reference,
    scalar: metricCmd ? { name: metric, direction, extract_cmd: metricCmd, target } : undefined,
    gates: gates.map((cmd, index) => ({ name: gateName(gates, index), cmd })),
    scope: {
      allow: allow?.length ? allow : undefined,
      frozen: wishes.frozen ?? (await suggestFrozen(survey, commands, allow)),
    },
    checkout,
  };
  const { goal } = parseGoal(JSON.stringify(draft), 'The goal');
  await findProvisions(repository, goal, committed, ignored);

  // The caps are the defaults, written out so that they are seen before the night and not after it.
  const { max_iters, max_cost_usd } = goal.termination;
  const scalar = draft.scalar && { ...draft.scalar, direction: goal.scalar?.direction };
  const text = `${JSON.stringify({ ...draft, scalar, termination: { max_iters, max_cost_usd } }, null, 2)}\n`;
  const uncommitted = [...new Set((await filesBehind(commands, survey.project)).map(({ path }) => path))]
    .filter((path) => !committed.some((entry) => entry.path === path))
    .map((path) => relative(workspace, join(repository.root, path)));
  const notes = [
    ...(leftOut.length > 0
      ? [`Checkouts go without the ignored ${listOf(leftOut)}. If one is needed, add it to checkout.copy.`]
      : []),
    ...(/^python[\d.]*\s/.test(metricCmd ?? '') && python(survey) !== 'python3'
      ? [
          `The metric's command finds the virtual environment only while it is activated. ${python(survey)} always does.`,
        ]
      : []),
    ...(uncommitted.length > 0 ? [`A run starts from HEAD, so commit ${listOf(uncommitted)} first.`] : []),
  ];
  return { goal, notes, files: { [INIT_FILES.goal]: text, ...schema.files } };
}

async function checkoutFor(survey: Survey, wishes: Wishes, commands: string[]) {
  const { prefix } = survey.repository;
  const offers = await offerIgnored(survey, commands);
  const isAmong = (paths: string[], path: string) => matcher(paths, prefix)(inRepository(path, prefix));
  const given = [...(wishes.copy ?? []), ...(wishes.link ?? [])];
  const suggested = (way: 'copy' | 'link') =>
    offers
      .filter(({ path, how, suggested }) => suggested && how === way && !isAmong(given, path))
      .map(({ path }) => path);
  const { copy = suggested('copy'), link = suggested('link') } = wishes;
  // Setting `copy` replaces the default, which also follows dependencies that are installed later.
  const defaults = dependencyFolders(survey.repository, survey.ignored);
  const isDefault =
    copy.length === defaults.length && copy.every((path) => defaults.includes(inRepository(path, prefix)));
  const checkout = { ...(isDefault ? {} : { copy }), ...(link.length > 0 ? { link } : {}) };
  return {
    checkout: Object.keys(checkout).length > 0 ? checkout : undefined,
    leftOut: offers.map(({ path }) => path).filter((path) => !isAmong([...copy, ...link], path)),
  };
}

/**
 * A goal gets committed, so it can't point into one machine's global install. It points to the
 * project's own install if there is one, and else to a copy beside it.
 */
function schemaFor({ repository: { root, prefix }, workspace }: Survey) {
  const installed = [join(root, prefix), root]
    .map((folder) => join(folder, 'node_modules/autoloop/dist', INIT_FILES.schema))
    .find((path) => existsSync(path));
  const files: Record<string, string> =
    installed || isThere(workspace, INIT_FILES.schema)
      ? {}
      : { [INIT_FILES.schema]: readFileSync(inPackage(`dist/${INIT_FILES.schema}`), 'utf8') };
  const path = installed ? relative(join(root, prefix), installed) : INIT_FILES.schema;
  return { reference: path.startsWith('../') ? path : `./${path}`, files };
}

function gateName(commands: string[], index: number): string {
  const kindOf = (command = '') =>
    (/test/.test(command) ? 'tests' : /lint|build/.exec(command)?.[0]) ?? 'gate';
  const kind = kindOf(commands[index]);
  const before = commands.slice(0, index).filter((command) => kindOf(command) === kind).length;
  return before === 0 ? kind : `${kind}-${before + 1}`;
}

function planText({ intent }: Wishes, goal?: Goal): string {
  if (!goal && !intent?.trim()) throw new InputError('plan.md needs --intent "<what to do>".');
  const scalar = goal?.scalar;
  const aim = scalar
    ? `${scalar.direction === 'min' ? 'Lower' : 'Raise'} ${scalar.name}.`
    : 'Make every gate pass.';
  return `# Plan

${intent?.trim() || aim}

## Constraints

- A gain must come from a real improvement, and not from special cases for the tests or the evaluator.
- What works today goes on working.
`;
}
