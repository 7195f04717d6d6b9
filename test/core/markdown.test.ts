import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { code, grid, prose } from '../../src/core/markdown.js';
import { SEEDED } from './ledgers.js';

const PIECES = [...'`\\*_[]()<>|#@&! a1', '<b>', '@all', '#12', '``', '\n', ' http://a.invalid/b/c/issues/3'];
const wild = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((pieces) => pieces.join(''));
const bare = (text) => text.replace(/[`\s]/g, '');

test('prose is only text and code, loses nothing, and mentions nobody', () => {
  fc.assert(
    fc.property(wild, (text) => {
      const [{ children }, ...rest] = fromMarkdown(`a ${prose(text)}`).children;
      expect([rest, children.filter(({ type }) => type !== 'text' && type !== 'inlineCode')]).toEqual([
        [],
        [],
      ]);
      expect(bare(children.map(({ value }) => value).join(''))).toBe(bare(`a${text}`));
      for (const { type, value } of children)
        if (type === 'text') expect(value).not.toMatch(/(?<!\w)@\w|#\d|issues\/\d/);
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test('code holds any command', () => {
  fc.assert(
    fc.property(wild, (text) => {
      const [{ children }] = fromMarkdown(`a ${code(`x${text}`)}`).children;
      expect(children.slice(1)).toMatchObject([
        { type: 'inlineCode', value: `x${text}`.replace(/\s+/g, ' ').trim() },
      ]);
    }),
    SEEDED,
  );
});

test('a table has no empty column, and a bar stays in its cell', () => {
  expect(
    grid([
      ['a', 'b', 'c'],
      ['`x | y` | z', '–', '1'],
      ['', '', '2'],
    ]),
  ).toBe('| a | c |\n| --- | --- |\n| `x \\| y` \\| z | 1 |\n|  | 2 |');
});
