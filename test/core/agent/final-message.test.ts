import { expect, test } from 'vitest';
import { claimsDone, groundworkIn, hypothesisIn } from '../../../src/core/agent/final-message.js';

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

test.each([
  'Not yet:\n```\nLOOP-COMPLETE: done\n```\nMore to do.',
  'Not yet:\r\n~~~text\r\nLOOP-COMPLETE: done\r\n~~~',
  '````md\n```\nLOOP-COMPLETE: done\n```\n````',
  'Cut short:\n```\nLOOP-COMPLETE: done',
  '> The plan says to print\nLOOP-COMPLETE: done',
  '> LOOP-COMPLETE: done',
  'I will not say `the words\nLOOP-COMPLETE: done` yet',
  'The plan says "when done, print\nLOOP-COMPLETE: done" and I am not.',
  'The line to print is\n\nLOOP-COMPLETE: <why>',
])('quoted words declare nothing: %j', (message) => {
  expect(claimsDone(message)).toBe(false);
  expect(groundworkIn(message.replace('LOOP-COMPLETE', 'GROUNDWORK'))).toBeNull();
});

test.each([
  '```\nnpm test\n```\nLOOP-COMPLETE: done',
  '- one\n- two\nLOOP-COMPLETE: `npm test` passes',
  '> a quotation\n\nLOOP-COMPLETE: done',
  'The "fast" path is in.\nLOOP-COMPLETE: all "gates" pass',
  '**LOOP-COMPLETE:** done',
])("the agent's own words count: %j", (message) => {
  expect(claimsDone(message)).toBe(true);
});

test('an echo of the prompt, whole or in part, declares nothing, but the line that it dictates does', () => {
  const prompt =
    'Lower the loss.\nAt the end, print\n\nLOOP-COMPLETE: all done\n\nBe brief.\n```\nAn open fence\n';
  expect(claimsDone(prompt, prompt)).toBe(false);
  expect(claimsDone('My task:\nAt the end, print\nLOOP-COMPLETE: all done', prompt)).toBe(false);
  expect(claimsDone('LOOP-COMPLETE: all done\n\nBe brief.', prompt)).toBe(false);
  expect(claimsDone('The loss is 0.\nLOOP-COMPLETE: all done', prompt)).toBe(true);
  expect(claimsDone(`${prompt}\nLOOP-COMPLETE: all done`, prompt)).toBe(true);
});

test('groundwork says what comes next', () => {
  expect(groundworkIn('Split the parser.\nGROUNDWORK: cache the tokens\n')).toBe('cache the tokens');
  expect(groundworkIn('GROUNDWORK:')).toBe('(not said)');
});
