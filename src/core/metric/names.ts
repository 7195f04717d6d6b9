import { distance } from 'fastest-levenshtein';
import type { Direction } from './direction.js';
import { isTime, isTimeOrSize } from './units.js';

const TIME =
  /^(?:time|times|elapsed|duration|latency|runtime|wall|real|took|seconds?|secs?|s|ms|us|µs|ns|millis|milliseconds)$/;
const MEMORY = /^(?:memory|mem|rss|heap|ram)$/;
const HIGHER =
  /^(?:acc|accuracy|f1|auc|precision|recall|reward|coverage|cover|covered|throughput|ops|hz|rps|qps|tps|fps|speedup|passed|bleu)$/;
const LOWER =
  /^(?:loss|errors?|bpb|ppl|perplexity|mse|rmse|mae|size|bytes|kb|mb|allocs|allocations|cost|cycles|instructions|failed|failures|warnings)$/;

/** The words of `val_loss`, `valLoss` or `Requests/sec`, in lower case. */
export const wordsOf = (name: string): string[] =>
  name
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

export const namesRate = (name: string): boolean => /(?:\/|per[_ -]?)(?:s|sec|second)$/i.test(name);

export const namesTime = (name: string): boolean =>
  !namesRate(name) && wordsOf(name).some((word) => TIME.test(word));

export const isTimeWord = (word: string): boolean => TIME.test(word);

export const namesMemory = (name: string): boolean => wordsOf(name).some((word) => MEMORY.test(word));

/** From 0 to 1: how much of a name a label has, as whole words, their beginnings or a slip of the finger. */
export function overlap(label: string, name: string): number {
  const [words, wanted] = [wordsOf(label), wordsOf(name)];
  const [one, other] = [words.join(''), wanted.join('')];
  if (other.length >= 4 && distance(one, other) <= (other.length >= 8 ? 2 : 1)) return 1;
  const begins = (long: string, short: string) =>
    short.length >= 3 ? long.startsWith(short) : long === short;
  const shared = wanted.filter(
    (word) => word.length > 1 && words.some((its) => begins(word, its) || begins(its, word)),
  );
  return shared.length / Math.max(1, wanted.length);
}

export const isNearMiss = (label: string, name: string): boolean => overlap(label, name) > 0;

/** Which way a value in this unit improves, where the unit settles it. */
export function directionOfUnit(unit: string | null): Direction | null {
  const [what = '', per] = unit?.split('/') ?? [];
  if (per !== undefined && isTime(per)) return 'max';
  return isTimeOrSize(what) || what === 'allocs' ? 'min' : null;
}

export function likelyDirection(name: string, unit: string | null): Direction | null {
  const words = wordsOf(name);
  const higher = namesRate(name) || words.some((word) => HIGHER.test(word));
  const lower = namesTime(name) || namesMemory(name) || words.some((word) => LOWER.test(word));
  return directionOfUnit(unit) ?? (higher === lower ? null : higher ? 'max' : 'min');
}
