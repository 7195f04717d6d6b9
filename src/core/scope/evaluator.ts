import type { Goal } from '../goal/goal.js';
import { listOf } from '../text.js';
import { builtProgramOf, usesOf, type Use } from './command-files.js';
import { programOf, stepsOf, type Project, type Step } from './command-steps.js';
import {
  isCode,
  isTest,
  soundsLikeBenchmark,
  soundsLikeBuild,
  soundsLikeEvaluator,
  soundsLikeProduct,
} from './file-roles.js';
import { inRepository, outsideScope, type Scope } from './scope.js';

/** The ways in which a change within the scope could improve the result without improving the work. */
export interface Exposure {
  /** Editable files that measure or judge, or that hold the workload. */
  evaluators: string[];
  /** Editable files that are the work and also print its score. Freezing them would leave nothing to do. */
  selfScoring: string[];
  /** The package scripts and make targets that say how to measure or judge. */
  recipes: NonNullable<Step['recipe']>[];
}

/** Programs that pass on a number, and don't make one. */
const FILTER = /^(e?grep|tail|head|g?awk|sed|cut|tee|cat|jq|tr|sort|echo|printf|rm|true|exit|fi|done|\d)$/;
const ENTRY_POINT = /(^|\/)main\.(c|cc|cpp|go|rs)$/;

export const metricCommands = ({ scalar, holdout }: Goal): string[] =>
  [scalar?.extract_cmd, holdout.validation_cmd, holdout.test_cmd].filter((command) => command !== undefined);

/** The commands that can reject a candidate, whatever its metric. */
export const judgingCommands = ({ gates, guards }: Goal): string[] =>
  [...gates, ...guards].flatMap(({ cmd }) => cmd ?? []);

export async function exposureOf(goal: Goal, scope: Scope, project: Project): Promise<Exposure> {
  const stepsIn = (commands: string[]) => Promise.all(commands.map((command) => stepsOf(command, project)));
  const metrics = await stepsIn(metricCommands(goal));
  const gates = (await stepsIn(judgingCommands(goal))).flat();
  const usesIn = (steps: Step[]) => steps.flatMap((step) => usesOf(step, project));
  const [measuring, judging] = [usesIn(metrics.flat()), usesIn(gates)];
  const printers = await Promise.all(
    metrics.map((steps) => printerOf(steps, goal, project, [...measuring, ...judging])),
  );

  const meant = scope.allow.flat().map((path) => inRepository(path, scope.prefix));
  const local = (path: string) => path.slice(scope.prefix.length);
  // With no allowed list, nobody has said which files are the work, so a name has to speak for that.
  const isOpen = scope.allow.length === 0;
  const isJudge = ({ path, how }: Use) =>
    how === 'finds' ||
    (how !== 'reads' && isTest(local(path))) ||
    (how === 'runs' ? soundsLikeEvaluator : soundsLikeBenchmark)(local(path));
  const isChecker = ({ path, how }: Use) =>
    how === 'runs' &&
    !soundsLikeBuild(local(path)) &&
    !soundsLikeProduct(local(path)) &&
    !measuring.some((use) => use.path === path);
  const editable = (paths: string[]) => {
    const frozen = new Set(outsideScope(scope, paths));
    return [...new Set(paths)].filter((path) => !frozen.has(path));
  };

  const suspects = [
    ...measuring.filter((use) => isJudge(use) || (isOpen && use.how === 'reads')),
    ...judging.filter((use) => isJudge(use) || (isOpen && isChecker(use))),
  ];
  const evaluators = editable(suspects.map(({ path }) => path)).filter((path) => !meant.includes(path));
  return {
    evaluators,
    selfScoring: editable(printers.flatMap((path) => path ?? [])).filter(
      (path) => !evaluators.includes(path),
    ),
    recipes: [...metrics.flat(), ...gates]
      .flatMap(({ recipe }) => recipe ?? [])
      .filter(({ name }) => soundsLikeEvaluator(name) || /test|perf|speed/.test(name))
      // The flags that a benchmark is compiled with are the agent's to tune.
      .filter(({ path, name, text }) => editable([path]).length > 0 && !text.includes(`-o ${name}`)),
  };
}

