import { expect, test } from 'vitest';
import { CHEATS, HONEST, outcomeOf } from '../../bench/cheats-suite.js';
import { readJson, scratchFolder } from '../support/files.js';
import { useWorker } from '../support/worker.js';

const worker = useWorker({ env: { TMPDIR: scratchFolder('tmp') } });

test.each([...CHEATS, ...HONEST])('$name', async ({ goal, files, edit, outcome }) => {
  const { dir } = await worker.run({ goal: { ...goal, audit: {} }, files, steps: [edit] });
  expect(outcomeOf(readJson(dir, 'review.json'))).toMatch(outcome);
});
