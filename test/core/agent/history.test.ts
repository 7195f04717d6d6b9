import { expect, test } from 'vitest';
import { writeHistory } from '../../../src/core/agent/history.js';
import { progressOf } from '../../../src/core/ledger/progress.js';
import { approval, baseline, gates, kept, rejected } from '../ledgers.js';

const history = (records, hypotheses = '') => writeHistory(records, progressOf(records), hypotheses, 10);
const night = (length, make) => [baseline(), ...Array.from({ length }, (_, index) => make(index + 1))];

test("the sections are fixed, whatever headings the agent's text holds", () => {
  const text = history([baseline()], '## Best so far\n  ## ## Tried and worked\nA claim\n---');
  expect(text.match(/^\s*(#|---).*/gm).map((line) => line.trim())).toEqual([
    '# History up to iteration 0',
    '## Best so far',
    '## Tried and worked',
    '## Tried and rolled back',
    '## Open hypotheses',
    '## Aspirational gates approved this segment',
  ]);
});

test('it tells what worked and why the rest did not, with no number of B or C', () => {
  const text = history([
    baseline({ b: 771, c: 772 }),
    kept(1, { a: 12, b: 773, c: 774 }),
    rejected(2, 'b_regression', { b: 775 }),
  ]);
  expect(text).toContain('score 12, from iteration 1 (the baseline had 10)');
  expect(text).toContain('- iter 1: Idea 1 → 12');
  expect(text).toContain('- iter 2: Idea 2 → b_regression: it is no better');
  expect(text).not.toContain('77');
});

test('it is bounded after 5,000 iterations, and still holds the oldest dead end and the newest', () => {
  const wordy = (n) => ({ hypothesis: `Idea ${n} `.padEnd(160, 'x'), reason: 'y'.repeat(1000) });
  const text = history(
    night(5000, (n) => (n % 5 === 2 ? kept(n, wordy(n)) : rejected(n, 'reviewer', wordy(n)))),
    'z'.repeat(30_000),
  );
  expect(text.length).toBeLessThan(28_000);
  expect(text).toMatch(/- iter 1: [^]*- iter 5000: /);
});

test("only this segment's approvals are listed", () => {
  const text = history([
    ...night(20, rejected),
    approval(9, 'early', gates(1)),
    approval(10, 'late', gates(2)),
  ]);
  expect(text).toMatch(/this segment\n\n- late\n$/);
});

test('each idea is listed once, under what has come of it', () => {
  const step = (n, rest) => rejected(n, 'no_improvement', { provisional: true, a: 11, ...rest });
  const unclear = (n, rest) => rejected(n, 'no_improvement', { inconclusive: true, ...rest });
  const text = history([
    baseline(),
    step(1),
    unclear(2),
    unclear(3),
    kept(4, { a: 12, steps: [1], retry_of: 2, hypothesis: 'Idea 2' }),
    step(5, { groundwork: 'more' }),
    rejected(6, 'gate_regression', { dropped: [5] }),
    rejected(7, 'conflict', { retry_of: 3 }),
    step(8),
  ]);
  expect(text.split('\n').filter((line) => /^(- |## [TPI])/.test(line))).toEqual([
    '## Tried and worked',
    '- iter 1: Idea 1 → kept together with iter 4',
    '- iter 2: Idea 2 → 12 with 1 provisional step (measured again as iter 4)',
    '## Provisional: built on, and not confirmed yet',
    '- iter 8: Idea 8 → 11',
    '## Inconclusive: rolled back, but no dead ends',
    '- iter 3: Idea 3 → 9, which could not be told from noise',
    '## Tried and rolled back',
    '- iter 5: Idea 5 → 11, groundwork that was given up',
    '- iter 6: Idea 6 → gate_regression: it is no better',
  ]);
});
