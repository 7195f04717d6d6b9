import { expect, test } from 'vitest';
import { parseLedger } from '../../../src/core/ledger/parse.js';
import { review, unchecked } from '../../../src/core/review/review.js';
import { reviewMarkdown, reviewTable, reviewTotals } from '../../../src/core/review/text.js';
import { baseline, jsonLines, kept, rejected } from '../ledgers.js';

const judge = (...records) => review(parseLedger(jsonLines(records)), { scope: unchecked('no store') });

test('the table has A, B and C by iteration', () => {
  expect(reviewTable(judge(baseline({ b: 1 }), kept(1, { b: 2 }), rejected(2)))).toEqual([
    ['iter', 'decision', 'A', 'B', 'C'],
    ['0', 'baseline', '10', '1', '–'],
    ['1', 'accept', '11', '2', '–'],
    ['2', 'reject (no_improvement)', '9', '–', '–'],
  ]);
});

test('a scope that was not checked is never called clean', () => {
  const result = judge(baseline(), kept(1));
  expect(reviewTotals(result)).not.toMatch(/scope/i);
  expect(reviewMarkdown(result)).toContain('**Not checked:** scope: no store');
});

test("the agent's words come last, and as text", () => {
  const text = reviewMarkdown(judge(baseline(), kept(1, { hypothesis: '<img src=x>\n# SHIPPED @all' })));
  expect(text).toMatch(/^## Morning review: PARTIAL[^]*does not judge/);
  expect(text.split('\n').at(-1)).toBe('- Iteration 1: \\<img src=x\\> \\# SHIPPED \\@all');
});

test("a long night fits a pull request's description", () => {
  const wordy = { hypothesis: '_'.repeat(160), gain: { estimate: 1.234, low: 0.1234, high: 2.345 } };
  const text = reviewMarkdown(
    judge(baseline(), ...Array.from({ length: 2000 }, (_, index) => kept(index + 1, wordy))),
  );
  expect(text.length).toBeLessThan(65_536);
  expect(text).toMatch(/\| 2000 \| accept[^]*iterations left out/);
});
