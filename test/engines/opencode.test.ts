import { afterEach, expect, test, vi } from 'vitest';
import { opencode } from '../../src/agents/engines/opencode.js';
import { call, replay, valueOf } from './replay.js';

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test('a finished call gives its last text, and the sum of its steps', () => {
  const { outcome, usage } = replay(opencode, 'edit');
  expect(outcome).toEqual({ kind: 'done', text: 'Done.' });
  expect(usage).toEqual({ cost_usd: 0.0081, tokens: 3750 });
});

test('an interrupted call fails, and its finished steps count', () => {
  const { outcome, usage } = replay(opencode, 'interrupted');
  expect(outcome.kind).toBe('failed');
  expect(usage).toEqual({ cost_usd: 0.0027, tokens: 1250 });
});

test('a model with no known price has an unknown cost, not a cost of 0', () => {
  expect(replay(opencode, 'unpriced').usage).toEqual({ cost_usd: null, tokens: 1250 });
});

test.each([
  ['retry-after', 'transient'],
  ['edit', 'done'],
])('a minute of silence after the %s settles the call as %s', (name, kind) => {
  vi.useFakeTimers();
  const { transcript } = replay(opencode, name);
  expect(transcript.settled()).toBe(false);
  vi.advanceTimersByTime(61_000);
  expect(transcript.settled()).toBe(true);
  expect(transcript.outcome({ code: null, stderr: '' }).kind).toBe(kind);
});

test('a retry that gets through clears the fault', () => {
  vi.useFakeTimers();
  const { transcript } = replay(opencode, 'retry-after');
  transcript.hear('{"type":"step_start"}');
  vi.advanceTimersByTime(600_000);
  expect(transcript.settled()).toBe(false);
});

test.each([
  ['401', 'fatal', /opencode auth login/],
  ['unknown-model', 'fatal', /scripted\/nope.*--reviewer-model/],
  ['500', 'transient', /Scripted refusal/],
  ['400', 'failed', /Scripted refusal/],
])('the fault %s is %s', (name, kind, reason) => {
  const login = ['401', 'no-login', 'bad-key'].includes(name) || undefined;
  expect(replay(opencode, name).outcome).toEqual({ kind, reason: expect.stringMatching(reason), login });
});

test('it is told its folder, since it would believe an inherited $PWD', async () => {
  expect(valueOf('--dir', await opencode.invoke(call()))).toBe('/checkout');
});

test("the user's inline configuration is kept beside the reviewer's", async () => {
  vi.stubEnv('OPENCODE_CONFIG_CONTENT', '{"model": "mine/big", "agent": {"docs": {}}, /* why */}');
  const { env } = await opencode.invoke(call({ phase: 'ratchet' }));
  expect(JSON.parse(env.OPENCODE_CONFIG_CONTENT)).toMatchObject({
    model: 'mine/big',
    agent: { docs: {}, autoloop: { permission: { '*': 'deny' } } },
  });
});
