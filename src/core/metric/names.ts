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
