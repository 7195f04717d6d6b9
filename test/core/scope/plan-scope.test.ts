import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '../../../src/core/limits.js';
import { scopeInPlan } from '../../../src/core/scope/plan-scope.js';
import { SEEDED } from '../ledgers.js';

const PRESENT = ['tests', 'my_eval.py', 'model', 'a.py', 'data/', 'train.py'];
const read = (plan, goal?) => scopeInPlan(plan, (path) => PRESENT.includes(path), goal);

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
  '## Off Limits\n\n- `a.py` — the judge\n- `data/` - its inputs',
  '### 🚫 Off-limits — do not touch\n- **`a.py`**: read it, but never edit it\n- Anything under `data/`',
  '## Files you must NOT modify\n1. `a.py`\n2. the `data/` directory',
  '## Protected files\n\n| File | Why |\n|---|---|\n| `a.py` | judges |\n| `data/` | inputs |',
  '## Out of scope\n- A new parser\n- `a.py`, `data/`',
  '## Fixed files (do not edit)\n- a.py\n- data/',
  'The following files are frozen:\n\n- a.py\n- data/',
  'Work fast. Do not touch these files:\n- a.py\n- data/',
  '**What you CANNOT do:**\n- Modify `a.py`. It holds the judge.\n- Add dependencies beyond `pyproject.toml`.\n- Edit or delete anything in `data/`',
  '## Never\n- change `a.py`, which is read-only\n- touch `data/`\n- run `deploy.sh`',
  '## Forbidden\n- Editing `a.py`\n- Changes to `data/`',
  '## Rules\n- Do NOT modify `a.py`\n- **Never** edit `data/` (the inputs)',
  'Make it fast. Don’t touch a.py or data/, because they judge it.',
  '**IMPORTANT: do not edit `a.py`**; leave `data/` alone.',
  'Make the parser faster, in any way you like. You must not modify\n`a.py` or the files in\n`data/`.',
  '`a.py` is read-only. `data/` must not be changed.',
  'You may edit anything except `a.py` and `data/`.',
  'The evaluator (`a.py`) must not be modified. Do not edit the benchmark inputs in `data/`.',
  '## Off limits\n- The scoring script `a.py`\n- Test data (`data/`)',
  '<rules>\n- Do not modify <code>a.py</code>\n- ~~Do not modify `b.py`~~\n</rules>\n\nNot allowed: `data/`',
  'OFF LIMITS\r\na.py\r\ndata/\r\n',
  'Read-only: `a.py`. Also `data/`. Start with `b.py`.',
  '## Off limits\n- `a.py`\n- `data/`\n\n**Ideas**\n\n- `b.py`: unroll the loop',
  'No changes to `a.py`. Treat `data/` as read-only.',
  '- **`a.py`** — loads the data (READ-ONLY).\n- `data/` (frozen)\n- `b.py` — a read-only cache',
  '- `a.py`: constants, used by `b.py`. Do not modify.\n- `data/` — inputs; **never edit**\n- `b.py` — imports `c.py` (read-only)',
  '### `a.py` (do not modify)\n\nThe judge.\n\n### `data/` — read-only',
  '| File | Role | Status |\n|-|-|-|\n| `a.py` | judge | Read-only |\n| `data/` | inputs | frozen |',
  '| File | Read-only? |\n|-|-|\n| `a.py` | yes |\n| `data/` | ✅ |',
  '```\na.py    # the judge (DO NOT MODIFY)\ndata/   inputs, read-only\nb.py    <- read-only\n```',
  '- **Read-only**: `a.py`, `data/`. Never modify.\n- **Tunable**: `lr`, `batch_size`. Keep the architecture.',
])('%j freezes a.py and data/', (plan) => {
  expect(read(plan)).toEqual({ allow: [], frozen: ['a.py', 'data/'], warnings: [] });
});

