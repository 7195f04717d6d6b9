import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const CAPACITY = 100;
const ITEMS = 5000;

/** Packs the items in the order they come. Returns the bins, each a list of items. */
export function pack(items, scores) {
  const binsByRoom = Array.from({ length: CAPACITY + 1 }, () => []);
  for (const item of items) {
    let best = CAPACITY;
    for (let room = CAPACITY - 1; room >= item; room--) {
      if (binsByRoom[room].length > 0 && scores[item][room] >= scores[item][best]) best = room;
    }
    const bin = binsByRoom[best].pop() ?? [];
    bin.push(item);
    binsByRoom[best - item].push(bin);
  }
  return binsByRoom.flat();
}

/**
 * The heuristic's scores, as `scores[item][room]`. They are worked out in another process, so the
 * heuristic never sees an instance, counts no bins and can't print the metric.
 */
export function loadScores() {
  const program = fileURLToPath(new URL('tabulate.mjs', import.meta.url));
  const scores = JSON.parse(execFileSync(process.execPath, [program], { encoding: 'utf8' }));
  for (let item = 1; item <= CAPACITY; item++) {
    for (let room = item; room <= CAPACITY; room++) {
      if (!Number.isFinite(scores[item][room]))
        throw new Error(`score(${item}, ${room}) is not a finite number`);
    }
  }
  return scores;
}

/** Whole sizes from a Weibull distribution with scale 45 and shape 3. */
export function instance(seed) {
  let state = seed;
  return Array.from({ length: ITEMS }, () => {
    state = (state * 48_271) % 2_147_483_647;
    const size = 45 * Math.cbrt(-Math.log(state / 2_147_483_647));
    return Math.min(CAPACITY, Math.max(1, Math.round(size)));
  });
}

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
