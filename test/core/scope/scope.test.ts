import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  matcher,
  describeScope,
  outsideScope,
  parseBlastRadius,
  unmatchedPatterns,
} from '../../../src/core/scope/scope.js';
import { SEEDED } from '../ledgers.js';

const scope = (given) => ({ prefix: '', allow: [], frozen: [], ...given });

test.each([
  ['src', 'src/a/b.c', 'src2/a.c'],
  ['./src/', 'src/a.c', 'lib/src/a.c'],
  ['/src', 'src/a.c', 'Src/a.c'],
  ['.\\src\\a.c', 'src/a.c', 'src/a.cc'],
  ['*.py', '.hidden.py', 'pkg/a.py'],
  ['**/*.py', 'a.py', 'a.pyc'],
  ['src/*', 'src/deep/a.c', 'src'],
  ['*.{c,h}', 'a.h', 'a.o'],
  ['data[0-9].csv', 'data7.csv', 'datax.csv'],
  ['app/[id].tsx', 'app/[id].tsx', 'app/i.tsx'],
  ['app/[id]/*.tsx', 'app/[id]/a.tsx', 'app/x/a.tsx'],
  ['app/(auth)/*.tsx', 'app/(auth)/a.tsx', 'app/auth/a.tsx'],
  ['c++/@types/*.h', 'c++/@types/a.h', 'c/@types/a.h'],
  ['!*.md', '!a.md', 'a.c'],
  ['tests/**', 'tests/a\nb', 'test/a'],
  ['caf\u00e9/', 'cafe\u0301/a', 'cafe/a'],
])('%j covers %j and not %j', (pattern, inside, outside) => {
  expect([inside, outside].map(matcher([pattern], ''))).toEqual([true, false]);
});

test('a path must be in every list, and frozen wins', () => {
  const declared = scope({ allow: [['src', 'docs'], ['src']], frozen: ['src/eval.c'] });
  expect(outsideScope(declared, ['src/a.c', 'docs/a.md', 'src/eval.c'])).toEqual(['docs/a.md', 'src/eval.c']);
});

test('a subfolder is the whole scope, unless a list reaches out of it', () => {
  const paths = ['pkg/a/x.c', 'pkg/ab/x.c', 'pkg/lib/x.c'];
  expect(outsideScope(scope({ prefix: 'pkg/a/' }), paths)).toEqual(['pkg/ab/x.c', 'pkg/lib/x.c']);
  expect(outsideScope(scope({ prefix: 'pkg/a/', allow: [['.', '../lib']] }), paths)).toEqual(['pkg/ab/x.c']);
});

test("any folder's name can be the workspace of a glob, and any file's name can be frozen", () => {
  const name = fc.string({ unit: fc.constantFrom(...'ab*?[]{}()!+@|$^,-é'), minLength: 1 });
  fc.assert(
    fc.property(name, (given) => {
      expect([`${given}/x.c`, 'other/x.c'].map(matcher(['*.c'], `${given}/`))).toEqual([true, false]);
      expect(outsideScope(scope({ frozen: [given] }), [given])).toEqual([given]);
    }),
    SEEDED,
  );
});

test('a blast radius has a path on each line, and comments', () => {
  expect(parseBlastRadius('# mine\r\n src/ \r\n\r\nmy file.c # why\rc#/a.cs\n')).toEqual([
    'src/',
    'my file.c',
    'c#/a.cs',
  ]);
});

test('a pattern that matches nothing comes with the file that may be meant', () => {
  expect(unmatchedPatterns(['lib', 'Eval.py', 'util.py'], '', ['eval.py', 'lib/util.py'])).toEqual([
    { pattern: 'Eval.py', otherCase: 'eval.py' },
    { pattern: 'util.py', elsewhere: 'lib/util.py' },
  ]);
});

test.each([
  [{}, 'Any file in the workspace may change.'],
  [{ frozen: ['test/'] }, 'These paths must not change: test/. Any other file in the workspace may change.'],
  [
    {
      allow: [
        ['a', 'b'],
        ['a', 'b'],
      ],
    },
    'Only these paths may change: a, b.',
  ],
  [
    { allow: [['a', 'b'], ['a']], frozen: ['a/x'] },
    'These paths must not change: a/x. Of the rest, only these may change: a, b; and only where they are also within a.',
  ],
])('%j is described as "%s"', (given, words) => {
  expect(describeScope(scope(given))).toBe(words);
});
