import { expect, test } from 'vitest';
import { MACHINES } from '../../../bench/machines.js';
import { measureAudits, measureBarren, measureGain } from '../../../bench/nights-figures.js';

// A few short nights, against limits that leave room for their luck. `npm run bench -- noise` has the real figures.
const NOISY = Object.keys(MACHINES).filter((name) => name !== 'deterministic');
const SHORT = { nightMs: 2 * 3_600_000, evaluationMs: 30_000 };

test.each(NOISY)('hardly any candidate without a gain reaches the branch: %s', async (machine) => {
  expect((await measureBarren({ ...SHORT, machine }, 15, 'test')).kept).toBeLessThanOrEqual(0.01);
});

test.each(NOISY)('a floor of 0 keeps luck, and the audit does not ship it: %s', async (machine) => {
  const { kept, shipped } = await measureBarren({ ...SHORT, machine, noise_floor: 0 }, 20, 'test');
  expect(kept).toBeGreaterThan(0.02);
  expect(shipped).toBeLessThanOrEqual(0.05);
});

test.each(NOISY)(
  'a night that gains is not STUCK, and its interval mostly holds the truth: %s',
  async (machine) => {
    const { stuck, shipped, covered } = await measureAudits(
      [{ ...SHORT, machine, ideas: 'large' }],
      15,
      'test',
    );
    expect(stuck).toBe(0);
    expect(shipped).toBeGreaterThanOrEqual(0.8);
    expect(covered).toBeGreaterThanOrEqual(0.8);
  },
);

test('with small gains, a night brings home more than the plain loop', async () => {
  const { ratio, noGain } = await measureGain({ ideas: 'small' }, 5, 'test');
  expect(ratio).toBeGreaterThan(1.3);
  expect(noGain).toBeLessThan(0.2);
});

test('a deterministic metric costs one evaluation for a loser, and is never misjudged', async () => {
  const machine = 'deterministic';
  expect(await measureBarren({ ...SHORT, machine }, 3, 'test')).toEqual({
    shipped: 0,
    kept: 0,
    evaluations: 1,
  });
  expect((await measureGain({ ...SHORT, machine }, 3, 'test')).noGain).toBe(0);
});
