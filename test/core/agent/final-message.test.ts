import { expect, test } from 'vitest';
import { claimsDone, hypothesisIn } from '../../../src/core/agent/final-message.js';

test.each([
  '# Cache the table\n\nIt should halve the time.',
  '\r\n- Cache the table\r\n',
  '# Iteration 3\n\n**Hypothesis:** Cache the table',
  '# Notes\n## Current hypothesis\n\nCache the table\n## Prediction',
])('the hypothesis is found in %j', (notes) => {
  expect(hypothesisIn(notes, 'Done.')).toBe('Cache the table');
});

test('without notes the final message stands in', () => {
  expect(hypothesisIn(null, 'I unrolled the loop.\nMore.')).toBe('I unrolled the loop.');
  expect(hypothesisIn('#\n', '')).toBe('(not described)');
});

test("it fits a commit's subject, and can't steer a terminal", () => {
  expect(hypothesisIn(`\x1b[2J${'a'.repeat(500)}`, '')).toMatch(/^\\x1b\[2Ja{152}…$/);
});

test('only a line that starts with the words claims that the work is done', () => {
  expect(claimsDone('All pass.\nLOOP-COMPLETE: done')).toBe(true);
  expect(claimsDone("I won't say LOOP-COMPLETE: yet")).toBe(false);
});
