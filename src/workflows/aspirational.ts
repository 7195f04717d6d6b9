import type { Gate } from '../core/goal/goal.js';
import { advance } from '../core/ledger/progress.js';
import { admitGates } from '../core/run/steering.js';
import { oneLine } from '../core/text.js';
import { Evaluator } from './evaluator.js';
import type { Run } from './run.js';

/** Adds the agent's new gates to those that wait for the user, and tells the user their commands. */
export async function offerGates(run: Run, iteration: number, proposed: Gate[]): Promise<void> {
  const { goal, id } = run.opened;
  const admitted = admitGates(
    run.steering,
    [...goal.gates, ...run.past.approved],
    proposed,
    goal.termination.max_pending_aspirational,
  );
  if (admitted.length === 0) return;
  run.steer({ ...run.steering, pending: [...run.steering.pending, ...admitted] });
  const list = admitted.map(({ name, cmd }) => `- ${oneLine(name)}: ${oneLine(cmd, 500)}`).join('\n');
  const text = `the agent proposes these gates:\n${list}\nAnswer with \`autoloop approve ${id} <name>\` or \`autoloop reject ${id} <name>\`.`;
  await run.notify(iteration === 0 ? 'bootstrap_aspirational' : 'aspirational_proposed', iteration, text);
}

/** Runs each approved gate on the incumbent, and locks it. No iteration is in flight meanwhile. */
export async function lockApprovedGates(run: Run): Promise<void> {
  for (let gate; !run.stopping && (gate = run.steering.approving[0]);) {
    const { incumbent, last, approved } = run.past;
    const { iteration } = last;
    run.display.enter('EXECUTE', iteration);
    const evaluator = new Evaluator(run, iteration, 0);
    const details = {
      commit: incumbent.commit,
      label: 'approval',
      approved: [...approved, gate],
      gatesOnly: true,
      rewrites: null,
    };
    const { gates, rewrote } = await evaluator.onOneMachine(() => evaluator.evaluate(details));
    const record = await run.step(
      'recordGate',
      { kind: 'gate_approved', iteration, gate, gates, rewrites: rewrote },
      `lock the gate ${gate.name}`,
    );
    run.progress = advance(run.past, record);
    run.steer({ ...run.steering, approving: run.steering.approving.slice(1) });
  }
}
