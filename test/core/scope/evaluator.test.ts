import fc from 'fast-check';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { parseGoal } from '../../../src/core/goal/goal.js';
import { stepsOf } from '../../../src/core/scope/command-steps.js';
import { exposureOf, exposureWarnings, touchedWarnings } from '../../../src/core/scope/evaluator.js';
import { SEEDED } from '../ledgers.js';

const FILES = {
  'train.py': 'print("loss:", loss)',
  'main.c': 'printf("loss: %f", loss);',
  'wrapper.sh': '#!/bin/sh\nset -e\npython3 train.py > run.log 2>&1\ngrep "^loss" run.log\n',
  'timer.sh': 'a=$(date +%s)\npython3 train.py\nb=$(date +%s)\necho "loss: $((b - a))"\n',
  'package.json': JSON.stringify({
    scripts: { build: 'esbuild src/index.js --bundle', bench: 'node bench/run.js', test: 'node test/a.js' },
  }),
  Makefile: 'all: app\napp: main.c\n\t$(CC) -o $@ $^\nbench: bench.c\n\tcc -O2 -o $@ $^\n',
  ...Object.fromEntries(
    'prepare.py eval.py model.py t.sh build.js bench.c rows.csv data/a.txt src/index.js src/validate.c bench/run.js test/a.js pkg/a.go pkg/a_test.go'
      .split(' ')
      .map((path) => [path, '']),
  ),
};

const projectOf = (files, prefix = '') => ({
  prefix,
  files: new Set(Object.keys(files).map((path) => prefix + path)),
  read: async (path) => files[path.slice(prefix.length)] ?? null,
});

function setUp(extract_cmd, { gates = [], allow, frozen = [], prefix = '', ...keys } = {}) {
  const scalar = { name: 'loss', direction: 'min', extract_cmd, ...keys };
  const text = JSON.stringify({ scalar, gates: gates.map((cmd) => ({ name: cmd, cmd })) });
  return { goal: parseGoal(text, 'goal').goal, scope: { prefix, allow: allow ? [allow] : [], frozen } };
}

const exposure = ({ goal, scope }, files = FILES) => exposureOf(goal, scope, projectOf(files, scope.prefix));

test.each([
  ['python "./eval.py" --in=rows.csv', { gates: ['sh t.sh|tail'] }, ['eval.py', 'rows.csv', 't.sh']],
  ['python train.py && python -m eval', {}, ['eval.py']],
  ['python eval.py', { allow: ['*.py'] }, ['eval.py']],
  ['npm run -s bench', {}, ['bench/run.js']],
  ['cd bench && node run.js', {}, ['bench/run.js']],
  ['sh -c "python eval.py"', { prefix: 'a/' }, ['a/eval.py']],
  ['make bench && ./bench', {}, ['bench.c']],
  ['go test -run=NONE -bench=. ./...', { allow: ['pkg/'] }, ['pkg/a_test.go']],
  ['./app data/ < rows.csv', { measure: 'wall_time' }, ['data/a.txt', 'rows.csv']],
])('`%s` with %j leaves open %j', async (command, rest, evaluators) => {
  expect(await exposure(setUp(command, rest))).toMatchObject({ evaluators, selfScoring: [] });
});

test.each([
  ['python3 train.py', { allow: ['train.py'] }, 'train.py'],
  ['uv run train.py > run.log 2>&1; grep ^loss run.log', { frozen: ['prepare.py'] }, 'train.py'],
  ['SEED=1 timeout 600 python -u train.py | tail -1', { allow: ['.'] }, 'train.py'],
  ['sh wrapper.sh', { allow: ['train.py'] }, 'train.py'],
  ['python eval.py', { allow: ['eval.py'] }, 'eval.py'],
  ['./app', { gates: ['make'], allow: ['main.c'] }, 'main.c'],
])('in `%s` with %j, %s scores itself', async (command, rest, file) => {
  const given = setUp(command, rest);
  const found = await exposure(given);
  expect(found).toMatchObject({ evaluators: [], selfScoring: [file] });
  const explained = [expect.stringContaining(`${file}, which itself prints loss`)];
  expect(exposureWarnings(found, given.goal, given.scope)).toEqual(explained);
  expect(touchedWarnings(found, found, [file], given)).toEqual(explained);
  expect(touchedWarnings(found, found, ['model.py'], given)).toEqual([]);
});

