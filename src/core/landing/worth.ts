import { median } from 'simple-statistics';
import { compare, type Comparison } from '../judge/compare.js';
import { gain } from '../metric/direction.js';
import { allEqual } from '../noise/calibration.js';
import { gapsOf, spreadAt, type Spread } from '../noise/spread.js';
import type { Change } from './change.js';
import type { Landing } from './landing.js';
import { guardsOn } from './select.js';

/** How the metric reads today, with all the changes that work on the target. */
export interface Scale {
  /** Null where it is steady. */
  spread: Spread | null;
  /** The most that all the changes which are taken out may cost together. */
  margin: number;
}

/** Is `without` as good as `whole`, but for `margin`? */
export interface Query {
  /** Comparisons of the same name share their readings of a commit. */
  name: string;
  without: string;
  whole: string;
  margin: number;
  pairs: { least: number; most: number };
}

const READINGS = { steady: 2, noisy: 4 };
/** Of the whole gain. Where the noise is slight, a loss below this is not worth many pairs to rule out. */
const SLIGHT_SHARE = 0.02;
const PAIRS_FOR_A_LIMIT = { least: 3, most: 8 };
export const ONE_PAIR = { least: 1, most: 1 };

export async function scaleOf(landing: Landing, whole: string): Promise<Scale> {
  const { noise, claim } = landing.terms;
  const values: number[] = [];
  const isNoisy = () => noise.isNoisy || !allEqual(values);
  for (let index = 0; index < READINGS[isNoisy() ? 'noisy' : 'steady']; index++) {
    const { a } = await landing.read(whole, index);
    if (a !== null) values.push(a);
  }
  if (!isNoisy()) return { spread: null, margin: 0 };
  const level = median(values);
  const spread = spreadAt(level, [...noise.gaps, ...gapsOf(values)]);
  const total = gain(claim.direction, landing.start.a ?? level, level);
  return { spread, margin: Math.max(spread.deviation, SLIGHT_SHARE * total) };
}

/** A change is not called pointless while it may still give half of what it gave in the night. */
export function marginFor({ margin }: Scale, changes: Change[]): number {
  const gained = changes.reduce((sum, change) => sum + change.gain, 0);
  return gained > 0 ? Math.min(margin, gained / 2) : margin / 2;
}

/** Asks it of the gates and the metric. The doubt is against `without`. */
export async function isAsGood(landing: Landing, { spread }: Scale, query: Query): Promise<Comparison> {
  const { name, without, whole, margin, pairs } = query;
  return compare(
    landing.measure,
    { name, candidate: without, reference: whole },
    {
      standard: 'no_worse',
      direction: landing.terms.claim.direction,
      mustPass: (await landing.read(whole)).gates.passed,
      show: 'safety',
      margin,
      spread,
      pairs,
    },
  );
}

/** Whether a guard or split B is shown to be worse in `without`. Split C steers nothing. */
export async function harmsLimits(
  landing: Landing,
  { spread }: Scale,
  { without, whole }: Pick<Query, 'without' | 'whole'>,
): Promise<boolean> {
  const { direction, margins } = landing.terms.claim;
  const guards = guardsOn(landing).map(({ name, direction, readings }) => ({
    series: { guard: name },
    direction,
    isSteady: readings.length > 1 && allEqual(readings),
  }));
  const splits: 'b'[] = margins.b === null ? [] : ['b'];
  const limits = [...guards, ...splits.map((series) => ({ series, direction, isSteady: spread === null }))];
  for (const { isSteady, ...limit } of limits) {
    const { answer } = await compare(
      landing.measure,
      { name: 'limits', candidate: without, reference: whole, splits },
      {
        standard: 'no_worse',
        ...limit,
        show: 'harm',
        margin: 0,
        spread: null,
        pairs: isSteady ? ONE_PAIR : PAIRS_FOR_A_LIMIT,
      },
    );
    if (answer === 'no') return true;
  }
  return false;
}
