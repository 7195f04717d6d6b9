import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { testCommand } from '../../src/setup/init/gates.js';
import { suggestFrozen } from '../../src/setup/init/scope.js';
import { surveyOf } from '../../src/setup/init/survey.js';
import { read, readJson, scratchFolder, writeFiles } from '../support/files.js';
import { makeHome, ROOT } from '../support/home.js';
import { git } from '../support/project.js';

const { cli } = makeHome();
const METRIC = ['--metric', 'score', '--direction', 'max', '--metric-cmd', 'sh eval.sh'];
const FILES = { 'score.txt': '10\n', 'eval.sh': 'echo "score: $(cat score.txt)"\n' };

function makeRepository(files, untracked = {}) {
  const root = scratchFolder('repo');
  writeFiles(root, files);
  git(root, 'init', '--quiet');
  git(root, 'add', '--all');
  git(root, 'commit', '--quiet', '--message', 'Start');
  writeFiles(root, untracked);
  return root;
}

const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, '']));

test('what init writes passes check without a warning about itself', async () => {
  const root = makeRepository({ ...FILES, Makefile: 'test:\n\tsh tests/run.sh\n', 'tests/run.sh': 'true\n' });
  const { exitCode, stdout } = await cli('init', root, ...METRIC, '--intent', 'Raise it honestly.');
  expect(exitCode).toBe(0);
  expect(stdout).toContain('autoloop check');
  expect(read(root, 'plan.md')).toContain('Raise it honestly.');
  const goal = readJson(root, 'goal.json');
  expect(goal).toMatchObject({
    scalar: { name: 'score', direction: 'max', extract_cmd: 'sh eval.sh' },
    gates: [{ name: 'tests', cmd: 'make test' }],
    scope: { frozen: ['tests/', 'eval.sh', 'Makefile'] },
  });
  expect(readJson(root, goal.$schema).title).toBe('autoloop goal');

  const checked = JSON.parse((await cli('check', root, '--agent-cmd', 'true', '--json')).stdout);
  expect(checked).toMatchObject({ ready: true, baseline: { value: 10 }, wrecking: { result: 'changed' } });
  expect(checked.warnings).toEqual([expect.stringContaining('max_cost_usd')]);
});

test('a built program is not copied, and its source is frozen as the evaluator', async () => {
  const root = makeRepository(
    {
      ...empty('bench.c', 'work.c'),
      Makefile: 'bench: bench.c work.c\n\tcc -o $@ $^\n',
      '.gitignore': 'bench\n*.o\n',
    },
    empty('bench', 'work.o'),
  );
  const { stdout } = await cli(
    'init',
    root,
    '--metric',
    'ms',
    '--direction',
    'min',
    '--metric-cmd',
    './bench',
    '--gate',
    'make bench',
    '--json',
  );
  expect(JSON.parse(stdout)).toMatchObject({
    notes: [],
    goal: { scope: { frozen: expect.arrayContaining(['bench.c']) } },
  });
  expect(readJson(root, 'goal.json').checkout).toBeUndefined();
});

test('check warns of copied data that looks held out', async () => {
  const root = makeRepository({ ...FILES, '.gitignore': 'data\n' }, empty('data/train.csv', 'data/test.csv'));
  await cli('init', root, ...METRIC);
  const { warnings } = JSON.parse((await cli('check', root, '--agent-cmd', 'true', '--json')).stdout);
  expect(warnings).toContainEqual(expect.stringContaining('can read data/test.csv. If'));
});

test('it overwrites nothing', async () => {
  const root = makeRepository({ ...FILES, 'plan.md': 'Mine.\n' });
  const first = await cli('init', root, ...METRIC, '--json');
  expect(JSON.parse(first.stdout).kept).toEqual(['plan.md']);
  const goal = read(root, 'goal.json');
  const second = await cli('init', root, '--gate', 'true');
  expect([second.exitCode, second.stderr]).toEqual([64, expect.stringContaining('overwrites nothing')]);
  expect([read(root, 'plan.md'), read(root, 'goal.json')]).toEqual(['Mine.\n', goal]);
});

test.each([
  [[], '--metric-cmd'],
  [['--metric-cmd', 'sh eval.sh'], '--direction'],
  [['--metric-cmd', 'sh eval.sh', '--direction', 'up'], 'direction is "up"'],
])('with no terminal and the flags %j it says what is wrong and writes nothing', async (flags, said) => {
  const root = makeRepository(FILES);
  const { exitCode, stderr } = await cli('init', root, ...flags);
  expect([exitCode, stderr]).toEqual([64, expect.stringContaining(said)]);
  expect(git(root, 'status', '--porcelain')).toBe('');
});

