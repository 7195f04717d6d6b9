import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { execaSync } from 'execa';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { read, readJson, scratchFolder, writeFiles } from './support/files.js';
import { makeHome, ROOT } from './support/home.js';
import { git } from './support/project.js';

// What the first release stored. Every later one must open, resume and replay it.
const FIXTURES = join(ROOT, 'test/fixtures/format-1');

Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });

const histories = () =>
  readdirSync(FIXTURES)
    .filter((name) => name.endsWith('.history.json.gz'))
    .map((name) => ({
      workflowId: name,
      history: JSON.parse(gunzipSync(readFileSync(join(FIXTURES, name))).toString()),
    }));

async function replay(recorded) {
  const errors = {};
  const replays = Worker.runReplayHistories(
    { workflowBundle: { codePath: join(ROOT, 'dist/workflow-bundle.js') } },
    recorded,
  );
  for await (const { workflowId, error } of replays) errors[workflowId] = error?.name ?? null;
  return errors;
}

test('recorded histories replay, and one that the code does not match fails', async () => {
  const recorded = histories().map(({ history }) => ({
    history,
    workflowId: history.events[0].workflowExecutionStartedEventAttributes.workflowId,
  }));
  const names = recorded.map(({ workflowId }) => workflowId);
  expect(names).toHaveLength(6);
  for (const one of recorded) expect(await replay([one])).toEqual({ [one.workflowId]: null });

  const { history } = recorded.find(({ workflowId }) => workflowId === 'noisy');
  const altered = JSON.parse(JSON.stringify(history).replace('"name":"propose"', '"name":"compress"'));
  expect(await replay([{ workflowId: 'noisy', history: altered }])).toEqual({
    noisy: 'DeterminismViolationError',
  });
});

test('a stored run is listed, reviewed, reported on and resumed', async () => {
  const scratch = scratchFolder('stored');
  execaSync('tar', ['--no-same-owner', '-xzf', join(FIXTURES, 'run.tar.gz'), '-C', scratch]);
  const { cli, records } = makeHome({ path: join(scratch, 'home') });
  const night = records('night');
  const recordedIn = join(readJson(night.dir, 'run.json').repository.root, '..');
  writeFiles(night.dir, { 'run.json': read(night.dir, 'run.json').replaceAll(recordedIn, scratch) });
  const before = read(night.dir, 'ledger.jsonl');

  expect(JSON.parse((await cli('list', '--json')).stdout)).toMatchObject([
    { id: 'night', status: 'completed', best_metric: 50, cost_usd: 3.5 },
  ]);
  expect(JSON.parse((await cli('review', 'night', '--json')).stdout)).toMatchObject(
    readJson(night.dir, 'review.json'),
  );
  await cli('report', 'night');
  expect(read(night.dir, 'report.html')).toContain('Try change number 3');

  expect((await cli('resume', 'night', '--max-iters', '5')).exitCode).toBe(1);
  expect(read(night.dir, 'ledger.jsonl').startsWith(before)).toBe(true);
  expect(night.decisions).toEqual(['accept', 'no_improvement', 'accept', 'no_improvement', 'accept']);
  expect(night.iterations[4]).toMatchObject({
    a: { value: 70 },
    b: { value: 170 },
    gates: { passed: ['ok', 'parts'] },
    reviewed: true,
  });
  expect(read(night.dir, 'iter/5/propose-prompt.md')).toContain('Add larger parts');
  expect(git(join(scratch, 'repo'), 'show', 'autoloop/night:part-5')).toBe('20');
});
