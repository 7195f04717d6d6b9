import type { Goal } from '../goal/goal.js';
import type { Line, NearMiss } from '../ledger/line.js';
import { isNoisy, type Progress } from '../ledger/progress.js';
import { spoilsReadings } from '../noise/agent-load.js';
import { clamp } from '../noise/estimate.js';

// How much to measure follows from what an idea and an evaluation cost. bench/nights.js tests these rules.

/** How a run searches. */
export interface Rules extends Readonly<Goal['search']> {
  parallel: number;
  /** Whether git can move a change onto another commit, which old ones can't. */
  canMerge: boolean;
  /** The gates whose `retries` is 0. */
  dearGates: string[];
}

export interface Effort {
  /** The evaluations that one idea is worth. */
  evaluations: number;
  evaluationMs: number;
  /**
   * After how many of a candidate's evaluations the next agent starts. Infinity: once it is known whether to build on
   * it. Null: only when it is recorded.
   */
  nextAgentAfter: number | null;
}

/** What the loop itself adds to an evaluation. */
const OVERHEAD_MS = 100;
const QUICK_MS = 5000;
/** Evaluations are cheap where an idea is worth this many. */
const CHEAP_FROM = 16;
const MOST_EVALUATIONS = 120;
/** Starting an agent early risks a conflict, so it is done only where it saves real time. */
const LEAST_IDEA_MS = 2000;
/** An agent that knows the last result chooses better, which is worth a wait of this share of its time. */
const WAIT_SHARE = 0.02;
const CONFLICT_MEMORY = 15;
const MOST_RETRIES = 2;
/** In standard errors: the lead that makes a near miss worth a retry, and that a line needs to be confirmed. */
const RETRY_LEAD = 0.5;
const CONFIRM_LEAD = 3.2;
/** Of an idea's evaluations, those for screening it. The rest is for confirming it. */
const STEP_SHARE = 0.75;
/** Where there is no idle time, each idea puts by this share of an evaluation for confirming the line. */
const PUT_BY = 0.05;

/** `agentMs` is what the candidate at hand took, for a run that has no other to go by. */
export function effortOf(progress: Progress, rules: Rules, agentMs: number | null = null): Effort {
  const { pace, last } = progress;
  const ideaMs = (pace.ideaMs ?? agentMs ?? 0) / rules.parallel;
  const evaluationMs = (pace.evaluationMs ?? 0) + OVERHEAD_MS;
  const least = evaluationMs < QUICK_MS ? CHEAP_FROM : evaluationMs < 12 * QUICK_MS ? 4 : 0;
  const worth = ideaMs / evaluationMs;
  // With more agents than one, another is always at work.
  const needsQuiet =
    rules.parallel === 1 && Math.max(worth, least) >= CHEAP_FROM && spoilsReadings(progress.agentLoad);
  const mayOverlap = rules.overlap && !needsQuiet;
  const evaluations = clamp(worth * (mayOverlap ? 1 : 0.5), least, MOST_EVALUATIONS);

  const overlaps =
    mayOverlap &&
    rules.canMerge &&
    isNoisy(progress) &&
    ideaMs * rules.parallel >= LEAST_IDEA_MS &&
    ideaMs >= evaluationMs / 4;
  const hadConflict = pace.conflictAt !== null && last.iteration - pace.conflictAt < CONFLICT_MEMORY;
  const waited = Math.max(Math.floor((WAIT_SHARE * ideaMs) / evaluationMs), evaluationMs < QUICK_MS ? 1 : 0);
  // An agent that started within a pair would slow one side of it alone.
  const wholePairs = 2 * Math.ceil(waited / 2);
  return {
    evaluations,
    evaluationMs,
    nextAgentAfter: !overlaps ? null : hadConflict ? Infinity : wholePairs,
  };
}

/** The most evaluations for telling whether a candidate is probably a gain. */
export const stepBudget = ({ evaluations }: Effort): number =>
  Math.round(
    evaluations >= CHEAP_FROM ? Math.max(12, STEP_SHARE * evaluations) : Math.max(2, evaluations + 1),
  );

/** For a question that fresh pairs must answer. */
export function pairsOf({ evaluations, evaluationMs }: Effort): { least: number; most: number } {
  return {
    least: evaluationMs < QUICK_MS ? 3 : 2,
    most: Math.round(clamp(evaluations / 2, evaluationMs < QUICK_MS ? 10 : 5, 30)),
  };
}

/** How often a winner is read again where the baseline was steady. */
export const repeatsOf = ({ evaluationMs }: Effort): number => (evaluationMs < 12 * QUICK_MS ? 2 : 1);

/** Whether a line that likely gains `gain` could be confirmed with the evaluations to spare. */
export function isWorthConfirming(
  effort: Effort,
  line: Line,
  { gain, deviation, spent }: { gain: number; deviation: number; spent: number },
): boolean {
  const { least, most } = pairsOf(effort);
  const needed = Math.max(least, 2 * ((CONFIRM_LEAD * deviation) / gain) ** 2);
  const spare = Math.max(0, effort.evaluations - spent) + PUT_BY * line.age;
  return (
    gain > 0 && needed <= most && 2 * needed <= (effort.evaluationMs < QUICK_MS ? Math.max(spare, 12) : spare)
  );
}

/** The near miss to try again in `idleMs` of an agent's thinking, and the evaluations that there is time for. */
export function retryFor(
  progress: Progress,
  rules: Rules,
  idleMs: number,
  underWay: number[],
): { miss: NearMiss; budget: number } | null {
  const effort = effortOf(progress, rules);
  const budget = Math.min(Math.floor(idleMs / effort.evaluationMs), stepBudget(effort));
  const miss = progress.nearMisses.find(
    ({ iteration, gain, error, retries }) =>
      retries < MOST_RETRIES && gain > RETRY_LEAD * error && !underWay.includes(iteration),
  );
  return miss && effort.nextAgentAfter !== null && budget >= Math.max(3, stepBudget(effort) / 3)
    ? { miss, budget }
    : null;
}
