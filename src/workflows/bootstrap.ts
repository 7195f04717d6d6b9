import type { HiddenReading } from '../activities/steps/evaluate.js';
import { holdoutFloors, typical, wantsHoldoutReading } from '../core/holdout.js';
import { FORMAT, score, type BaselineRecord, type Draft } from '../core/ledger.js';
import { calibrate, wantsBaselineReading } from '../core/noise.js';
import { beginAt } from '../core/progress.js';
import { offerGates } from './aspirational.js';
import { Evaluator } from './evaluator.js';
import { patiently } from './patience.js';
import { errand } from './propose.js';
import type { Run } from './run.js';

const COMMANDS = { a: 'scalar.extract_cmd', b: 'holdout.validation_cmd', c: 'holdout.test_cmd' };

/** Measures the first incumbent, as often as its noise calls for. If that fails, no model is called. */
export async function measureBaseline(run: Run): Promise<void> {
  if (run.progress) return;
  run.display.enter('BOOTSTRAP', 0);
  const evaluator = new Evaluator(run, 0, 0);
  const measured = await evaluator.onOneMachine(() => takeReadings(run, evaluator));
  run.progress = beginAt(await run.step('recordBaseline', measured, 'record the baseline'));
}

/** Has the agent get to know the repository, and write the first notes. */
export async function bootstrap(run: Run): Promise<void> {
  if (run.past.last.iteration > 0 || run.ending()) return;
  const { gates } = await patiently(run, 0, () => {
    run.display.enter('BOOTSTRAP', 0);
    const args = errand(run, 0, 0);
    return run.interruptible(() => run.step('bootstrap', args, 'bootstrap: first notes', args.timeoutMs));
  });
  await offerGates(run, 0, run.opened.goal.scalar ? [] : gates);
}

async function takeReadings(
  run: Run,
  evaluator: Evaluator,
): Promise<{ draft: Draft<BaselineRecord>; note: string }> {
  const { base: commit, goal, scope, state } = run.opened;
  const { scalar, holdout, termination } = goal;
  const readings = { a: [] as number[], b: [] as number[], c: [] as number[] };
  const styles: BaselineRecord['styles'] = {};
  const rewrites = new Set<string>();
  const details = () => ({ commit, label: `baseline-${readings.a.length}`, styles: { ...styles } });

  async function take(split: keyof typeof readings, { value, style, failure, rewrote }: HiddenReading) {
    if (value === null)
      throw new Error(
        await run.step(
          'explainBaseline',
          { what: COMMANDS[split], failure: failure ?? '' },
          'explain the failure',
        ),
      );
    readings[split].push(value);
    if (style) styles[split] = style;
    for (const path of rewrote) rewrites.add(path);
  }

  const first = await evaluator.evaluate(details(), true);
  let { gates } = first;
  for (let reading = first; ; reading = await evaluator.evaluate(details(), true)) {
    await take('a', reading);
    // A gate that fails now and then at the baseline must not cost candidates their place.
    gates = { ...gates, passed: gates.passed.filter((name) => reading.gates.passed.includes(name)) };
    for (const [split, command] of [
      ['b', holdout.validation_cmd],
      ['c', holdout.test_cmd],
    ] as const) {
      if (command && wantsHoldoutReading(goal, readings[split]))
        await take(split, await evaluator.measureHidden(split, details()));
    }
    if (!scalar || !wantsBaselineReading(scalar.noise_floor, readings.a, first.duration_ms)) break;
  }
  await evaluator.keepProducts(details());

  const { noise, value, note } = calibrate(scalar ? scalar.noise_floor : 0, readings.a, first.duration_ms);
  const { name = 'gate_completion', direction = 'max', target = null } = scalar ?? {};
  return {
    note: scalar ? note : '',
    draft: {
      kind: 'baseline',
      iteration: 0,
      format: FORMAT,
      verdict: 'baseline',
      reject_gate: null,
      commit,
      a: score(value),
      b: score(typical(readings.b)),
      c: score(typical(readings.c)),
      gates,
      metric: { name, direction, target, scalar: scalar !== undefined },
      noise,
      holdout: holdoutFloors(goal, readings.b, readings.c),
      scope,
      termination,
      styles,
      rewrites: [...rewrites],
      confined: state.confined,
      machine: evaluator.machine,
      active_ms: run.activeMs,
    },
  };
}
