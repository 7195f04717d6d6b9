export function randomMatrix(n) {
  return new Float64Array(n * n).map(() => 2 * Math.random() - 1);
}

/** Throws unless the cell at `index` of `c` is that of the product of `a` and `b`. */
export function checkCell(a, b, c, n, index) {
  const row = Math.floor(index / n);
  const column = index % n;
  let expected = 0;
  for (let k = 0; k < n; k++) expected += a[row * n + k] * b[k * n + column];
  // Adding in another order rounds differently. The test is negated so that NaN fails it.
  if (!(Math.abs(c[index] - expected) < 1e-9)) {
    throw new Error(`For n = ${n}, row ${row}, column ${column}: expected ${expected}, got ${c[index]}`);
  }
}
