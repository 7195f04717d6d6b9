import type { Goal } from '../goal/goal.js';
import { listOf, printable } from '../text.js';

export interface BaselineFailure {
  /** The goal's key for the command. */
  what: string;
  failure: string;
}

/** What the baseline's commands printed. */
interface Outputs {
  gates: { name: string; passed: boolean; output_tail: string }[];
  scalar_failure: string | null;
  scalar_output_tail: string | null;
}

/** Why a run can't begin, with the command's output and the likeliest mend. `absent` is what checkouts lack. */
export function explainFailure(
  { goal, absent }: { goal: Goal; absent: string[] },
  report: Outputs | null,
  { what, failure }: BaselineFailure,
): string {
  const gates = report?.gates.filter(({ passed }) => !passed).slice(0, 2) ?? [];
  const outputs = [
    ...gates.map(({ name, output_tail }) => `The gate ${name} failed too:\n${output_tail.trim()}`),
    ...(report?.scalar_failure ? [`Its output:\n${report.scalar_output_tail?.trim() || '(none)'}`] : []),
  ].reverse();
  const told = [`the baseline failed in ${what}: ${failure}`, ...outputs].join('\n\n');
  const named = likelyAbsent(absent, `${told}\n${JSON.stringify([goal.scalar, goal.gates, goal.holdout])}`);
  const suspects = named.length > 0 ? named : absent;
  return printable(suspects.length > 0 ? `${told}\n\n${absenceMend(suspects)}` : told);
}

/** A gate may be there for the agent to make pass. It is a `warning` when it seems to miss a file. */
export function failingGatesNote(
  absent: string[],
  gates: Outputs['gates'],
): { text: string; warning: boolean } | null {
  const failing = gates.filter(({ passed }) => !passed);
  if (failing.length === 0) return null;
  const wanted = likelyAbsent(absent, failing.map(({ output_tail }) => output_tail).join('\n'));
  const warning = wanted.length > 0;
  const text = `These gates fail at the baseline: ${listOf(failing.map(({ name }) => name))}.`;
  return { text: warning ? `${text} ${absenceMend(wanted)}` : text, warning };
}

const likelyAbsent = (absent: string[], output: string) =>
  absent.filter((path) => output.includes(path.split('/').findLast(Boolean) ?? path));

const absenceMend = (paths: string[]) =>
  `A checkout holds only what is committed, and so lacks ${listOf(paths, 10)}. ` +
  'If a command needs one of them, commit it, or list it in checkout.copy (or, if it is large and only read, checkout.link) in goal.json. Then start a new run: this one keeps the goal that it began with.';