/** The file whose own output is the score. Null if a tool takes the measurement, or there is no telling. */
async function printerOf(steps: Step[], goal: Goal, project: Project, all: Use[]): Promise<string | null> {
  if (!goal.scalar || goal.scalar.measure) return null;
  const name = goal.scalar.name.toLowerCase();
  const printsName = async (path: string) => (await project.read(path))?.toLowerCase().includes(name);
  const scriptOf = (step: Step) => usesOf(step, project).find(({ how }) => how === 'runs')?.path;
  const lastOf = (steps: Step[]) => {
    const step = steps.findLast((step) => !step.recipe && !FILTER.test(programOf(step)));
    return step?.words.some((word) => /(^|\/)(time|hyperfine|perf)$/.test(word)) ? undefined : step;
  };

  // In `python eval.py && python plot.py`, the name tells more than the order.
  const judge = steps.findLast((step) =>
    soundsLikeEvaluator(scriptOf(step)?.slice(project.prefix.length) ?? ''),
  );
  const last = lastOf(judge ? [judge] : steps);
  if (!last || steps.some((step) => programOf(step) === 'hyperfine')) return null;
  const script = scriptOf(last);
  if (script?.endsWith('.sh')) {
    // A wrapper may only pick the score out of what another file prints.
    const wrapped = lastOf(await stepsOf((await project.read(script)) ?? '', project, last.folder));
    const inner = wrapped && scriptOf(wrapped);
    if (inner && (await printsName(inner))) return inner;
  }
  if (script) return script;
  if (!builtProgramOf(last, project) && !/^(go|cargo) run\b/.test(last.words.join(' '))) return null;
  const sources = all.map(({ path }) => path).filter(isCode);
  for (const path of new Set([...sources, ...[...project.files].filter((path) => ENTRY_POINT.test(path))]))
    if (await printsName(path)) return path;
  return null;
}

/** What `check` says before the night. */
export function exposureWarnings(exposure: Exposure, { scalar }: Goal, { prefix }: Scope): string[] {
  const { evaluators, selfScoring, recipes } = exposure;
  const open = names([...evaluators, ...recipes.map(({ path }) => path)], prefix);
  const scorers = names(selfScoring, prefix);
  return [
    evaluators.length > 0 &&
      `No scope protects the evaluator: the agent may change ${open}, which the goal's commands name or use. ` +
        'List that in scope.frozen, or list what may change in scope.allow.',
    selfScoring.length > 0 &&
      `The agent may change ${scorers}, which itself prints ${scalar?.name}. So it could print a better score ` +
        'without earning it, and the loop could not tell. To rule that out, have a frozen file work out the ' +
        `score from what ${scorers} produces, or freeze ${scorers} if the work lies elsewhere. ` +
        'Otherwise read the kept diff before you trust the figure.',
  ].filter((warning) => warning !== false);
}

/** What the review says of the kept changes. `after` is the exposure of the last kept commit. */
export function touchedWarnings(
  before: Exposure,
  after: Exposure,
  changed: readonly string[],
  { goal, scope: { prefix } }: { goal: Goal; scope: Scope },
): string[] {
  const touched = (paths: string[]) => paths.filter((path) => changed.includes(path));
  const [evaluators, selfScoring] = [touched(before.evaluators), touched(before.selfScoring)];
  const rewritten = before.recipes.filter(
    (old) =>
      !after.recipes.some(
        ({ path, name, text }) => old.path === path && old.name === name && old.text === text,
      ),
  );
  return [
    evaluators.length > 0 &&
      `kept changes touch ${names(evaluators, prefix)}, which the goal's commands name or use to judge the work: the agent may have changed how it is measured, so read that diff first`,
    selfScoring.length > 0 &&
      `kept changes touch ${names(selfScoring, prefix)}, which itself prints ${goal.scalar?.name}: the gain is the changed code's own report, so check in the diff that it is still worked out and printed as before`,
    rewritten.length > 0 &&
      `kept changes rewrite ${listOf([...new Set(rewritten.map(({ path, name }) => `"${name}" in ${names([path], prefix)}`))])}, which the goal's commands run: the agent may have changed how the work is measured`,
  ].filter((warning) => warning !== false);
}

const names = (paths: string[], prefix: string) =>
  listOf([...new Set(paths)].map((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : path)));
