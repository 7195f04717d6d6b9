import { score } from '../heuristic.mjs';
import { CAPACITY } from './packing.mjs';

const sizes = Array.from({ length: CAPACITY + 1 }, (_, size) => size);
const scores = sizes.map((item) =>
  sizes.map((room) => (item > 0 && room >= item ? score(item, room) : null)),
);
console.log(JSON.stringify(scores));