test.each([
  '## Files in Scope\n\n- `src/a.c` — the packer, called by `bench.c`\n- `lib/`\n  - holds the helpers\n\nKeep changes small.',
  '## Files in scope (touch ONLY these)\n- **Change:** `src/a.c`\n- **New:** `lib/`',
  '## Editable files\n### Core\n- src/a.c\n### Helpers\n- lib/',
  '## In scope\n- `src/a.c` for the inner loop\n- everything under `lib/`\n- Nothing else',
  '## What you can modify\n\n| Path | What |\n|---|---|\n| `src/a.c` | packer |\n| `lib/` | helpers |',
  '- **Allowed paths to write**: `src/a.c`, `lib/`. No changes elsewhere.\n- **No network calls**',
  'Allowed paths: `src/a.c`, `lib/` only. No other files.\n\n- Try a lookup table\n- See `notes.md`',
  'You may ONLY modify these files:\n\n1. `src/a.c` — the packer\n2. `lib/`',
  'Only edit `src/a.c` and `lib/`.',
  '## Scope\nOnly `src/a.c` and `lib/`.',
  'Allowed: `src/a.c`. Also `lib/`.',
  '## In scope\n- Faster parsing\n## Files in scope\n- `src/a.c`\n- `lib/`',
  '## Files in scope\n- `src/a.c` — also holds the tables, the codes, etc.\n- `lib/`',
  'Make it fast. Modify only src/a.c and files under lib/.',
  'Only `src/a.c` and `lib/` may change.',
  '`src/a.c` and `lib/` are the only files you may edit.',
  'Keep your changes within `src/a.c` and `lib/`.',
  'Do not modify any file other than `src/a.c` and `lib/`.',
  'Never touch anything outside `src/a.c` or `lib/`.',
  'Everything except `src/a.c` and `lib/` is read-only.',
  'Edit `src/a.c` and `lib/`. Do not touch anything else.',
  'You may edit:\n- `src/a.c`\n- `lib/`\n\nEverything else is off limits.',
  '## Files to modify\n- `src/a.c`\n- `lib/`\n## Off limits\n- Everything else',
  '**What you CAN do:**\n- Modify `src/a.c` — this is the only file you edit. Everything is fair game.\n- Change `lib/`\n- Use any library',
  '## What you can do\n- Change `src/a.c` and `lib/`, and no other file.',
  '## Files in scope\n- `src/a.c`\n\n## Notes\nYou may also tune the flags in `lib/` if it helps.',
  '## Files in scope\n- `src/a.c`\n- `lib/`\n\n## Rules\n- Do not change the tests.\n- Do not edit `setup.py` unless you must.',
])('%j allows src/a.c and lib/', (plan) => {
  expect(read(plan)).toEqual({ allow: ['src/a.c', 'lib/'], frozen: [], warnings: [] });
});

test.each([
  '**What you CAN do:**\n- Change `train.py`, and no other file.\n\n**What you CANNOT do:**\n- Change `a.py`, which is read-only.\n- Modify the evaluation harness. It is in `a.py`.',
  '1. **Read the in-scope files**:\n   - `README.md` — context.\n   - `a.py` — the judge. Do not modify.\n   - `train.py` — the only file you modify.',
  '## Files in scope\n- `train.py` — the model\n- `a.py` — the judge (read-only)',
  '## Read-only\n- a.py\n\nEditable:\n- train.py',
  '## Read-only\n- a.py\n### Editable\n- train.py',
  'Read-only: a.py\nEditable:\n- train.py',
  'Only modify `train.py`; do not touch `a.py`.',
  '| Editable | Read-only |\n|---|---|\n| `train.py` | `a.py` |',
  '| File | Can edit? |\n|---|---|\n| `train.py` | Yes |\n| `a.py` | No |\n\nNothing else may change.',
])('%j allows train.py and freezes a.py', (plan) => {
  expect(read(plan)).toEqual({ allow: ['train.py'], frozen: ['a.py'], warnings: [] });
});

test('an exception that is a path is frozen, and a placeholder is any name', () => {
  expect(read('Allowed paths: `runs/<id>/a.md`, `src/` except `src/eval.py`')).toEqual({
    allow: ['runs/*/a.md', 'src/'],
    frozen: ['src/eval.py'],
    warnings: [],
  });
});

test.each([
  '## Files in scope\n- `src/a.c`\n- The parser and its helpers',
  '## Files in scope\n- `src/a.c` and related headers',
  '## Files in scope\n- `src/a.c`, `src/b.c`, etc.',
  '## Files in scope\n- `src/a.c` (and its header)',
  '## Files in scope (not exhaustive)\n- `src/a.c`',
  '## Files in scope\nThe work lies mostly in `crates/core/`:\n- `a.rs`',
  '## Files in scope\nAnything that helps, such as:\n- `src/a.c`',
  '## Files in scope\n- `src/a.c`\n\n## Notes\nFeel free to add new files.',
  '## Files in scope\n- `src/a.c`\n\nEverything else is fair game too.',
  '## Files in scope\nThe parser.',
  '## Files in scope\n- `src/a.c`\n\nThis list is not exhaustive.',
  '## Files in scope\n- `src/a.c`\n\nTouch other files only if you must.',
  '## In scope\n- Faster parsing\n- `src/a.c`',
  'Only edit `src/a.c` and whatever it needs.',
  'Only edit `src/a.c` when the profile points there.',
  'Only change the constants in `config.py`.',
  'In the first phase, only modify `src/a.c`.',
  '## Phase 1\nOnly modify `src/a.c`.\n## Phase 2\nRewrite the rest.',
  'The hot loop is in `src/a.c`. Do not touch anything else.',
  '**What you CAN do:**\n- Modify `train.py` — everything is fair game',
  '- `train.py` — the file you modify',
  '## Scope\n- `src/a.c`',
  '## Read-only\nAll of it. You may edit:\n- train.py',
  'Do not modify `a.py` unless it has a bug.',
  'Do not modify `a.py`. Unless it has a bug, that is.',
  "Do not modify `train.py`'s scoring.",
  'Do not edit `train.py::evaluate`.',
  'Do not change the `evaluate` function in `train.py`.',
  'Do not edit `gen/api.ts` by hand.',
  'If the tests fail, do not edit `a.py`.',
  'Do not touch the benchmark inputs.',
  '- `train.py` — read-only, except for the constants',
  '## Off limits\n- `train.py` — the scoring function only',
  '## Off limits\n- Test files\n- Build configuration',
  '## Off limits\nWhatever the judge needs.',
])('%j is not enforced, and gets one warning', (plan) => {
  expect(read(plan)).toEqual({ allow: [], frozen: [], warnings: [expect.stringContaining('scope.')] });
});

