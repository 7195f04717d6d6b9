import { sum } from 'simple-statistics';
import type { Direction } from '../../metric/direction.js';
import { boundsOf, clamp, mayBeQuietGain, pooledEstimate } from '../../noise/estimate.js';
import type { Spread } from '../../noise/spread.js';
import { criticalT } from '../../noise/student.js';
import { gainsOf, hasPairs, nextInPair, figureFor, type Move, type Values } from '../evidence.js';

/** Is the candidate surely better? Only fresh pairs count, since earlier readings are why it was singled out. */
export interface KeepQuestion {
  standard: 'keep';
  direction: Direction;
  /** Of one reading, as the night has seen it. Null: only these pairs can tell. */
  spread: Spread | null;
  pairs: { least: number; most: number };
  /** The probability of a false yes, at each look. */
  chance: number;
}

/** In deviations of a pair. With this limit, one stall or step in the load can't prove a gain. */
const MOST_PULL = 2.2;
/** A coarse timer can repeat itself this often by chance. */
const PAIRS_WITHOUT_SPREAD = 5;

export function judgeKeep({ direction, spread, pairs, chance }: KeepQuestion, values: Values): Move {
  if (!hasPairs(values, pairs.least)) return nextInPair(values);
  const gains = gainsOf(direction, values);
  const estimate = pooledEstimate(gains, spread);
  const figure = figureFor(direction, values, estimate);
  const { mean, error, freedom } = estimate;
  if (error === 0) {
    if (mean > 0 && gains.length < Math.min(PAIRS_WITHOUT_SPREAD, pairs.most)) return nextInPair(values);
    return { answer: mean > 0 ? 'yes' : 'no', figure };
  }

  const deviation = error * Math.sqrt(gains.length);
  const pull = sum(gains.map((gain) => clamp(gain / deviation, -MOST_PULL, MOST_PULL)));
  if (pull / Math.sqrt(gains.length) >= criticalT(chance, freedom) && mean > 0)
    return { answer: 'yes', figure };

  const provable =
    (criticalT(chance, freedom + pairs.most - gains.length) * deviation) / Math.sqrt(pairs.most);
  const isHopeless = boundsOf(estimate, 0.1).high < provable && !mayBeQuietGain(gains, spread);
  if (gains.length < pairs.most && !isHopeless) return nextInPair(values);
  return { answer: mean <= 0 ? 'no' : 'unsettled', figure };
}
