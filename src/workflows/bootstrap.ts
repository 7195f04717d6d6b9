import { takeBaseline } from '../core/judge/baseline.js';
import { FORMAT, type BaselineRecord, type Draft } from '../core/ledger/records.js';
import { beginAt } from '../core/ledger/progress.js';
import { offerGates } from './aspirational.js';
import { Evaluator } from './evaluator.js';
import { askAgent } from './ask-agent.js';
import { agentRequest } from './propose.js';
import type { Run } from './run.js';

/** Measures the first incumbent, as often as its noise calls for. If that fails, no model is called. */
export async function measureBaseline(run: Run): Promise<void> {
  if (run.progress) return;
  run.display.enter('BOOTSTRAP', 0);
  const evaluator = new Evaluator(run, 0, 0);
  const measured = await evaluator.onOneMachine(() => takeReadings(run, evaluator));
  run.progress = beginAt(await run.step('recordBaseline', measured, 'iter 0: the first incumbent'));
}

/** Has the agent get to know the repository, and write the first notes. */
export async function bootstrap(run: Run): Promise<void> {
  if (run.past.last.iteration > 0 || run.ending()) return;
  const { gates } = await askAgent(run, 0, () => {
    run.display.enter('BOOTSTRAP', 0);
    const args = agentRequest(run, 0, 0);
    return run.interruptible(() => run.step('bootstrap', args, 'iter 0: first notes', args.timeoutMs));
  });
  await offerGates(run, 0, run.opened.goal.scalar ? [] : gates);
}

async function takeReadings(
  run: Run,
  evaluator: Evaluator,
): Promise<{ draft: Draft<BaselineRecord>; note: string }> {
  const { base: commit, goal, scope, state } = run.opened;
  const { baseline, note } = await takeBaseline(goal, {
    evaluate: (round) => evaluator.evaluate({ commit, ...round }, true),
    measureHidden: (split, round) => evaluator.measureHidden(split, { commit, ...round }),
    keepProducts: (round) => evaluator.keepProducts({ commit, ...round }),
    explain: (failure) => run.step('explainBaseline', failure, 'explain the failure'),
  });
  return {
    note,
    draft: {
      kind: 'baseline',
      iteration: 0,
      format: FORMAT,
      verdict: 'baseline',
      reject_gate: null,
      commit,
      ...baseline,
      scope,
      termination: goal.termination,
      confined: state.confined,
      machine: evaluator.machine,
      active_ms: run.activeMs,
    },
  };
}
