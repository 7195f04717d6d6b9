import { oneLine } from '../../text.js';
import type { Direction } from '../direction.js';
import { likelyDirection, namesRate, namesTime, overlap, wordsOf } from '../names.js';
import type { Reading, SourceKeys } from '../source.js';

/** A value in a command's output, and how a goal would read it. */
export interface Offer {
  /** A name for the metric. The keys read the value under this name. */
  name: string;
  /** What the value is, for people. */
  label: string;
  value: number;
  unit: string | null;
  /** Null where nothing suggests one. */
  direction: Direction | null;
  keys: SourceKeys;
}

export interface Ranked {
  offer: Offer;
  rank: number;
}

export const MOST_OFFERS = 12;

/** Nothing, if the reading failed. `printedAs` is the output's own word for the value. */
export function offerOf(
  reading: Reading,
  { name, label, keys }: Pick<Offer, 'name' | 'label' | 'keys'>,
  printedAs: string,
): Offer[] {
  if ('failure' in reading) return [];
  const { unit } = reading.style;
  const direction = likelyDirection(printedAs, unit);
  return [{ name, label: oneLine(label, 100), value: reading.value, unit, direction, keys }];
}

/** From 0 to 3: how surely a label means the metric. With no name, how surely it means any metric. */
export function likeness(label: string, name: string): number {
  if (label === '') return 0;
  if (name === '') return likelyDirection(label, null) ? 1 : 0;
  if (wordsOf(label).join() === wordsOf(name).join()) return 3;
  const shared = overlap(label, name);
  if (shared > 0) return 1 + shared;
  if (namesTime(name) && /^(?:real|elapsed|wall|took|time)/i.test(label)) return 1;
  return /^(?:[rq]ps|throughput)$/i.test(name) && namesRate(label) && /^(?:req|quer|op)/i.test(label) ? 1 : 0;
}
