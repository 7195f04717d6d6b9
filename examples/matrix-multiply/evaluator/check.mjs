// The gate: every cell of the product is right, and the inputs are left alone.
import assert from 'node:assert/strict';
import { multiply } from '../multiply.mjs';
import { checkCell, randomMatrix } from './matrices.mjs';

for (const n of [4, 12, 64, 132]) {
  const inputs = [randomMatrix(n), randomMatrix(n)];
  const copies = inputs.map((matrix) => matrix.slice());
  const product = multiply(...copies, n);
  assert.deepEqual(copies, inputs, 'multiply changed its inputs');
  assert.equal(product.length, n * n, 'the product has the wrong size');
  for (let index = 0; index < n * n; index++) checkCell(...inputs, product, n, index);
}
console.log('All products are right.');