test('the paths in a longer prohibition are frozen, and the rest is warned of', () => {
  expect(read('Do not modify `a.py`, `data/`, or the test fixtures.')).toMatchObject({
    frozen: ['a.py', 'data/'],
    warnings: [expect.stringContaining('test fixtures')],
  });
});

test.each([
  '## Off limits\n- `src/`\n  - except `src/a.c`',
  '## Off limits\n- `src/`\n\nExceptions:\n- `src/a.c`',
])('the exception in %j is not frozen with its folder', (plan) => {
  expect(read(plan)).toMatchObject({
    allow: [],
    frozen: [],
    warnings: expect.arrayContaining([expect.stringContaining('both rules out src/')]),
  });
});

test('a frozen folder does not take away the work within it', () => {
  expect(read('Only edit `src/a.c`.\n\n## Off limits\n- `src/`')).toEqual({
    allow: ['src/a.c'],
    frozen: [],
    warnings: [expect.stringContaining('both rules out src/')],
  });
});

test.each([
  ['Do not touch the tests.', { allow: [], frozen: ['test/'] }],
  ['Do not edit `a.py` by hand.', { allow: [], frozen: ['a.py'] }],
  ['You may edit `train.py`. Never change the benchmark.', { allow: ['train.py'], frozen: [] }],
])('%j needs no warning where the goal has %j', (plan, goal) => {
  expect([read(plan).warnings.length > 0, read(plan, goal).warnings]).toEqual([true, []]);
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
  '## Allowed paths\nDo not touch:\n- a.py',
  '## Read-only\nLook, but do not touch.\n- a.py',
  '## Read-only\n- a.py\n- all of `lib/` except `lib/x.py`',
  'Read-only: a.py\nAllowed paths: anything but tests',
])('the prose in %j neither adds to the list nor takes from it', (plan) => {
  expect(read(plan)).toMatchObject({ allow: [], frozen: ['a.py'] });
});

test.each([
  'The cache is read-only: see `a.py`.',
  '## Example\n```\nRead-only: a.py\n```',
  '<!--\nRead-only: a.py\n-->',
  'Forbidden fruit tastes best, they say.',
  'The hot loop is in `src/a.c`. Start there, and run `bench/run.sh` to measure.',
  'Improve `score()` in `train.py`. Update `notes.md` as you go.',
  'Only `src/a.c` is slow. It only reads `data/`.',
  'Do not forget to run `tests/all.sh`. Never delete `a.py` by mistake.',
  'This change does not modify `a.py`. The tests do not touch `data/`.',
  'Do not change the public API of `src/a.c`. Only change one file at a time.',
  'Only change the model. Do not change `learning_rate` or `model.forward`.',
  '`db.py` opens the store (read-only), and `b.py` has frozen layers.',
  'You can add a cache in `src/a.c`.',
  '## In scope\n- Faster encoding/decoding\n\n## Out of scope\n- A new interface',
  '## What you cannot do\n- Install packages that are not in `pyproject.toml`\n- Look at `data/test.csv`',
  '# Read-only replicas\n\n## Files\n- `src/replica.c` — the reader',
  '## Files\n- `train.py` — the model\n- `a.py` — the judge',
  'Off limits: none',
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

test('no words can allow a path that the plan only rules out, or give a path that it lacks', () => {
  const words =
    'the files,in,only,and,or,not,except,edit,you may,do not,## Files in scope,Off limits,nothing else';
  const piece = fc.constantFrom(...words.split(','), '\n- ', '\n\n', '.', ':', '—', '`src/`', '`b.py`');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 25 }), (pieces) => {
      const { allow, frozen } = read(`Do not modify \`a.py\`.\n\n${pieces.join(' ')}`);
      expect(frozen).toContain('a.py');
      for (const path of [...allow, ...frozen.slice(1)]) expect(pieces).toContain(`\`${path}\``);
    }),
    SEEDED,
  );
});

test.each(['a', '(', '{', ' ', 'a ', '. ', '| '])(
  'a plan of the largest size, with one line of %j, is read',
  (piece) => {
    expect(
      read(`## Read-only x${piece.repeat(LIMITS.plan / 4)}x\n- x${piece.repeat(LIMITS.plan / 4)}x`).frozen,
    ).toEqual([]);
  },
);
