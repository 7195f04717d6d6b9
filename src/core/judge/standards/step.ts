import { median } from 'simple-statistics';
import { finite, gain, improvedBy, type Direction } from '../../metric/direction.js';
import { centreOf, gainOf, pooledEstimate, reinedIn, type Estimate } from '../../noise/estimate.js';
import { gapsOf, spreadAt, type Gap, type Spread } from '../../noise/spread.js';
import { gainsOf, hasPairs, nextInPair, type Decision, type Move, type Values } from '../evidence.js';

/** Is the candidate probably better, and so worth building on? A wrong yes is caught before the branch. */
export interface StepQuestion {
  standard: 'step';
  direction: Direction;
  /** Earlier readings of the reference on this machine, and for how many candidates they have served. */
  known: number[];
  age: number;
  gaps: Gap[];
  /** The most evaluations to spend. */
  budget: number;
  /** What the same change showed when it was compared with another commit. */
  earlier: { mean: number; error: number } | null;
}

// bench/nights.js shows what a change to any of these does to a night's gain. Leads are in standard errors.
/** With this many evaluations to spend, pairs are affordable, and they are proof against a changing load. */
export const PAIRED_FROM = 12;
const SURE_LEAD = 2.4;
const LAST_LEAD = { paired: 1.5, unpaired: 0.9 };
const BENEFIT_OF_DOUBT = { paired: 1.3, unpaired: 0.6 };
const STALE_AFTER = 8;

export function judgeStep(question: StepQuestion, values: Values): Move {
  const { direction, known, budget, earlier } = question;
  const way = budget >= PAIRED_FROM ? 'paired' : 'unpaired';
  const references = way === 'paired' ? values.reference : [...known, ...values.reference];
  if (values.candidate.length === 0) return { measure: 'candidate' };
  if (references.length === 0) return { measure: 'reference' };
  if (way === 'paired' && !hasPairs(values, 2)) return nextInPair(values);

  const from = finite(median(references));
  const gaps = [...question.gaps, ...gapsOf(values.reference), ...gapsOf(values.candidate)];
  const spread = spreadAt(from, gaps);
  const own =
    way === 'paired'
      ? pooledEstimate(gainsOf(direction, values), spread)
      : unpairedEstimate(direction, { ...values, reference: references }, spread);
  const estimate = earlier ? combined(own, earlier) : own;
  const { mean, error } = estimate;
  const decide = (answer: Decision['answer']): Decision => ({
    answer,
    figure: {
      from,
      to: improvedBy(direction, from, mean),
      gain: gainOf(estimate, Math.min(values.candidate.length, values.reference.length)),
      error: Number.isFinite(error) ? error : null,
    },
  });

  const spent = values.candidate.length + values.reference.length;
  const isStale = way === 'unpaired' && question.age >= STALE_AFTER && values.reference.length === 0;
  if (isStale) return { measure: 'reference' };
  if (mean > SURE_LEAD * error) return decide('yes');
  if (spent >= budget) return decide(mean > LAST_LEAD[way] * error ? 'yes' : mean > 0 ? 'unsettled' : 'no');
  // No use in going on if even a hopeful view of it would fall short once the budget is spent.
  const lastError = error * Math.sqrt(spent / budget);
  if (mean + BENEFIT_OF_DOUBT[way] * error <= LAST_LEAD[way] * lastError)
    return decide(mean > 0 ? 'unsettled' : 'no');
  if (way === 'paired') return nextInPair(values);
  return { measure: references.length < values.candidate.length ? 'reference' : 'candidate' };
}

function unpairedEstimate(direction: Direction, { candidate, reference }: Values, spread: Spread): Estimate {
  const [from = 0, to = 0] = [reference, candidate].map((side) => centreOf(reinedIn(side, spread.deviation)));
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
    error: (own.error * earlier.error) / apart,
  };
}
