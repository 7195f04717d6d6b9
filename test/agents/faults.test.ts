import { describe, test } from 'vitest';
import { RAISE, steps, total, until, useRuns } from './harness.js';
import { TOKENS } from './server/index.js';

const startRun = useRuns();

const CLAUDE_REQUEST_USD = 0.00504;
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

// These tests mostly wait, so they run side by side.
describe.concurrent('faults of the service', () => {
  // codex names a reset to the minute, so its test waits for up to one.
  test.for(['codex', 'claude'])(
    '%s carries on after a usage limit resets, with no iteration spent',
    async (engine, { expect }) => {
      let reset;
      const times = [];
      const run = await startRun({
        engine,
        propose(request) {
          times.push(Date.now());
          reset ??= inSeconds(6);
          return times.length === 1 ? { limitUntil: reset } : steps(RAISE)(request);
        },
      });
      expect((await run.ended()).status).toMatchObject({ status: 'completed', waiting_until: null });
      expect(run.iterations()).toMatchObject([{ iteration: 1, verdict: 'accept' }]);
      expect(times[1]).toBeGreaterThanOrEqual(reset * 1000);
    },
  );

  test('opencode is not left to wait out a retry-after of hours', async ({ expect }) => {
    let refusals = 0;
    const propose = (request) => (refusals++ === 0 ? { limitUntil: inSeconds(7200) } : steps(RAISE)(request));
    const run = await startRun({ engine: 'opencode', propose });
    await run.ended();
    expect(run.iterations()).toMatchObject([{ iteration: 1, verdict: 'accept' }]);
  });

  test.for(['codex', 'gemini', 'claude'])(
    'when 500s make %s give up, the loop asks again from a clean checkout',
    async (engine, { expect }) => {
      let calls = 0;
      const run = await startRun({
        engine,
        propose(request) {
          if (request.toolResults.length > 0) return calls === 1 ? { status: 500 } : { say: 'Done.' };
          return ++calls === 1
            ? { shell: 'echo 50 > score.txt' }
            : { shell: 'grep -qx 1 score.txt && echo 2 > score.txt' };
        },
      });
      await run.ended();
      expect(calls).toBe(2);
      expect(run.iterations()).toMatchObject([{ iteration: 1, verdict: 'accept', a: { value: 2 } }]);
    },
  );

  test.for(['claude', 'codex'])(
    "%s's usage limit shows in the status, and the run can be stopped meanwhile",
    async (engine, { expect }) => {
      const reset = inSeconds(3 * 24 * 3600);
      const run = await startRun({
        engine,
        env: { TZ: 'Asia/Kolkata' },
        propose: () => ({ limitUntil: reset }),
      });
      await until(() => run.requests('propose').length > 0);
      await until(async () => (await run.status()).waiting_until);

      const { status, current_phase, waiting_until } = await run.status();
      expect([status, current_phase]).toEqual(['running', 'IDLE']);
      const secondsLate = Date.parse(waiting_until) / 1000 - reset;
      expect(secondsLate).toBeGreaterThanOrEqual(0);
      expect(secondsLate).toBeLessThan(65);

      await run.stop();
      expect((await run.ended()).status).toMatchObject({ status: 'stopped', waiting_until: null });
      expect(run.iterations()).toEqual([]);
      expect(run.requests('propose')).toHaveLength(1);
    },
  );

  test.for([
    ['claude', 'claude auth login'],
    ['codex', 'codex login'],
    ['gemini', 'GEMINI_API_KEY'],
    ['opencode', 'opencode auth login'],
  ])('a 401 for %s ends the run at its first call, with the mend', async ([engine, mend], { expect }) => {
    const run = await startRun({ engine, bootstrap: () => ({ status: 401 }) });
    const { exitCode, stderr, status } = await run.ended();
    expect(exitCode).toBe(70);
    expect(stderr).toContain(mend);
    expect(status).toMatchObject({ status: 'error', error: expect.stringContaining(mend) });
    expect(run.requests('propose')).toEqual([]);
  });

  test.for(['require', 'off'])(
    'a claude call that is stopped midway is paid for, with --sandbox %s',
    async (sandbox, { expect }) => {
      const run = await startRun({
        engine: 'claude',
        flags: ['--sandbox', sandbox],
        propose: steps(RAISE, { hang: true }),
      });
      await until(() => run.requests('propose').length === 2);
      await run.stop('--now');
      const { status } = await run.ended();
      expect(status.status).toBe('stopped');
      // One request to bootstrap, and one of the proposal.
      expect(status.cost_usd).toBeCloseTo(2 * CLAUDE_REQUEST_USD, 6);
      expect(total(run.ledger(), 'cost_usd')).toBeCloseTo(2 * CLAUDE_REQUEST_USD, 6);
      expect(total(run.ledger(), 'tokens')).toBe(2 * TOKENS.total);
    },
  );

  test('claude stops within one request of the cost cap', async ({ expect }) => {
    const flags = ['--max-cost-usd', '0.012', '--max-iters', '5'];
    const run = await startRun({ engine: 'claude', flags, propose: () => RAISE });
    const { status } = await run.ended();
    expect(status.stop_reason).toBe('budget_or_iteration_cap');
    expect(status.cost_usd).toBeCloseTo(3 * CLAUDE_REQUEST_USD, 6);
  });
});
