import { CancellationScope, condition, isCancellation, log, uuid4, workflowInfo } from '@temporalio/workflow';
import type { Call, Done } from '../activities/index.js';
import type { Continuation, Opened } from '../activities/open.js';
import { capEnding, earnedEnding, type Ending } from '../core/run/ending.js';
import type { Progress } from '../core/ledger/progress.js';
import type { Notice, Steering } from '../core/run/status.js';
import type { Usage } from '../core/run/usage.js';
import { Display } from './display.js';
import { Flights } from './scheduler.js';
import { SharedReadings } from './shared-readings.js';
import { callStep, reasonFor, type Args, type Result, type StepName, type StepOptions } from './steps.js';

const LONG_HISTORY_EVENTS = 4000;
/** A step that took this much longer than its work did was held up by downtime. */
const DOWNTIME_MS = 3000;
const HINTS_LOGGED_AT_ONCE = 100;

/** The state of a run, which the phases share. */
export class Run {
  progress: Progress | null;
  steering: Steering;
  used: Usage;
  /** Working time, without pauses, waits and downtime. */
  activeMs: number;
  stopping: { when: 'soon' | 'now'; reason: string } | null = null;
  /** The ledger turned out to differ from `progress`, which must then be read from it afresh. */
  outOfStep = false;
  readonly display: Display;
  readonly flights = new Flights(this);
  readonly readings = new SharedReadings();
  private readonly work = new CancellationScope();
  private readonly unlogged: string[] = [];
  private unsaved = false;
  private saving = false;

  constructor(
    readonly opened: Opened,
    readonly home: string,
  ) {
    this.progress = opened.progress;
    this.steering = opened.steering;
    this.used = opened.used;
    this.activeMs = Math.max(opened.state.active_ms, opened.progress?.activeMs ?? 0);
    this.display = new Display(this);
    void this.keepSaving();
  }

  /** For the phases after the baseline. */
  get past(): Progress {
    if (!this.progress) throw new Error('The run has no baseline yet.');
    return this.progress;
  }

  /** Does a step at the run's home. */
  async step<N extends StepName>(
    name: N,
    args: Args<N>,
    summary: string,
    limitMs?: number,
  ): Promise<Result<N>> {
    const call = { run: this.opened.id, key: uuid4(), args, view: this.display.view() };
    return (await this.timed(name, call, { summary, limitMs, taskQueue: this.home })).value;
  }

  /** Steps that overlap count once: each sets the clock to its own start plus its own length. */
  async timed<N extends StepName>(
    name: N,
    call: Call<Args<N>>,
    options: StepOptions,
  ): Promise<Done<Result<N>>> {
    const [began, activeAtStart] = [Date.now(), this.activeMs];
    const done = await callStep(name, call, options);
    const elapsed = Date.now() - began;
    this.activeMs = Math.max(
      this.activeMs,
      activeAtStart + (elapsed > done.ms + DOWNTIME_MS ? done.ms : Math.max(elapsed, done.ms)),
    );
    // Results of steps that overlap can come in any order.
    if (
      done.used &&
      (done.used.cost_usd ?? 0) >= (this.used.cost_usd ?? 0) &&
      (done.used.tokens ?? 0) >= (this.used.tokens ?? 0)
    )
      this.used = done.used;
    return done;
  }

  async notify(kind: Notice['kind'], iter: number, text: string): Promise<void> {
    await this.step(
      'notify',
      { kind, iter, text, round: this.steering.resumes },
      `iter ${iter}: notice ${kind}`,
    );
  }

  steer(steering: Steering, hint?: string): void {
    this.steering = steering;
    if (hint !== undefined) this.unlogged.push(hint);
    this.save();
  }

  /** Has the steering and the state saved, without waiting for the next step. */
  save(): void {
    this.unsaved = true;
  }

  saved(): Promise<void> {
    return condition(() => !this.unsaved && !this.saving);
  }

  stop(when: 'soon' | 'now', reason: string): void {
    if (this.stopping?.when !== 'now') this.stopping = { when, reason };
    if (when === 'now') this.work.cancel();
  }

  /** Why the run is over, if it is. */
  ending(): Ending | null {
    const stopped: Ending | null = this.stopping && { signal: 'stopped', reason: this.stopping.reason };
    if (!this.progress) return stopped;
    return earnedEnding(this.progress) ?? stopped ?? this.capReached(this.progress.last.iteration);
  }

  capReached(iterations: number, used = this.used): Ending | null {
    return capEnding(this.steering.caps, iterations, used, this.activeMs);
  }

  needsNewHistory(): boolean {
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    return this.outOfStep || continueAsNewSuggested || historyLength > LONG_HISTORY_EVENTS;
  }

  continuation(): Continuation {
    return { id: this.opened.id, home: this.home, state: this.display.state(), dir: this.opened.dir };
  }

  /** Waits out a pause, or until there is something else to see to. */
  async idle(): Promise<void> {
    this.display.enter('IDLE', this.past.last.iteration, 'paused');
    this.save();
    await condition(
      () =>
        !this.steering.paused ||
        this.steering.approving.length > 0 ||
        this.stopping !== null ||
        this.needsNewHistory(),
    );
  }

  /** Runs the loop, and makes an ending of whatever cuts it short. */
  async toItsEnd(loop: () => Promise<Ending | null>): Promise<Ending | null> {
    const { progress, steering, opened } = this;
    // It had ended, and then died before its review.
    if (progress?.stop && progress.stops > steering.resumes) return progress.stop;
    if (opened.problem) return { signal: 'error', reason: opened.problem };
    try {
      return await this.work.run(loop);
    } catch (error) {
      return (isCancellation(error) ? this.ending() : null) ?? { signal: 'error', reason: reasonFor(error) };
    }
  }

  /** Runs work that a plain `stop` doesn't wait for. It then throws a cancellation. */
  async interruptible<T>(work: () => Promise<T>): Promise<T> {
    const scope = new CancellationScope();
    let over = false;
    condition(() => over || this.stopping !== null).then(
      () => over || scope.cancel(),
      () => undefined,
    );
    if (this.stopping) scope.cancel();
    return scope.run(work).finally(() => (over = true));
  }

  private async keepSaving(): Promise<never> {
    for (;;) {
      await condition(() => this.unsaved);
      const hints = this.unlogged.splice(0).slice(-HINTS_LOGGED_AT_ONCE);
      [this.unsaved, this.saving] = [false, true];
      await this.step('saveSteering', { steering: this.steering, hints }, 'save the status').catch(
        (error: unknown) => {
          log.warn(`The status could not be saved: ${reasonFor(error)}`);
        },
      );
      this.saving = false;
    }
  }
}
