import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readJson, scratchFolder } from '../support/files.js';
import { makeHome, ROOT } from '../support/home.js';

async function runExample(name, ...flags) {
  const env = makeHome({ env: { TMPDIR: scratchFolder('examples') } }).env;
  const { stdout } = await execa(process.execPath, ['examples/run.mjs', name, '--json', ...flags], {
    cwd: ROOT,
    env,
    extendEnv: false,
    reject: false,
  });
  return readJson(JSON.parse(stdout).task_dir, 'review.json');
}

test('bin-packing goes from about 4% excess to under 2%, on the held-out splits too', async () => {
  const { verdict, iterations, b, c } = await runExample('bin-packing');
  expect(verdict).toBe('SHIPPED');
  expect(iterations[0].a).toBeCloseTo(4, 0);
  expect(Math.max(iterations.at(-1).a, b.best, c.at_best)).toBeLessThan(2);
});

test('checklist comes to pass every gate', async () => {
  expect(await runExample('checklist')).toMatchObject({ verdict: 'SHIPPED', b: { best: 1 } });
});

test('matrix-multiply samples its timings, and passes its gate', async () => {
  const { iterations, malformed } = await runExample('matrix-multiply', '--max-iters', '3');
  expect(malformed).toEqual([]);
  expect(iterations).toHaveLength(4);
  for (const { reject_gate, a } of iterations)
    expect([reject_gate === null || reject_gate === 'no_improvement', a > 0]).toEqual([true, true]);
});
