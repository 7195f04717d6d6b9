import { isCancellation } from '@temporalio/workflow';
import type { AgentRequest, Proposal } from '../activities/proposer.js';
import { INTERRUPTED } from '../core/ledger/progress.js';
import { offerGates } from './aspirational.js';
import type { Flight } from './scheduler.js';
import { askAgent } from './ask-agent.js';
import type { Run } from './run.js';

/** A fresh agent tests one hypothesis, in a checkout of the incumbent. */
export async function propose(run: Run, flight: Flight): Promise<Proposal> {
  const { iteration, lane } = flight;
  const proposal = await askAgent(run, iteration, () => {
    run.display.enter('PROPOSE', iteration);
    const others = run.flights.besides(flight).map((other) => other.iteration);
    const args = { ...agentRequest(run, iteration, lane), hints: run.steering.hints, others };
    return run.interruptible(() =>
      run.step('propose', args, `iter ${iteration}: test one hypothesis`, args.timeoutMs),
    );
  }).catch((error: unknown) => {
    // After a `stop`, the candidates behind this one are still judged, and the ledger can't have a gap.
    const awaited = run.flights
      .besides(flight)
      .some((other) => other.iteration > iteration && other.stage !== 'proposing');
    if (
      !isCancellation(error) ||
      run.stopping?.when !== 'soon' ||
      flight.scope.consideredCancelled ||
      !awaited
    )
      throw error;
    return interrupted(run);
  });
  flight.stage = 'measuring';
  await offerGates(run, iteration, proposal.gates);
  return proposal;
}

export const agentRequest = (run: Run, iteration: number, lane: number): AgentRequest => ({
  iteration,
  lane,
  parent: run.past.incumbent.commit,
  pending: run.steering.pending,
  budgetUsd: run.flights.budgetUsd(),
  timeoutMs: run.opened.options.per_iter_timeout_ms,
});

const interrupted = (run: Run): Proposal => ({
  parent: run.past.incumbent.commit,
  commit: null,
  diff_hash: null,
  hypothesis: '(interrupted)',
  claims_done: false,
  gates: [],
  rejection: { gate: 'agent_error', reason: INTERRUPTED },
});
