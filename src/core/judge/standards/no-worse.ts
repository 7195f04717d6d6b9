import { betterBy, type Direction } from '../../metric/direction.js';
import { boundsOf, pooledEstimate } from '../../noise/estimate.js';
import type { Spread } from '../../noise/spread.js';
import { gainsOf, hasPairs, nextInPair, figureFor, type Move, type Values } from '../evidence.js';

/** Is the candidate worse by `margin` at most? */
export interface NoWorseQuestion {
  standard: 'no_worse';
  direction: Direction;
  margin: number;
  /** A fixed value in the reference's place, which is then never measured. */
  limit?: number;
  spread: Spread | null;
  pairs: { least: number; most: number };
  /**
   * What must be shown. For `harm` the candidate has the benefit of the doubt, as against a guard. For
   * `safety` it has not, as when it is to be kept without a gain.
   */
  show: 'harm' | 'safety';
}

const CHANCE = { ofWrongYes: 0.05, ofWrongNo: 0.005, ofWrongNoAtTheEnd: 0.05 };

export function judgeNoWorse(question: NoWorseQuestion, taken: Values): Move {
  const { direction, margin, limit, spread, pairs, show } = question;
  const values = limit === undefined ? taken : { ...taken, reference: taken.candidate.map(() => limit) };
  const more = () => (limit === undefined ? nextInPair(values) : { measure: 'candidate' as const });
  if (!hasPairs(values, pairs.least)) return more();

  const estimate = pooledEstimate(gainsOf(direction, values), spread);
  const figure = figureFor(direction, values, estimate);
  const looksWorse = betterBy(direction, figure.to, figure.from, margin);
  const isLast = values.candidate.length >= pairs.most;
  if (estimate.error === 0 || pairs.most === 1) return { answer: looksWorse ? 'no' : 'yes', figure };
  if (show === 'harm' ? !looksWorse : boundsOf(estimate, CHANCE.ofWrongYes).low >= -margin)
    return { answer: 'yes', figure };
  if (boundsOf(estimate, isLast ? CHANCE.ofWrongNoAtTheEnd : CHANCE.ofWrongNo).high < -margin)
    return { answer: 'no', figure };
  return isLast ? { answer: 'unsettled', figure } : more();
}
