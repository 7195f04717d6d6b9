import fc from 'fast-check';
import { median } from 'simple-statistics';
import { describe, expect, test } from 'vitest';
import { judge, normal, seededRandom } from '../../../bench/noise-simulation.js';
import * as rule from '../../../src/core/noise/index.js';

const { calibrate, newGauge, nextMove, remember, withoutIncumbent } = rule;
const BASELINE = [100, 101, 99, 100.5, 98.5, 101.5, 100, 99, 101, 99.5];

const only = (first) => ({ first, candidate: [], incumbent: [] });

/** A run's view of the rule. Each commit's readings are a function, or a list whose last entry repeats. */
function startRun(baseline = BASELINE, direction = 'min', setting = 'auto') {
  const { noise } = calibrate(setting, baseline, 1000);
  const run = {
    noise,
    gauge: newGauge(noise, baseline),
    judge(sources) {
      const order = [];
      const result = judge(rule, direction, noise, run.gauge, (commit) => {
        const source = sources[commit];
        const taken = order.filter((earlier) => earlier === commit).length;
        order.push(commit);
        return Array.isArray(source) ? source[Math.min(taken, source.length - 1)] : source();
      });
      run.gauge = result.gauge;
      return { ...result, order };
    },
  };
  return run;
}

describe('without sampling', () => {
  test('a deterministic metric keeps any gain, and no tie, on one reading', () => {
    const { noise, gauge } = startRun([4, 4, 4]);
    expect(nextMove('min', noise, gauge, only(3.75))).toEqual({
      improved: true,
      value: 3.75,
      gain: { estimate: 0.25, low: null, high: null },
    });
    expect(nextMove('min', noise, gauge, only(4)).improved).toBe(false);
    expect(nextMove('max', noise, gauge, only(3.75)).improved).toBe(false);
  });

  test('a gain must exceed the floor, and only a kept candidate moves the bar', () => {
    const run = startRun([0.7], 'max', 0.1);
    const kept = [0.8, 0.81, 0.9, 0.92].map((reading) => run.judge({ candidate: [reading] }).improved);
    expect(kept).toEqual([false, true, false, true]);
  });

  test('a vetoed gain leaves the bar alone, and a candidate kept for its gates resets it', () => {
    const { noise, gauge } = startRun([4, 4, 4]);
    expect(nextMove('min', noise, remember(gauge, only(1), false), only(3)).improved).toBe(true);
    expect(nextMove('min', noise, remember(gauge, only(9), true), only(8)).improved).toBe(true);
  });
});

test.each([
  ['deterministic', [100, 100, 100], 'auto'],
  ['floor', [100], 1],
  ['sampled', BASELINE, 'auto'],
])('in mode %s, a faster machine measures the incumbent itself, once', (mode, baseline, setting) => {
  for (const forget of [(run) => newGauge(run.noise, []), (run) => withoutIncumbent(run.gauge)]) {
    const run = startRun(baseline, 'min', setting);
    expect(run.noise.mode).toBe(mode);
    run.gauge = forget(run);
    const sources = { candidate: [80], incumbent: [80] };
    expect(run.judge(sources)).toMatchObject({ improved: false, order: ['candidate', 'incumbent'] });
    expect(run.judge(sources)).toMatchObject({ improved: false, order: ['candidate'] });
  }
});

