import { expect, test } from 'vitest';
import { holdoutFloors, wantsHoldoutReading } from '../../../src/core/noise/holdout.js';

const goal = (noise_floor, holdout = {}) => ({ scalar: { noise_floor }, holdout });

test("the floor is the holdout's, else the scalar's number, else twice the deviation", () => {
  const floor = (given) => holdoutFloors(given, [1, 2, 3], []).b_floor;
  expect([goal(5, { noise_floor: 0 }), goal(5), goal('auto')].map(floor)).toEqual([0, 5, 2]);
});

test("C's tolerance is its floor unless given, and a split that the goal lacks has neither", () => {
  expect(holdoutFloors(goal(5), [], [1])).toEqual({
    b_floor: null,
    c_floor: 5,
    c_tolerance: 5,
    b_margin: null,
    c_margin: 5,
  });
  expect(holdoutFloors(goal(5, { test_tolerance: 0 }), [], [1]).c_tolerance).toBe(0);
  expect(holdoutFloors(goal(5, { test_tolerance: 1 }), [1], []).c_tolerance).toBeNull();
});

test('a measured floor is noise, and allows no loss', () => {
  expect(holdoutFloors(goal('auto'), [1, 2, 3], [1, 2, 3])).toMatchObject({ b_margin: 0, c_margin: 0 });
});

test('a split is read again only while its floor is in doubt', () => {
  expect([[], [1]].map((readings) => wantsHoldoutReading(goal(5), readings))).toEqual([true, false]);
  expect(
    [
      [1, 1],
      [1, 1, 1],
      [1, 2, 1],
    ].map((readings) => wantsHoldoutReading(goal('auto'), readings)),
  ).toEqual([true, false, true]);
});
