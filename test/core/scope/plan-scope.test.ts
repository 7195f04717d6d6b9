import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '../../../src/core/limits.js';
import { scopeInPlan } from '../../../src/core/scope/plan-scope.js';
import { SEEDED } from '../ledgers.js';

const read = (plan) => scopeInPlan(plan, (path) => ['tests', 'my_eval.py'].includes(path));

test.each([
  '## Read-only\n- `a.py`\n- `data/`\n\n## Ideas\n- `b.py`',
  '## READ ONLY FILES (do not edit)\r\n\r\n* a.py\r\n* data/\r\n',
  '### 2. 🔒 Forbidden ###\n1. a.py – the judge\n2. data/ (large)',
  'Read-only\n---------\na.py\ndata/',
  '## Read-only\n### Code\n- a.py: the judge\n### Data\n- data/',
  '## Read-only\n```\n# mine\na.py\ndata/\n```',
  '## Read-only: `a.py`, `data/`',
  '- Read-only: `a.py`, `data/`\n- Try `b.py` first',
  '- **Read-only files:** a.py and data/.',
  '- **Read-only**: **a.py**; **`data/`**',
  '- **Forbidden** — `a.py`, `data/`',
  '- Read-only — a.py, data/',
  '- Read-only files are `a.py` and `data/`',
  '- Read-only (never edit)\n  - a.py\n  - data/\n- Start with\n  - b.py',
  '**Read-only:**\n\n- [a.py](./a.py)\n- [ ] "data/"',
  'Read-only:\n\na.py, data/\n\nb.py',
  '> Read-only: `a.py`,\n> `data/`',
])('%j freezes a.py and data/', (plan) => {
  expect(read(plan)).toEqual({ allow: [], frozen: ['a.py', 'data/'], warnings: [] });
});

test('allowed and frozen paths can stand side by side', () => {
  expect(read('Allowed paths: src/**, *.{c,h}, **/x/**\nForbidden: tests, my\\_eval.py, `my file`')).toEqual({
    allow: ['src/**', '*.{c,h}', '**/x/**'],
    frozen: ['tests', 'my_eval.py', 'my file'],
    warnings: [],
  });
});

test.each([
  '- Read-only: everything except `train.py`',
  '- Read-only: everything except\n  `train.py`',
  '- Read-only: `src/`,\n  but not `src/train.py`',
  '- Read-only: everything except:\n  - `train.py`',
  '- Read-only: `src/` (not `src/train.py`)',
  '- Read-only except for: `train.py`',
  '## Read-only\n\nEverything except:\n\n- `train.py`',
  '## Read-only\n- everything but\n  - train.py',
  '## Read-only (all but these)\n- train.py',
  '## Read-only\nAll of it. You may edit:\n- train.py',
  '## Allowed paths\nDo not touch:\n- eval.py',
  '## Forbidden\n- Calling `eval` on the input',
  '- Allowed paths do not include `eval.py`',
  '- Allowed paths: N/A',
  '- Allowed paths: `!tests/*`',
])('%j is prose, and gets a warning', (plan) => {
  expect(read(plan)).toEqual({ allow: [], frozen: [], warnings: [expect.stringContaining('is prose')] });
});

test.each([
  '## Read-only (see `docs`)\n- a.py',
  '## Read-only\nDo not edit these:\n- a.py',
  '## Read-only\nLook, but do not touch.\n- a.py',
  '## Read-only\n- a.py\n- all of `lib/` except `lib/x.py`',
  '## Read-only\n- a.py\n\nEditable:\n- train.py',
  '## Read-only\n- a.py\n### Editable\n- train.py',
  'Read-only: a.py\nEditable:\n- train.py',
  'Read-only: a.py\nAllowed paths: anything but tests',
])('the prose in %j neither adds to the list nor takes from it', (plan) => {
  expect(read(plan)).toMatchObject({ allow: [], frozen: ['a.py'] });
});

test.each([
  'The cache is read-only: see `a.py`.',
  '## Example\n```\nRead-only: a.py\n```',
  '<!--\nRead-only: a.py\n-->',
  'Forbidden fruit tastes best, they say.',
])('%j says nothing of the scope', (plan) => {
  expect(read(plan)).toEqual({ allow: [], frozen: [], warnings: [] });
});

test('no plan gives an empty path', () => {
  const piece = fc.constantFrom(
    '## ',
    '- ',
    'Read-only',
    'Allowed paths',
    ':',
    '`',
    ' ',
    '\n',
    'a.py',
    '**',
    '"',
    ',',
  );
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 30 }), (plan) => {
      const { allow, frozen } = read(`Forbidden: ${plan}`);
      expect([...allow, ...frozen]).not.toContain('');
    }),
    SEEDED,
  );
});

test.each(['a', '(', '{', ' ', 'a '])('a plan of the largest size, with one line of %j, is read', (piece) => {
  expect(
    read(`## Read-only x${piece.repeat(LIMITS.plan / 4)}x\n- x${piece.repeat(LIMITS.plan / 4)}x`).frozen,
  ).toEqual([]);
});
