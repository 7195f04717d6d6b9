import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import {
  fenced,
  formatCost,
  formatNumber,
  head,
  listOf,
  markdownText,
  oneLine,
  printable,
  shellWord,
  tail,
} from '../../src/core/text.js';
import { SEEDED } from './ledgers.js';

const markup = fc.string({ unit: fc.constantFrom(...'`*_[]()<>!&#|~\\\n a', '```', '&amp;', '<b>') });

test('control characters are spelt out, and lines and tabs stay', () => {
  expect(printable('a\x1b[2J\rb\x9b\u202e\r\n\tc')).toBe('a\\x1b[2J\\x0db\\x9b\\u202e\n\tc');
});

test('a cut is within its length and never splits a character', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom('a', '😀') }),
      fc.integer({ min: 2, max: 12 }),
      (text, length) =>
        [head(text, length), tail(text, length)].every((cut) => cut.length <= length && cut.isWellFormed()),
    ),
    SEEDED,
  );
});

test('Markdown shows any text as it is', () => {
  fc.assert(
    fc.property(markup, (text) => {
      const { children } = fromMarkdown(markdownText(`a ${text}`));
      expect(children).toMatchObject([{ children: [{ type: 'text', value: oneLine(`a ${text}`) }] }]);
    }),
    SEEDED,
  );
});

test('no text closes its fence', () => {
  fc.assert(
    fc.property(markup, (text) => {
      expect(fromMarkdown(fenced(text)).children).toMatchObject([{ type: 'code', value: text.trimEnd() }]);
    }),
    SEEDED,
  );
});

test('numbers, costs and lists are short', () => {
  expect([0.1 + 0.2, 12_345_678.9, 4.25e-9, null].map(formatNumber)).toEqual([
    '0.3',
    '12345679',
    '4.25e-9',
    '–',
  ]);
  expect([0, 0.0042, 1.5, null].map(formatCost)).toEqual(['$0.00', '$0.0042', '$1.50', 'cost unknown']);
  expect(listOf(['a', 'b', 'c'], 2)).toBe('a, b and 1 more');
});

test('a word is quoted for the shell only where it needs to be', () => {
  expect(['a/b.c', "it's $x", ''].map(shellWord)).toEqual(['a/b.c', "'it'\\''s $x'", "''"]);
});
