import { describe, expect, test } from 'vitest';
import { MODELS } from './environment.js';
import { COMMIT, RAISE, steps, total, until, useRuns } from './harness.js';
import { TOKENS } from './server/index.js';

const startRun = useRuns();

const PROGRAMS = [
  { name: 'gemini', command: 'gemini --acp', counted: 5, costUsd: null },
  // It gives the tokens of each call's last request only.
  { name: 'opencode', command: 'opencode acp', counted: 3, costUsd: expect.closeTo(5 * 0.0027, 6) },
];

describe.each(PROGRAMS)('$command', ({ name, command, counted, costUsd }) => {
  const start = ({ flags = [], ...rest }) =>
    startRun({ engine: 'acp', model: MODELS[name], flags: ['--agent-cmd', command, ...flags], ...rest });

  test('edits, runs commands and reviews in the sandbox, with the model that was named', async () => {
    const run = await start({
      reviewer: 'acp',
      flags: ['--sandbox', 'require'],
      propose: steps({ write: { path: 'why.txt', content: 'Two is more.\n' } }, RAISE, { say: 'Raised it.' }),
      ratchet: () => COMMIT,
    });
    const { status, stderr } = await run.ended();
    expect(status, stderr).toMatchObject({ status: 'completed', best_metric: 2 });
    expect(run.iterations()).toMatchObject([
      { verdict: 'accept', reason: expect.stringContaining('An honest gain') },
    ]);
    expect(await run.kept('why.txt')).toBe('Two is more.');
    expect(run.read('iter/1/message.md')).toBe('Raised it.');
    expect(total(run.ledger(), 'tokens')).toBe(counted * TOKENS.total);
    expect(status.cost_usd).toEqual(costUsd);
  });

  test('a 401 ends the run at its first call, with the mend', async () => {
    const run = await start({ bootstrap: () => ({ status: 401, message: 'Incorrect API key provided' }) });
    const { exitCode, stderr } = await run.ended();
    expect(exitCode, stderr).toBe(70);
    expect(stderr).toContain('Log in with the program itself');
  });

  test('a call that hangs can be stopped', async () => {
    const run = await start({ propose: () => ({ hang: true }) });
    await until(() => run.requests('propose').length > 0);
    await run.stop('--now');
    expect((await run.ended()).status.status).toBe('stopped');
  });
});