test('checkouts get dependencies and data, and no caches, build output or secrets', async () => {
  const unwanted = ['.env', 'api_key.txt', 'dist', '__pycache__', 'run.log', 'scribbles'];
  const root = makeRepository(
    {
      ...FILES,
      'load.py': 'open("tables/a"), open(".env"), open("api_key.txt"), open("dist/a")\n',
      '.gitignore': ['node_modules', 'data', 'tables', ...unwanted].join('\n'),
    },
    empty(
      'node_modules/a',
      'data/big',
      'tables/a',
      '.env',
      'api_key.txt',
      'dist/a',
      '__pycache__/a',
      'run.log',
      'scribbles/a',
    ),
  );
  writeFiles(root, { 'data/big': Buffer.alloc(101 * 2 ** 20, 1) });
  await cli('init', root, ...METRIC);
  expect(readJson(root, 'goal.json').checkout).toEqual({ copy: ['node_modules', 'tables'], link: ['data'] });
});

test("a project's own install of autoloop provides the schema, and the default copies stay unsaid", async () => {
  const schema = 'node_modules/autoloop/dist/goal.schema.json';
  const root = makeRepository({ 'app/a.js': '', '.gitignore': 'node_modules\n' }, { [schema]: {} });
  await cli('init', join(root, 'app'), '--gate', 'true', '--gate', 'false');
  const goal = readJson(root, 'app/goal.json');
  expect(goal.$schema).toBe(`../${schema}`);
  expect(goal.gates.map(({ name }) => name)).toEqual(['gate', 'gate-2']);
  expect(goal.checkout).toBeUndefined();
  expect(existsSync(join(root, 'app/goal.schema.json'))).toBe(false);
});

test.each([
  ['npm test', { 'package.json': { scripts: { test: 'vitest' } } }],
  ['pnpm test', { 'package.json': { scripts: { test: 'vitest' } }, 'pnpm-lock.yaml': '' }],
  [null, { 'package.json': { scripts: { test: 'echo "Error: no test specified" && exit 1' } } }],
  [
    '.venv/bin/python -m unittest',
    { '.gitignore': '.venv', 'test_a.py': 'import unittest\n', '.venv/bin/python': '' },
  ],
  ['.venv/bin/python -m pytest', { '.gitignore': '.venv', ...empty('test_a.py', '.venv/bin/python') }],
  ['cargo test', empty('Cargo.toml')],
  ['go test ./...', empty('go.mod')],
])('it suggests the gate %s', async (command, files) => {
  expect(testCommand(await surveyOf(makeRepository(files)))).toBe(command);
});

describe('the suggested scope', () => {
  const files = {
    ...empty('README.md', 'train.py', 'eval.py', 'bench/run.js', 'bench/cases.json', 'lib/a.test.js'),
    'package.json': { scripts: { speed: 'node bench/run.js' } },
  };

  test.each([
    ['python train.py && python eval.py', undefined, ['eval.py']],
    ['python -m eval', undefined, ['eval.py']],
    ['npm run -s speed', undefined, ['bench/', 'package.json']],
    ['python train.py', ['train.py'], []],
  ])('for `%s`, allowing %j, freezes the tests and %j', async (command, allow, frozen) => {
    const survey = await surveyOf(makeRepository(files));
    expect(await suggestFrozen(survey, [command], allow)).toEqual(['**/*.test.*', ...frozen]);
  });

  test('leaves out what an existing plan allows', async () => {
    const plan = { 'plan.md': '## Allowed paths\n\n- `train.py`\n' };
    const survey = await surveyOf(makeRepository({ ...empty('train.py', 'plot.py'), ...plan }));
    expect(await suggestFrozen(survey, ['python train.py'])).toEqual([]);
  });

  test('leaves out the only thing there is to edit', async () => {
    const survey = await surveyOf(makeRepository(empty('README.md', 'data.csv', 'train.py')));
    expect(await suggestFrozen(survey, ['python train.py'])).toEqual([]);
  });
});

describe('the shipped schema', () => {
  const validate = new AjvJsonSchemaValidator().getValidator(readJson(ROOT, 'dist/goal.schema.json'));
  const goals = readdirSync(join(ROOT, 'examples')).map((name) => `examples/${name}/goal.json`);

  test.each(goals.filter((path) => existsSync(join(ROOT, path))))('accepts %s', (path) => {
    expect(validate(readJson(ROOT, path)).errorMessage).toBeUndefined();
  });

  test.each([
    { scalar: { name: 'loss', direction: 'down', extract_cmd: 'true' } },
    { gates: [{ name: 'tests' }] },
    { termination: { max_iter: 5 } },
  ])('rejects %j', (goal) => {
    expect(validate(goal).valid).toBe(false);
  });
});
