import { describe, expect, test } from 'vitest';
import { betterBy } from '../../../src/core/metric/direction.js';
import { beginAt } from '../../../src/core/ledger/progress.js';
import {
  describeGain,
  judgeHidden,
  judgeMeasurement,
  noImprovement,
} from '../../../src/core/judge/ratchet.js';
import { baseline, gates } from '../ledgers.js';

test('the first rule that a measurement breaks names the rejection', () => {
  const { incumbent } = beginAt(baseline({ gates: gates(3, 'a') }));
  const judge = (given) =>
    judgeMeasurement(incumbent, { gates: gates(3, 'a'), value: 0, failure: null, rewrote: [], ...given })
      ?.gate;
  expect(judge({ rewrote: ['eval.sh'], gates: gates(3), value: null })).toBe('scope');
  expect(judge({ gates: gates(3), value: null })).toBe('gate_regression');
  expect(judge({ gates: gates(3, 'b', 'c') })).toBe('gate_regression');
  expect(judge({ gates: gates(3, 'a', 'b'), value: null })).toBe('metric_failed');
  expect(judge({})).toBeUndefined();
});

test('a gain must exceed the margin, whatever binary fractions make of it', () => {
  expect(betterBy('max', 0.7, 0.8, 0.1)).toBe(false);
  expect(betterBy('min', 0.8, 0.7, 0.1)).toBe(false);
  expect(betterBy('max', 0.7, 0.800001, 0.1)).toBe(true);
  expect(betterBy('max', 1, 1, 0)).toBe(false);
  expect(betterBy('min', 2e-20, 1e-20, 0)).toBe(true);
});

describe.each([
  ['max', 1],
  ['min', -1],
])('hidden B of a %s metric', (direction, sign) => {
  const first = baseline({ direction, b: 50 * sign, floor: 2, gates: gates(1) });
  const judge = (b, tally = gates(1)) => judgeHidden(first, beginAt(first).incumbent, tally, b && b * sign);

  test('may fall by its floor and no further', () => {
    expect(judge(48)).toBeNull();
    expect(judge(47.9).gate).toBe('b_regression');
  });

  test('may fall when more gates pass, but may not be missing', () => {
    expect(judge(1, gates(1, 'a'))).toBeNull();
    expect(judge(null, gates(1, 'a')).gate).toBe('b_regression');
  });

  test('tells the agent no number, nor whether there was one', () => {
    expect(judge(47).reason).not.toMatch(/\d/);
    expect(judge(null)).toEqual(judge(47));
  });
});

test('a goal without B rejects nothing on it', () => {
  expect(judgeHidden(baseline(), beginAt(baseline()).incumbent, gates(0), null)).toBeNull();
});

test('a gain is told as the change of the metric', () => {
  const gain = { estimate: 2, low: 1, high: 3 };
  expect(describeGain(gain, 'max')).toBe('+2 [+1, +3]');
  expect(describeGain(gain, 'min')).toBe('-2 [-3, -1]');
  expect(noImprovement(baseline({ floor: 5 }), 12, { estimate: 2, low: null, high: null }).reason).toBe(
    'score 12 is not better beyond the floor of 5 (+2)',
  );
});
