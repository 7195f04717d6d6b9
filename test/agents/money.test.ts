import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { RAISE, steps, until, useRuns } from './harness.js';

const startRun = useRuns();

const spent = (run) =>
  run
    .read('spend.jsonl')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ cost_usd }) => cost_usd);

test('claude finishes the call that ran into overage, and then waits for the reset', async () => {
  const reset = Math.floor(Date.now() / 1000) + 7200;
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': `${reset}`,
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    'anthropic-ratelimit-unified-overage-status': 'allowed',
  };
  const run = await startRun({
    engine: 'claude',
    flags: ['--max-iters', '3'],
    propose: (request) => ({ ...steps(RAISE)(request), headers }),
  });
  await until(() => run.requests('propose').length > 0);
  await until(async () => (await run.status()).waiting_until && run.iterations().length > 0);
  expect(Date.parse((await run.status()).waiting_until) / 1000 - reset).toBeCloseTo(1, -1);
  await run.stop();
  await run.ended();
  expect(run.iterations()).toMatchObject([{ verdict: 'accept' }]);
  expect(run.requests('propose')).toHaveLength(2);
  expect(spent(run).map(({ notional = false }) => notional)).toEqual([true, false]);
});

test('claude bills an API key ahead of a subscription, and the start says so', async () => {
  const run = await startRun({ engine: 'claude', env: { ANTHROPIC_API_KEY: 'dummy-key' } });
  const { stderr } = await run.ended();
  expect(stderr).toContain('ANTHROPIC_API_KEY is set, so claude bills it and not your subscription');
  expect(run.read('iter/1/propose.log')).toContain('"apiKeySource":"ANTHROPIC_API_KEY"');
  expect(spent(run).map(({ notional = false }) => notional)).toEqual([false, false]);
});

test.each(['claude', 'codex', 'gemini'])(
  'a login fault of %s passes, once a call has succeeded',
  async (engine) => {
    let refusing = true;
    const run = await startRun({
      engine,
      propose: (request) => (refusing ? { status: 401 } : steps(RAISE)(request)),
    });
    await until(() => run.requests('propose').length > 0);
    await until(async () => (await run.status()).waiting_until);
    refusing = false;
    expect((await run.ended()).status).toMatchObject({ status: 'completed', best_metric: 2 });
    expect(run.iterations()).toMatchObject([{ iteration: 1, verdict: 'accept' }]);
  },
);

test("a 503 from codex's token service is waited out", async () => {
  const tokens = createServer((_, response) => response.writeHead(503).end());
  await once(tokens.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void tokens.close());
  const url = `http://127.0.0.1:${tokens.address().port}`;
  const jwt = (claims) =>
    ['{}', JSON.stringify(claims), 'x'].map((part) => Buffer.from(part).toString('base64url')).join('.');
  const login = {
    id_token: jwt({}),
    access_token: jwt({ exp: 1 }),
    refresh_token: 'dummy',
    account_id: 'dummy',
  };
  const run = await startRun({
    engine: 'codex',
    env: { CODEX_REFRESH_TOKEN_URL_OVERRIDE: url },
    homeFiles: (config) => ({
      '.codex/auth.json': { tokens: login, last_refresh: new Date().toISOString() },
      '.codex/config.toml': `chatgpt_base_url = "${url}"\n${config('.codex/config.toml').replace(/env_key.*/, 'requires_openai_auth = true')}`,
    }),
    bootstrap: () => ({ status: 401 }),
  });
  await until(async () => (await run.status().catch(() => ({}))).waiting_until);
  expect(run.read('iter/0/bootstrap.log')).toContain('Failed to refresh token: 503');
  await run.stop();
  expect((await run.ended()).status.status).toBe('stopped');
});
