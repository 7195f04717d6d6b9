// The gate: the heuristic gives the same finite scores every time, and they lead to a valid packing.
import assert from 'node:assert/strict';
import { CAPACITY, instance, loadScores, pack, sum } from './packing.mjs';

const scores = loadScores();
assert.ok(JSON.stringify(loadScores()) === JSON.stringify(scores), 'the scores differ from run to run');

const items = instance(123_456_789);
const bins = pack(items, scores);
assert.ok(
  bins.every((bin) => sum(bin) <= CAPACITY),
  'a bin is overfull',
);
assert.deepEqual(bins.flat().sort(), items.toSorted(), 'an item is missing, or packed twice');
console.log(`${items.length} items in ${bins.length} valid bins`);