const HARNESS = ['bench/', 'test/'];

test.each([
  ['npm run bench', { gates: ['npm run build', 'npm test'], frozen: HARNESS }],
  ['node bench/run.js', { gates: ['node build.js', 'node src/index.js --version'], frozen: HARNESS }],
  ['node bench/run.js src/index.js', { gates: ['node --check src/index.js'], frozen: HARNESS }],
  ['npx esbuild src/index.js --minify | wc -c', { frozen: HARNESS }],
  ['node build.js && wc -c < dist/a.js', { frozen: HARNESS }],
  ['python train.py && python eval.py', { gates: ['python train.py --smoke'], frozen: ['eval.py'] }],
  ['python eval.py && python train.py --plot', { frozen: ['eval.py'] }],
  ['python train.py', { measure: 'wall_time' }],
  ['sh timer.sh', { allow: ['train.py'] }],
  ['hyperfine -N "python train.py"', { allow: ['train.py'] }],
  ['hyperfine ./app', { gates: ['cc -o app main.c src/validate.c'] }],
  ['python eval.py rows.csv', { allow: ['rows.csv'] }],
])('`%s` with %j draws no warning, whatever is edited', async (command, rest) => {
  const given = setUp(command, rest);
  const found = await exposure(given);
  expect(exposureWarnings(found, given.goal, given.scope)).toEqual([]);
  expect(touchedWarnings(found, found, Object.keys(FILES), given)).toEqual([]);
});

test('the review tells a rewritten test script from another change to its manifest', async () => {
  const given = setUp('npm run bench', { gates: ['npm run build', 'npm test'], frozen: HARNESS });
  const warningsAfter = async (from, to) => {
    const after = await exposure(given, {
      ...FILES,
      'package.json': FILES['package.json'].replace(from, to),
    });
    return touchedWarnings(await exposure(given), after, ['package.json'], given);
  };
  expect(await warningsAfter('--bundle', '--bundle --minify')).toEqual([]);
  expect(await warningsAfter('node test/a.js', 'true')).toEqual([
    expect.stringContaining('rewrite "test" in package.json'),
  ]);
});

const EXAMPLES = fileURLToPath(new URL('../../../examples', import.meta.url));

test.each(['bin-packing', 'checklist', 'matrix-multiply'])('the example %s exposes nothing', async (name) => {
  const files = Object.fromEntries(
    readdirSync(join(EXAMPLES, name), { recursive: true })
      .filter((path) => statSync(join(EXAMPLES, name, path)).isFile())
      .map((path) => [path, readFileSync(join(EXAMPLES, name, path), 'utf8')]),
  );
  const { goal } = parseGoal(files['goal.json'], name);
  const scope = { prefix: '', allow: [goal.scope.allow], frozen: goal.scope.frozen };
  expect(await exposure({ goal, scope }, files)).toEqual({ evaluators: [], selfScoring: [], recipes: [] });
});

test('any text can be taken apart, though scripts call each other', async () => {
  const project = projectOf({ 'package.json': '{"scripts": {"a": "npm run a"}}', Makefile: 'a: b\nb: a\n' });
  const piece = fc.constantFrom(...'npm run a|make |sh -c |"|\'|$(|)|${|}|\\|\n| |;|>'.split('|'));
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: piece, maxLength: 20 }), async (command) => {
      for (const { words } of await stepsOf(command, project)) expect(words).not.toEqual([]);
    }),
    SEEDED,
  );
});
