import type { Goal } from '../goal/goal.js';
import { holdoutFloors, typical, wantsHoldoutReading } from '../noise/holdout.js';
import { score, type BaselineRecord, type GateTally, type Split } from '../ledger/records.js';
import type { ReadingStyle } from '../metric/source.js';
import { calibrate, wantsBaselineReading } from '../noise/calibration.js';
import { listOf, printable } from '../text.js';

interface SplitReading {
  value: number | null;
  style: ReadingStyle | null;
  failure: string | null;
  rewrote: string[];
}

type Round = { label: string; styles: BaselineRecord['styles'] };

/** The effects: activities in a run, and plain calls in `autoloop check`. */
export interface Instruments {
  evaluate(round: Round): Promise<SplitReading & { gates: GateTally; duration_ms: number }>;
  measureHidden(split: 'b' | 'c', round: Round): Promise<SplitReading>;
  keepProducts(round: Round): Promise<void>;
  explain(failure: BaselineFailure): Promise<string>;
}

export interface BaselineFailure {
  /** The goal's key for the command. */
  what: string;
  failure: string;
}

export type Baseline = Pick<
  BaselineRecord,
  Split | 'gates' | 'metric' | 'noise' | 'holdout' | 'styles' | 'rewrites'
>;

/** What the baseline's commands printed. */
interface Outputs {
  gates: { name: string; passed: boolean; output_tail: string }[];
  scalar_failure: string | null;
  scalar_output_tail: string | null;
}

const COMMANDS = { a: 'scalar.extract_cmd', b: 'holdout.validation_cmd', c: 'holdout.test_cmd' };

/** Measures the base commit as often as its noise calls for. `note` says which noise rule follows. */
export async function takeBaseline(
  goal: Goal,
  instruments: Instruments,
): Promise<{ baseline: Baseline; note: string }> {
  const { scalar, holdout } = goal;
  const readings = { a: [] as number[], b: [] as number[], c: [] as number[] };
  const styles: BaselineRecord['styles'] = {};
  const rewrites = new Set<string>();
  let rounds = 0;
  const round = () => ({ label: `reading-${rounds}`, styles: { ...styles } });
  const evaluateAgain = () => {
    rounds++;
    return instruments.evaluate(round());
  };

  async function take(split: Split, { value, style, failure, rewrote }: SplitReading) {
    if (value === null)
      throw new Error(await instruments.explain({ what: COMMANDS[split], failure: failure ?? '' }));
    readings[split].push(value);
    if (style) styles[split] = style;
    for (const path of rewrote) rewrites.add(path);
  }

  const first = await evaluateAgain();
  let { gates } = first;
  for (let reading = first; ; reading = await evaluateAgain()) {
    await take('a', reading);
    // A gate that fails now and then at the baseline must not cost candidates their place.
    gates = { ...gates, passed: gates.passed.filter((name) => reading.gates.passed.includes(name)) };
    for (const [split, command] of [
      ['b', holdout.validation_cmd],
      ['c', holdout.test_cmd],
    ] as const) {
      if (command && wantsHoldoutReading(goal, readings[split]))
        await take(split, await instruments.measureHidden(split, round()));
    }
    if (!scalar || !wantsBaselineReading(scalar.noise_floor, readings.a, first.duration_ms)) break;
  }
  await instruments.keepProducts(round());

  const { noise, value, note } = calibrate(scalar ? scalar.noise_floor : 0, readings.a, first.duration_ms);
  const { name = 'gate_completion', direction = 'max', target = null } = scalar ?? {};
  return {
    note: scalar ? note : '',
    baseline: {
      a: score(value),
      b: score(typical(readings.b)),
      c: score(typical(readings.c)),
      gates,
      metric: { name, direction, target, scalar: scalar !== undefined },
      noise,
      holdout: holdoutFloors(goal, readings.b, readings.c),
      styles,
      rewrites: [...rewrites],
    },
  };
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
