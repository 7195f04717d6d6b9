import fc from 'fast-check';
import { expect, test } from 'vitest';
import { movedCases, regressedCases, slowestCases, typicalCases } from '../../../src/core/metric/cases.js';
import { SEEDED } from '../ledgers.js';

const names = (cases) => cases.map(({ name }) => name);
const readings = (...values) => values.map((a) => ({ a }));

test('the slowest cases are the highest times, or the lowest rates', () => {
  expect(names(slowestCases({ a: 1, b: 3, c: 2 }, 'min', 2))).toEqual(['b', 'c']);
  expect(names(slowestCases({ a: 1, b: 3, c: 2 }, 'max', 2))).toEqual(['a', 'c']);
});

test('the cases that moved come largest first, with a gain as positive', () => {
  expect(movedCases({ a: 10, b: 10, c: 100, d: 0, gone: 1 }, { a: 20, b: 2, c: 101, d: 1 }, 'min')).toEqual([
    { name: 'd', from: 0, to: 1, percent: null },
    { name: 'b', from: 10, to: 2, percent: 80 },
    { name: 'a', from: 10, to: 20, percent: -100 },
  ]);
});

test('a typical reading ignores an outlier', () => {
  expect(typicalCases(readings(1, 90, 2))).toEqual({ a: 2 });
});

test.each([
  [[10, 11, 10], [15, 14, 16], 'min', ['a']],
  [[15, 14, 16], [10, 11, 10], 'max', ['a']],
  [[15, 14, 16], [10, 11, 10], 'min', []],
  [[10, 14, 10], [15, 14, 30], 'min', []],
  [[10], [15], 'min', []],
  [[10], [25], 'min', ['a']],
])('from %j to %j, toward %s, the cases that got much worse are %j', (before, after, direction, worse) => {
  expect(names(regressedCases(readings(...before), readings(...after), direction))).toEqual(worse);
});

test('noise of a tenth either way makes no case much worse', () => {
  const noisy = fc.array(fc.double({ min: 90, max: 110, noNaN: true }), { minLength: 1 });
  fc.assert(
    fc.property(noisy, noisy, fc.constantFrom('min', 'max'), (before, after, direction) => {
      expect(regressedCases(readings(...before), readings(...after), direction)).toEqual([]);
    }),
    SEEDED,
  );
});
