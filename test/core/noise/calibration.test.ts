import { expect, test } from 'vitest';
import { calibrate, measuredFloor, wantsBaselineReading } from '../../../src/core/noise/calibration.js';

const SECOND = 1000;
const MINUTE = 60 * SECOND;

function readingsTaken(setting, firstMs) {
  const readings = [7];
  while (wantsBaselineReading(setting, readings, firstMs)) readings.push(7);
  return readings.length;
}

test.each([
  [0.5, SECOND, 1],
  [0, SECOND, 1],
  ['auto', SECOND, 10],
  ['auto', MINUTE, 5],
  ['auto', 60 * MINUTE, 3],
  [undefined, SECOND, 10],
  [undefined, 2 * MINUTE - 1, 5],
  [undefined, 2 * MINUTE, 3],
  [undefined, 15 * MINUTE - 1, 3],
  [undefined, 15 * MINUTE, 1],
])('with noise_floor %s, a baseline of %i ms is read %i times', (setting, firstMs, count) => {
  expect(readingsTaken(setting, firstMs)).toBe(count);
});

test('a number in the goal is the floor', () => {
  const { noise, value, note } = calibrate(0.25, [3], SECOND);
  expect(noise).toEqual({ mode: 'floor', floor: 0.25, readings: [3] });
  expect(value).toBe(3);
  expect(note).toContain('0.25');
});

test.each([
  ['auto', SECOND],
  [undefined, SECOND],
  [undefined, 5 * MINUTE],
])('readings that agree make the metric deterministic (%s, %i ms)', (setting, firstMs) => {
  const { noise, value, note } = calibrate(setting, [0.1, 0.1, 0.1], firstMs);
  expect(noise).toMatchObject({ mode: 'deterministic', floor: 0 });
  expect(value).toBe(0.1);
  expect(note).toContain('deterministic');
});

test('one stray tick of a coarse timer makes the metric noisy', () => {
  expect(calibrate('auto', [2, 2, 2, 2, 2, 2, 2, 2, 2, 3], SECOND).noise.mode).toBe('sampled');
});

test('"auto" samples however slow the baseline is', () => {
  expect(calibrate('auto', [9, 10, 11], 60 * MINUTE).noise).toMatchObject({ mode: 'sampled', floor: 2 });
});

test('with no setting, the duration of the baseline chooses the rule and the note says so', () => {
  const quick = calibrate(undefined, [9, 10, 11], MINUTE);
  expect(quick.noise.mode).toBe('sampled');

  const slow = calibrate(undefined, [9, 10, 11], 5 * MINUTE);
  expect(slow.noise).toMatchObject({ mode: 'sampled', floor: 2 });
  expect(slow.note).toContain('confirmed on fresh runs');

  const verySlow = calibrate(undefined, [10], 20 * MINUTE);
  expect(verySlow.noise).toMatchObject({ mode: 'floor', floor: 0 });
  expect(verySlow.note).toMatch(/^Warning: .*noise_floor/);
});

test('a cold first run does not set the value of the baseline', () => {
  expect(calibrate('auto', [90, 10, 11, 9, 10], MINUTE).value).toBe(10);
});

test('a measured floor is twice the sample deviation, and exactly 0 without spread', () => {
  expect(measuredFloor([-3, 0, 3])).toBe(6);
  expect(measuredFloor([5])).toBe(0);
  expect(measuredFloor([0.1, 0.1, 0.1])).toBe(0);
});

test('one stall sets no floor, but what happens often is noise', () => {
  expect(measuredFloor([100, 101, 99, 100, 200, 101, 99, 100, 101, 99])).toBeLessThan(2);
  expect(measuredFloor([100, 101, 200])).toBeLessThan(2);
  expect(measuredFloor([100, 101, 200, 100, 200, 101, 99, 200, 101, 99])).toBeGreaterThan(50);
});

test("the loop's own stopwatch never counts as deterministic", () => {
  expect(calibrate('auto', [1, 1, 1], SECOND, { isTimed: true }).noise.mode).toBe('sampled');
});

test('values near the largest double do not overflow', () => {
  expect(calibrate('auto', [1.7e308, 1.7e308], SECOND).value).toBe(1.7e308);
  expect(measuredFloor([-3e200, 0, 3e200]) / 6e200).toBeCloseTo(1);
});
