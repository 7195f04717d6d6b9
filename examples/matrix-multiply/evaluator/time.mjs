// Prints the wall-clock time of one multiplication: the fastest of a few, as the first ones warm up the compiler.
import { multiply } from '../multiply.mjs';
import { checkCell, randomMatrix } from './matrices.mjs';

const N = 256;
const ROUNDS = 4;

const times = Array.from({ length: ROUNDS }, () => {
  // New inputs and a spot check each round, so that neither caching nor skipping work pays.
  const [a, b] = [randomMatrix(N), randomMatrix(N)];
  const start = performance.now();
  const product = multiply(a, b, N);
  const elapsed = performance.now() - start;
  for (let spot = 0; spot < 100; spot++) checkCell(a, b, product, N, Math.floor(Math.random() * N * N));
  return elapsed;
});
console.log(`multiply_ms: ${Math.min(...times).toFixed(3)}`);