describe('with sampling', () => {
  test('a candidate that looks no better costs one reading', () => {
    const result = startRun().judge({ candidate: [100.2] });
    expect(result).toMatchObject({ improved: false, value: 100.2, order: ['candidate'] });
    expect(result.gain.low).toBeLessThan(0);
    expect(result.gain.high).toBeGreaterThan(0);
  });

  test('a clear gain is kept after three alternating pairs, at a value without the first reading', () => {
    const result = startRun().judge({ candidate: [70, 91, 89, 90], incumbent: [100, 101, 99] });
    expect(result).toMatchObject({ improved: true, value: 90, gain: { estimate: 10 } });
    expect(result.order.join(' ')).toBe(`candidate${' incumbent candidate'.repeat(3)}`);
  });

  test('a lucky first reading is not enough', () => {
    expect(startRun().judge({ candidate: [10, 100], incumbent: [100] }).improved).toBe(false);
  });

  test('two stalls of the incumbent do not make a gain', () => {
    const result = startRun().judge({ candidate: [98, 100], incumbent: [500, 500, 100] });
    expect(result.improved).toBe(false);
  });

  test('one stall of the candidate does not cost a clear gain, or spoil its value', () => {
    const result = startRun().judge({ candidate: [90, 500, 90], incumbent: [100] });
    expect(result).toMatchObject({ improved: true, value: 90 });
  });

  test('a machine that has sped up does not make a gain', () => {
    expect(startRun().judge({ candidate: [80], incumbent: [80] }).improved).toBe(false);
  });

  test('a gain is found just after the machine has slowed down by more than the gain', () => {
    expect(startRun().judge({ candidate: [120], incumbent: [130] }).improved).toBe(true);
  });

  test('a slowdown that just cancels the gain hides it for a few candidates only', () => {
    const run = startRun();
    const tries = Array.from({ length: 5 }, () => run.judge({ candidate: [100], incumbent: [110] }));
    expect(tries.some(({ improved }) => improved)).toBe(true);
  });

  test('while the spread rests on few readings, the incumbent is measured to learn it', () => {
    const run = startRun([100, 104, 96]);
    const costs = Array.from(
      { length: 5 },
      () => run.judge({ candidate: [100], incumbent: [100] }).order.length,
    );
    expect(costs).toEqual([2, 2, 2, 1, 1]);
  });

  test('after the metric gets ten times faster, gains below the old noise are found', () => {
    const random = seededRandom(1);
    const around = (level) => () => level * (1 + normal(random) / 100);
    const run = startRun();
    expect(run.judge({ candidate: around(10), incumbent: around(100) }).improved).toBe(true);
    expect(run.judge({ candidate: around(9.3), incumbent: around(10) }).improved).toBe(true);
  });

  test('after the metric grows tenfold, its larger noise is not taken for gains', () => {
    const random = seededRandom(2);
    const around = (level) => () => level * (1 + normal(random) / 100);
    let kept = 0;
    for (let night = 0; night < 200; night++) {
      const run = startRun(BASELINE, 'max');
      run.judge({ candidate: around(1000), incumbent: around(100) });
      for (let index = 0; index < 5; index++) {
        kept += run.judge({ candidate: around(1000), incumbent: around(1000) }).improved;
      }
    }
    expect(kept).toBeLessThanOrEqual(5);
  });

  test('gains are found as the metric passes through zero', () => {
    const random = seededRandom(3);
    const around = (level) => () => level + normal(random);
    const run = startRun(Array.from({ length: 10 }, around(12)));
    for (const level of [6, 0, -6, -12]) {
      expect(run.judge({ candidate: around(level), incumbent: around(level + 6) }).improved).toBe(true);
    }
  });

  test('on a coarse timer a steady tick is a gain and a stray tick is not', () => {
    const ticks = [3, 3, 3, 4, 3, 3, 3, 3, 3, 3];
    expect(startRun(ticks).judge({ candidate: [2], incumbent: [3] }).improved).toBe(true);
    expect(startRun(ticks).judge({ candidate: [2, 2, 3], incumbent: [3] }).improved).toBe(false);
  });

  test('the interval holds the true gain about 95 times in 100', () => {
    const random = seededRandom(4);
    const around = (level) => () => level + normal(random);
    const gains = Array.from({ length: 1000 }, () => {
      const run = startRun(Array.from({ length: 10 }, around(100)));
      return run.judge({ candidate: around(96), incumbent: around(100) }).gain;
    });
    const covered = gains.filter(({ low, high }) => low <= 4 && 4 <= high).length;
    expect(covered).toBeGreaterThan(920);
    expect(covered).toBeLessThan(985);
  });
});

describe('on any readings', () => {
  // Binary fractions, so that mirroring and scaling round alike.
  const reading = fc.oneof(
    fc.integer({ min: -2, max: 2 }),
    fc.integer({ min: -1e9, max: 1e9 }).map((value) => value / 1024),
  );
  const readings = (minLength) =>
    fc
      .tuple(
        reading,
        fc.array(fc.oneof({ arbitrary: fc.integer({ min: -2, max: 2 }), weight: 8 }, reading), {
          minLength,
          maxLength: 12,
        }),
      )
      .map(([level, offsets]) => offsets.map((offset) => level + offset));
  const night = fc.record({
    baseline: readings(3),
    candidates: fc.array(fc.record({ candidate: readings(1), incumbent: readings(1) }), {
      maxLength: 15,
      size: 'max',
    }),
  });

  function play({ baseline, candidates }, direction = 'min', convert = (value) => value) {
    const run = startRun(baseline.map(convert), direction);
    return candidates.map(({ candidate, incumbent }) =>
      run.judge({ candidate: candidate.map(convert), incumbent: incumbent.map(convert) }),
    );
  }

  const holds = (check) => fc.assert(fc.property(night, check), { seed: 1, numRuns: 300 });
  const forEachResult = (check) => holds((input) => play(input).forEach(check));
  // Adding zero turns -0 into 0.
  const outline = ({ improved, order, gain }, unit = 1) => [improved, order, gain.estimate / unit + 0];

  test('a judgement takes at most 21 readings and gives finite numbers', () => {
    forEachResult(({ order, value, gain }) => {
      expect(order.length).toBeLessThanOrEqual(21);
      expect([value, gain.estimate, gain.low ?? 0, gain.high ?? 0].every(Number.isFinite)).toBe(true);
    });
  });

  test('a sampled gain rests on three fresh pairs or more, and its interval is above zero', () => {
    forEachResult(({ improved, value, gain, samples }) => {
      if (!improved || gain.low === null) return;
      expect(samples.candidate.length).toBeGreaterThanOrEqual(3);
      expect(samples.incumbent).toHaveLength(samples.candidate.length);
      expect(value).toBe(median(samples.candidate));
      expect(gain.low).toBeGreaterThan(0);
    });
  });

  test('maximising mirrors minimising', () => {
    holds((input) => {
      const mirrored = play(input, 'max', (value) => -value);
      expect(mirrored.map((result) => outline(result))).toEqual(play(input).map((result) => outline(result)));
    });
  });

  test('the unit of the metric changes no decision', () => {
    holds((input) => {
      const scaled = play(input, 'min', (value) => value / 1024);
      expect(scaled.map((result) => outline(result, 1 / 1024))).toEqual(
        play(input).map((result) => outline(result)),
      );
    });
  });

  test('the gauge stays small and survives JSON', () => {
    forEachResult(({ gauge }) => {
      const text = JSON.stringify(gauge);
      expect(text.length).toBeLessThan(4000);
      expect(text).not.toContain('null');
    });
  });
});
