import { count, listOf, oneLine } from '../text.js';
import { namesTime, wordsOf } from './names.js';
import type { Place } from './output.js';

const PROGRESS = /(?<![a-z])(?:epoch|step|iter|iteration|batch|episode)\W{0,4}\d|\/step\b|\d%\||\dit\/s/i;
const TRAINED = /^(?:loss|bpb|ppl|perplexity|reward)$/;
/** Any number but a whole one after a word, which tells "fold 1" from "fold 2". */
const VARYING = /(?<!\p{L}[ =:#"']{0,3}\d*)\d+|\d+(?:[.:/-]\d+)+/gu;

const valueOf = ({ text }: Place) => /^\S*?(?=[,;]?(?:[\s"'}\]]|$))/.exec(text)?.[0] ?? text;

/** Whether it matters which of the places is read. */
export const differ = (places: Place[]): boolean => new Set(places.map(valueOf)).size > 1;

/** Whether the places are one value as training went on, so that the last is its result. */
export function isTrainingLog(places: Place[], name: string): boolean {
  const isSame =
    new Set(places.map(({ before }) => before.replace(VARYING, '#').replace(/\s+/g, ''))).size === 1;
  return showsProgress(places, name) || (isSame && wordsOf(name).some((word) => TRAINED.test(word)));
}

/** Whether all places but the last are on lines that count steps, and of one series: not "train loss" and "val loss". */
export function showsProgress(places: Place[], name: string): boolean {
  const counts = ({ above, before, text }: Place) => PROGRESS.test(before + text) || PROGRESS.test(above);
  const qualifier = ({ before }: Place) => /(\p{L}{3,}) \S+\s*$/u.exec(before.slice(-60))?.[1];
  const earlier = places.slice(0, -1);
  const series = new Set(places.filter(({ before, text }) => PROGRESS.test(before + text)).map(qualifier));
  return !namesTime(name) && earlier.every(counts) && series.size <= 1;
}

/** "3 values (1, 2, 3)" */
export const valuesIn = (places: Place[]): string =>
  `${count(places.length, 'value')} (${listOf(places.map((place) => oneLine(valueOf(place), 20)))})`;
