import { CancellationScope, condition, isCancellation } from '@temporalio/workflow';
import { earnedEnding } from '../core/run/ending.js';
import type { Usage } from '../core/run/usage.js';
import { Evaluator } from './evaluator.js';
import type { Run } from './run.js';

/** An iteration under way. */
export interface Flight {
  iteration: number;
  /** Which checkouts it uses. */
  lane: number;
  evaluator: Evaluator;
  stage: 'proposing' | 'measuring' | 'queued' | 'judging' | 'recorded';
  scope: CancellationScope;
}

/** Keeps up to `parallel` iterations in flight, and lets them through the ratchet one at a time, in order. */
export class Flights {
  private flights: Flight[] = [];

  constructor(private readonly run: Run) {}

  /** Launches iterations until the run needs the loop's attention, and returns once all have landed. */
  async fly(iterate: (flight: Flight) => Promise<void>): Promise<void> {
    let next = this.run.past.last.iteration + 1;
    const failures: unknown[] = [];
    const mayLaunch = () => failures.length === 0 && this.mayLaunch(next);
    do {
      while (mayLaunch()) {
        const flight = this.board(next++);
        flight.scope
          .run(() => iterate(flight))
          .catch((error: unknown) => {
            failures.push(error);
            // The ledger has no gaps, so nothing after it can be recorded.
            if (flight.stage !== 'recorded') this.cancelAfter(flight.iteration);
          })
          .finally(() => (this.flights = this.flights.filter((other) => other !== flight)));
      }
      await CancellationScope.nonCancellable(() => condition(() => this.flights.length === 0 || mayLaunch()));
    } while (this.flights.length > 0 || mayLaunch());

    for (const error of failures) if (!isCancellation(error)) throw error;
  }

  async turnOf(flight: Flight): Promise<void> {
    flight.stage = 'queued';
    await condition(() => this.run.past.last.iteration === flight.iteration - 1);
    flight.stage = 'judging';
  }

  cancelAfter(iteration: number): void {
    for (const flight of this.flights) if (flight.iteration > iteration) flight.scope.cancel();
  }

  /** The others that have not been recorded yet. */
  besides(flight: Flight): Flight[] {
    return this.flights.filter((other) => other !== flight && other.stage !== 'recorded');
  }

  /** A share of what is left of the budget, so that agents at work together can't each spend all of it. */
  budgetUsd(): number {
    const { steering, used, opened } = this.run;
    const left = Math.max(0, (steering.caps.max_cost_usd ?? 0) - (used.cost_usd ?? 0));
    const affordable = Math.ceil(left / (this.usualUsage().cost_usd || Number.EPSILON));
    return left / Math.max(1, Math.min(opened.options.parallel, affordable), this.proposing());
  }

  private board(iteration: number): Flight {
    let lane = 0;
    while (this.flights.some((flight) => flight.lane === lane)) lane++;
    const flight: Flight = {
      iteration,
      lane,
      evaluator: new Evaluator(this.run, iteration, lane),
      stage: 'proposing',
      scope: new CancellationScope(),
    };
    this.flights.push(flight);
    return flight;
  }

  private mayLaunch(iteration: number): boolean {
    const { run, flights } = this;
    const { parallel } = run.opened.options;
    // One that only waits for those ahead of it makes room for another.
    const next = run.past.last.iteration + 1;
    const heldUp = flights.filter((flight) => flight.stage === 'queued' && flight.iteration > next).length;
    if (flights.length - heldUp >= parallel || flights.length >= 2 * parallel) return false;
    if (run.stopping ?? (run.steering.paused || run.steering.approving.length > 0 || run.needsNewHistory()))
      return false;
    return !earnedEnding(run.past) && !run.capReached(iteration - 1, this.expectedUsage());
  }

  /** What the run will have used once the agents at work have finished. */
  private expectedUsage(): Usage {
    const [{ used }, usual, agents] = [this.run, this.usualUsage(), this.proposing()];
    const expected = (key: keyof Usage) =>
      used[key] === null ? null : used[key] + agents * (usual[key] ?? 0);
    return { cost_usd: expected('cost_usd'), tokens: expected('tokens') };
  }

  /** The mean of the agent calls so far, the bootstrap among them. */
  private usualUsage(): Usage {
    const { used, past } = this.run;
    const calls =
      1 +
      past.last.iteration +
      this.flights.filter(({ stage }) => stage !== 'proposing' && stage !== 'recorded').length;
    return { cost_usd: used.cost_usd && used.cost_usd / calls, tokens: used.tokens && used.tokens / calls };
  }

  private proposing(): number {
    return this.flights.filter(({ stage }) => stage === 'proposing').length;
  }
}
