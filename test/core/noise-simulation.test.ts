import { expect, test } from 'vitest';
import { simulateNoise } from '../../bench/noise-simulation.js';
import * as rule from '../../src/core/noise/index.js';

const figures = simulateNoise(rule, { nights: 100, seed: 1 });

test.each(Object.keys(figures))('at most 0.5% of the candidates without a gain are kept: %s', (machine) => {
  expect(figures[machine].falseKeepRate).toBeLessThanOrEqual(0.005);
  expect(figures[machine].falseKeepRateWithGains).toBeLessThanOrEqual(0.005);
});

test('at least 95% of the gains of three deviations are kept under normal noise', () => {
  expect(figures.normal.gainKeepRate).toBeGreaterThanOrEqual(0.95);
});

test.each(Object.keys(figures))('most gains of three deviations are kept: %s', (machine) => {
  expect(figures[machine].gainKeepRate).toBeGreaterThan(0.75);
});

test.each(['normal', 'logNormal', 'outliers', 'drift', 'loadSteps'])(
  'a candidate costs at most 3.5 evaluations on average: %s',
  (machine) => {
    expect(figures[machine].evaluationsWithoutGains).toBeLessThanOrEqual(3.5);
    expect(figures[machine].evaluationsWithGains).toBeLessThanOrEqual(3.5);
  },
);

test('a deterministic metric costs one evaluation a candidate, and is never misjudged', () => {
  expect(figures.deterministic).toMatchObject({ candidateEvaluations: 1, falseKeepRate: 0, gainKeepRate: 1 });
});

test('the simulation exposes a rule that keeps whatever reads better', () => {
  const naive = { ...rule, calibrate: (_, readings) => rule.calibrate(0, readings, 1000) };
  expect(simulateNoise(naive, { nights: 20, seed: 1 }).normal.falseKeepRate).toBeGreaterThan(0.02);
});
