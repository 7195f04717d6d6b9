import type { Direction } from '../../metric/direction.js';
import { median } from '../../noise/statistics.js';
import { flakyIn, plainFigure, type Evidence, type Measurement, type Move } from '../evidence.js';

/** Do repeated runs of both commits bear out that the candidate passes one of these gates, and the reference doesn't? */
export interface GatesQuestion {
  standard: 'gates';
  direction: Direction;
  gates: string[];
  repeats: number;
}

export function judgeGates({ direction, gates, repeats }: GatesQuestion, evidence: Evidence): Move {
  const { candidate, reference } = evidence;
  if (gainedGates(gates, evidence).length === 0) return { answer: 'no', figure: null };
  if (reference.length < repeats) return { measure: 'reference' };
  // The candidate goes last, since what comes next is measured in the folder that it leaves.
  if (candidate.length <= repeats) return { measure: 'candidate' };
  const [from, to] = [typical(reference), typical(candidate)];
  return { answer: 'yes', figure: from === null || to === null ? null : plainFigure(direction, from, to) };
}

/** Those that the candidate passed at the first try in every run, and the reference in none. */
export function gainedGates(gates: string[], { candidate, reference }: Evidence): string[] {
  const flaky = flakyIn(candidate);
  const passes = (name: string) => (measurement: Measurement) => measurement.gates.passed.includes(name);
  return gates.filter(
    (name) => candidate.every(passes(name)) && !flaky.includes(name) && !reference.some(passes(name)),
  );
}

function typical(measurements: Measurement[]): number | null {
  const values = measurements.flatMap(({ a }) => a ?? []);
  return values.length > 0 ? median(values) : null;
}
