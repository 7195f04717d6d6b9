import { gain, type Direction } from '../../metric/direction.js';
import { mayBeQuietGain, pooledEstimate, reinedIn, type Estimate } from '../../noise/estimate.js';
import { gapsOf, spreadAt, type Gap, type Spread } from '../../noise/spread.js';
import { mean, median } from '../../noise/statistics.js';
import {
  figureFor,
  gainsOf,
  hasPairs,
  nextInPair,
  type Decision,
  type Move,
  type Values,
} from '../evidence.js';

/** Is the candidate probably better, and so worth building on? A wrong yes is caught before the branch. */
export interface StepQuestion {
  standard: 'step';
  direction: Direction;
  /** Earlier readings of the reference on this machine, and for how many candidates they have served. */
  known: number[];
  age: number;
  gaps: Gap[];
  /** By how much a candidate has lately moved the metric, on average. */
  effect?: number;
  /** The most evaluations to spend. */
  budget: number;
  /** What the same change showed when it was compared with another commit. */
  earlier: { mean: number; error: number } | null;
}

// `npm run bench -- noise` shows what a change to any of these does to a night's gain.
/** With this many evaluations to spend, pairs are affordable, and they are proof against a changing load. */
export const PAIRED_FROM = 12;
/** With this many, the reference is read for each candidate. With fewer, for one candidate in `STALE_AFTER`. */
const REREAD_FROM = 4;
const STALE_AFTER = 8;
/** In deviations: readings that lie this far apart are no mere noise, but a stall or a change of load. */
const FAR_APART = 3.5;

/** By how many standard errors a step must lead once its budget is spent. */
const LEAD = {
  withTwoEvaluations: 0.75,
  perDoubling: 0.33,
  /** More, for a decision before then, since each look is another chance for luck. */
  early: 1,
  /** More, where ideas move the metric by over `LARGE_EFFECT` deviations: a slight lead is then mostly luck. */
  amongLargeEffects: 0.7,
};
const LARGE_EFFECT = 2;
/** In standard errors: the benefit of the doubt that keeps a candidate in the running. */
const DOUBT_PER_DOUBLING = 0.3;

export function judgeStep(question: StepQuestion, values: Values): Move {
  const { direction, known, budget, earlier } = question;
  const { candidate, reference } = values;
  const isPaired = budget >= PAIRED_FROM;
  if (candidate.length === 0) return { measure: 'candidate' };
  if (isPaired && !hasPairs(values, 2)) return nextInPair(values);
  const isStale = budget >= REREAD_FROM || question.age >= STALE_AFTER || known.length === 0;
  if (isStale && reference.length === 0) return { measure: 'reference' };

  const level = median(reference.length > 0 ? reference : known);
  const spread = spreadAt(level, [...question.gaps, ...gapsOf(reference), ...gapsOf(candidate)]);
  const hasLoadChanged = known.length > 0 && Math.abs(level - median(known)) > FAR_APART * spread.deviation;
  // It takes three readings to tell that from a stall.
  if (!isPaired && hasLoadChanged && reference.length < 3) return { measure: 'reference' };
  if (budget >= REREAD_FROM && mayHoldStall(values, spread))
    return isPaired ? nextInPair(values) : { measure: 'candidate' };

  const used = isPaired || hasLoadChanged ? values : { candidate, reference: [...known, ...reference] };
  const own = isPaired
    ? pooledEstimate(gainsOf(direction, used), spread)
    : unpairedEstimate(direction, used, spread);
  const estimate = earlier ? combined(own, earlier) : own;
  const answer = answerFor(question, estimate, spread, candidate.length + reference.length);
  const isTooSoon = isPaired && answer !== 'yes' && mayBeQuietGain(gainsOf(direction, used), spread);
  if (answer && !isTooSoon)
    return {
      answer,
      figure: figureFor(direction, used, estimate, Math.min(candidate.length, reference.length)),
    };
  if (isPaired) return nextInPair(values);
  return { measure: used.reference.length < candidate.length ? 'reference' : 'candidate' };
}

/** The more evaluations there are to spend, the surer a step must be, and the longer a doubtful one is given. */
function answerFor(
  { budget, effect = 0 }: StepQuestion,
  { mean, error }: Estimate,
  { deviation }: Spread,
  spent: number,
): Decision['answer'] | null {
  const doublings = Math.log2(budget / 2);
  const lead =
    LEAD.withTwoEvaluations +
    LEAD.perDoubling * doublings +
    (effect > LARGE_EFFECT * deviation ? LEAD.amongLargeEffects : 0);
  const isLast = spent >= budget;
  if (mean > (isLast ? lead : lead + LEAD.early) * error) return 'yes';
  // No use in going on if even a hopeful view of it would fall short once the budget is spent.
  const hoped = mean + DOUBT_PER_DOUBLING * doublings * error;
  if (!isLast && hoped > lead * error * Math.sqrt(spent / budget)) return null;
  return mean > 0 ? 'unsettled' : 'no';
}

/** One reading may be a stall, and so may either of two that lie far apart. */
function mayHoldStall({ candidate, reference }: Values, { deviation }: Spread): boolean {
  const areApart = (side: number[]) =>
    side.length === 2 && gapsOf(side).some(({ size }) => size > FAR_APART * Math.SQRT2 * deviation);
  return candidate.length === 1 || (candidate.length === 2 && [candidate, reference].some(areApart));
}

function unpairedEstimate(direction: Direction, { candidate, reference }: Values, spread: Spread): Estimate {
  const [from = 0, to = 0] = [reference, candidate].map((side) => mean(reinedIn(side, spread.deviation)));
  const error = spread.deviation * Math.sqrt(1 / candidate.length + 1 / reference.length);
  return { mean: gain(direction, from, to), error, freedom: spread.freedom };
}

/** Each is weighed by its precision. Where they disagree, the change does something else here, and only the new counts. */
function combined(own: Estimate, earlier: { mean: number; error: number }): Estimate {
  const apart = Math.hypot(own.error, earlier.error);
  if (!(Math.abs(own.mean - earlier.mean) < 3 * apart) || !Number.isFinite(apart)) return own;
  const weight = (earlier.error / apart) ** 2;
  return {
    ...own,
    mean: weight * own.mean + (1 - weight) * earlier.mean,
    error: own.error * (earlier.error / apart),
  };
}
