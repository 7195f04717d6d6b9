import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { claude } from '../../src/agents/engines/claude.js';
import { readReviewerAnswer } from '../../src/core/agent/reviewer-answer.js';
import { call, replay, valueOf } from './replay.js';

test('a finished call gives its final message, its cost and its tokens, cached ones included', () => {
  const { outcome, usage, transcript } = replay(claude, 'edit');
  expect(outcome).toEqual({ kind: 'done', text: 'Done.' });
  expect(usage).toEqual({ cost_usd: 0.01512, tokens: 3750 });
  expect(transcript.settled()).toBe(true);
});

test('a call that is killed has counted its tokens so far, and its cost is unknown', () => {
  const { outcome, usage, transcript } = replay(claude, 'edit', { until: /"type":"result"/ });
  expect(usage).toEqual({ cost_usd: null, tokens: 3603 });
  expect(transcript.settled()).toBe(false);
  expect(outcome.kind).toBe('failed');
});

test('a reply that is printed once for each of its blocks is counted once', () => {
  const transcript = claude.listen(call());
  const block = JSON.stringify({ type: 'assistant', message: { id: 'msg_1', usage: { input_tokens: 70 } } });
  transcript.hear(block);
  transcript.hear(block);
  expect(transcript.usage().tokens).toBe(70);
});

test.each(['interrupted', 'budget'])('a call cut short (%s) fails, and what it used counts', (name) => {
  const { outcome, usage } = replay(claude, name);
  expect(outcome.kind).toBe('failed');
  expect(usage).toEqual({ cost_usd: 0.00504, tokens: 1250 });
});

test("the reviewer's structured output is its answer", () => {
  expect(readReviewerAnswer(replay(claude, 'review').outcome.text)).toMatchObject({ decision: 'commit' });
});

test('a usage limit says when it resets', () => {
  expect(replay(claude, 'usage-limit').outcome).toMatchObject({ kind: 'limited', resetsAt: 1798221724000 });
});

test('a model that writes about limits and logins has simply answered', () => {
  expect(replay(claude, 'prose-about-a-limit').outcome.kind).toBe('done');
});

test.each([
  ['401', 'fatal', /claude auth login/],
  ['no-login', 'fatal', /claude auth login/],
  ['no-credit', 'fatal', /Add credit/],
  ['404', 'fatal', /--reviewer-model/],
  ['429', 'transient', /limiting requests/],
  ['500', 'transient', /500/],
  ['no-network', 'transient', /ECONNREFUSED/],
  ['400', 'failed', /400/],
])('the fault %s is %s', (name, kind, reason) => {
  const login = ['401', 'no-login', 'bad-key'].includes(name) || undefined;
  expect(replay(claude, name).outcome).toEqual({ kind, reason: expect.stringMatching(reason), login });
});

test('what is left of the budget is passed on, and never as 0', async () => {
  const cap = async (budgetUsd) => valueOf('--max-budget-usd', await claude.invoke(call({ budgetUsd })));
  expect(await cap(1.25)).toBe('1.25');
  expect(Number(await cap(0))).toBeGreaterThan(0);
  expect(await cap(null)).toBeUndefined();
});

test("in a subfolder, the proposer also gets the CLAUDE.md at the checkout's root", async () => {
  const root = mkdtempSync(join(tmpdir(), 'autoloop-notes-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, '.git'));
  const { args } = await claude.invoke(call({ cwd: join(root, 'lib') }));
  expect(args.slice(args.indexOf('--add-dir') + 1)).toEqual([root, join(root, 'lib')]);
});
