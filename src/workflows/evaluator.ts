import {
  ActivityFailure,
  ApplicationFailure,
  isCancellation,
  TimeoutFailure,
  uuid4,
} from '@temporalio/workflow';
import type { HiddenReading } from '../evaluation/after-evaluation.js';
import type { EvaluationRequest } from '../evaluation/evaluate.js';
import { listOf } from '../core/text.js';
import type { Run } from './run.js';
import type { Args, Result } from './steps.js';

type EvaluationStep = 'evaluate' | 'measureHidden' | 'keepProducts';
type Details = Pick<EvaluationRequest, 'commit' | 'label'> & Partial<EvaluationRequest>;

class MachineLost extends Error {}

/** Runs an iteration's evaluations: at the run's home, or on whichever evaluation worker takes the first of them. */
export class Evaluator {
  /** The queue of that worker. Null at home. */
  machine: string | null = null;
  private readonly pushed = new Set<string>();

  constructor(
    private readonly run: Run,
    private readonly iteration: number,
    private readonly lane: number,
  ) {}

  /** Readings from two machines can't be compared, so if the machine is lost, `work` starts over on another. */
  async onOneMachine<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof MachineLost)) throw error;
        this.machine = null;
      }
    }
  }

  /** `reported` makes it the iteration's `eval.json`. */
  async evaluate(details: Details, reported = false): Promise<Result<'evaluate'>> {
    const request = this.request(details);
    const { gates, scalar } = this.run.opened.goal;
    const parts = [...gates, ...request.approved].map(({ name }) => `gate ${name}`);
    if (scalar && !request.gatesOnly) parts.push(`metric ${scalar.name}`);
    const evaluation = await this.call(
      'evaluate',
      { ...request, reported },
      `${listOf(parts, 3)}${details.label === 'candidate' ? '' : ` (${details.label})`}`,
    );
    if (evaluation.report)
      await this.run.step('saveEvalReport', evaluation.report, `iter ${this.iteration}: save the evaluation`);
    return evaluation;
  }

  measureHidden(split: 'b' | 'c', details: Details): Promise<HiddenReading> {
    return this.call('measureHidden', { ...this.request(details), split }, `split ${split.toUpperCase()}`);
  }

  async keepProducts(details: Details): Promise<void> {
    if (this.run.opened.goal.checkout.keep.length === 0) return;
    const warning = await this.call('keepProducts', this.request(details), 'save checkout.keep');
    if (warning) await this.run.step('warn', warning, 'a product is missing');
  }

  private request(details: Details): EvaluationRequest {
    const { progress } = this.run;
    return {
      iteration: this.iteration,
      lane: this.lane,
      approved: progress?.approved ?? [],
      mustPass: [],
      styles: progress?.baseline.styles ?? {},
      rewrites: progress?.rewrites ?? null,
      ...details,
    };
  }

  private async call<N extends EvaluationStep>(name: N, args: Args<N>, what: string): Promise<Result<N>> {
    const { run } = this;
    const { id, goal, remote, options } = run.opened;
    const summary = `iter ${this.iteration}: ${what}`;
    const seconds = [...goal.gates, ...args.approved].reduce(
      (sum, gate) => sum + gate.timeout_sec,
      2 * (goal.scalar?.extract_timeout_sec ?? 0),
    );
    const limitMs = seconds * 1000;
    if (!remote) return run.step(name, args, summary, limitMs);

    if (!this.pushed.has(args.commit))
      await run.step('pushCommit', args.commit, `iter ${this.iteration}: push to the remote`);
    this.pushed.add(args.commit);
    const call = { run: id, key: uuid4(), args, remote };
    for (;;) {
      // A retry on the shared queue could land on another worker while the first is alive and well.
      const routing = this.machine
        ? { taskQueue: this.machine, scheduleToStartTimeout: '8s' as const }
        : { taskQueue: options.eval_task_queue, retry: { maximumAttempts: 1 } };
      try {
        const { value, worker } = await run.timed(name, call, { summary, limitMs, ...routing });
        this.machine = worker;
        return value;
      } catch (error) {
        const cause = error instanceof ActivityFailure ? error.cause : null;
        if (!cause || isCancellation(error) || (cause instanceof ApplicationFailure && cause.nonRetryable))
          throw error;
        const lastSeen: unknown = cause instanceof TimeoutFailure ? cause.lastHeartbeatDetails : null;
        if (this.machine !== null || typeof lastSeen !== 'string') throw new MachineLost();
        this.machine = lastSeen;
      }
    }
  }
}
