import type { Split } from '../core/ledger/records.js';
import { gain, type Direction } from '../core/metric/direction.js';
import { formatMovement, formatPercent } from '../core/run/wording.js';
import type { Run } from './read-run.js';

/** How a number moved, ready to print. */
export interface Movement {
  from: string;
  to: string;
  /** "17.7% better" */
  share: string;
  tone: 'good' | 'bad' | 'flat';
}

/** From the baseline to the last kept commit. */
export function movementOf({ progress, scored }: Run, split: Split): Movement | null {
  if (!progress?.baseline.metric.scalar) return null;
  const { baseline } = progress;
  const tip = scored.findLast(({ verdict }) => verdict === 'accept') ?? baseline;
  const [from, to] = [baseline[split]?.value, tip[split]?.value];
  if (from === undefined || to === undefined) return null;
  const moved = movement(baseline.metric.direction, from, to);
  return tip.machine === baseline.machine ? moved : { ...moved, share: 'on another machine', tone: 'flat' };
}

export function movement(direction: Direction, from: number, to: number): Movement {
  const gained = gain(direction, from, to);
  const percent = Math.abs((100 * gained) / from);
  const size = Number.isFinite(percent) ? `${formatPercent(percent)} ` : '';
  return {
    ...formatMovement(from, to),
    share: gained === 0 ? 'unchanged' : `${size}${gained > 0 ? 'better' : 'worse'}`,
    tone: toneOf(gained),
  };
}

export const toneOf = (gained: number): Movement['tone'] =>
  gained > 0 ? 'good' : gained < 0 ? 'bad' : 'flat';
