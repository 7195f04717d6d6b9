// Prints how many more bins the heuristic uses than the lower bound, in percent.
// The argument is a JSON file with one seed for each instance.
import { readFileSync } from 'node:fs';
import { CAPACITY, instance, loadScores, pack, sum } from './packing.mjs';

const seedsFile = process.argv[2] ?? new URL('seeds.json', import.meta.url);
const instances = JSON.parse(readFileSync(seedsFile, 'utf8')).map(instance);
const scores = loadScores();
const used = sum(instances.map((items) => pack(items, scores).length));
const bound = sum(instances.map((items) => Math.ceil(sum(items) / CAPACITY)));

console.log(`${used} bins, lower bound ${bound}`);
console.log(`excess_percent: ${((100 * (used - bound)) / bound).toFixed(3)}`);
