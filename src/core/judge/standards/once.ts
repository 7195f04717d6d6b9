import { betterBy, type Direction } from '../../metric/direction.js';
import { allEqual, median } from '../../noise/statistics.js';
import { plainFigure, type Move, type Values } from '../evidence.js';
import { judgeKeep } from './keep.js';

/** Does one reading beat the reference by more than the floor? For a steady metric, or where the goal sets a floor. */
export interface OnceQuestion {
  standard: 'once';
  direction: Direction;
  floor: number;
  /** Earlier readings of the reference, on this machine. */
  known: number[];
  /** How often a winner must read the same again. A steady baseline doesn't make every candidate steady. */
  repeats: number;
}

export function judgeOnce({ direction, floor, known, repeats }: OnceQuestion, values: Values): Move {
  const [first, ...again] = values.candidate;
  const references = [...known, ...values.reference];
  if (first === undefined) return { measure: 'candidate' };
  if (references.length === 0) return { measure: 'reference' };
  if (!allEqual(values.candidate)) {
    const pairs = { least: 4, most: 12 };
    return judgeKeep(
      { standard: 'keep', direction, spread: null, pairs, chance: 0.002 },
      { ...values, candidate: again },
    );
  }
  const from = median(references);
  const isBetter = betterBy(direction, from, first, floor);
  if (isBetter && again.length < repeats) return { measure: 'candidate' };
  return { answer: isBetter ? 'yes' : 'no', figure: plainFigure(direction, from, first) };
}
