import fc from 'fast-check';
import { expect, test } from 'vitest';
import { capsSchema } from '../../../src/core/goal/goal.js';
import { parseOptions } from '../../../src/core/goal/options.js';
import { MESSAGES, readMessage } from '../../../src/core/run/messages.js';

test.for([
  ['inject', 'Use it', { text: 'Use it' }],
  ['inject', { text: 'Use it' }, { text: 'Use it' }],
  ['inject', { Hint: 'Use it' }, { text: 'Use it' }],
  ['stop', undefined, { now: false }],
  ['stop', {}, { now: false }],
  ['stop', ' Now', { now: true }],
  ['stop', { now: 'true' }, { now: true }],
  ['stop', { now: 'false' }, { now: false }],
  ['resume', null, { caps: {} }],
  ['resume', { max_cost_usd: '8.5' }, { caps: { max_cost_usd: 8.5 } }],
  ['resume', { caps: { maxIters: 3 }, 'max-minutes': 9 }, { caps: { max_iters: 3, max_minutes: 9 } }],
  ['approve', 'a', { gates: ['a'] }],
  ['reject', { name: 'a' }, { gates: ['a'] }],
])('%s with %j is read as meant', ([name, payload, message]) => {
  expect(readMessage(name, payload, ['a'])).toEqual({ message: { name, ...message }, problem: null });
});

test.for([
  ['inject', 7, 'It got 7'],
  ['inject', undefined, 'It got nothing'],
  ['inject', ' ', 'empty'],
  ['stop', 'later', '{"now": true}'],
  ['stop', 'constructor', '{"now": true}'],
  ['resume', { max_minutes: 0 }, 'max_minutes is 0'],
  ['resume', { max_iters: 0.5 }, 'max_iters is 0.5'],
  ['resume', { max_cost_usd: '8,5' }, 'max_cost_usd is "8,5"'],
  ['resume', { max_cost: 8 }, 'max_cost is no cap'],
  ['resume', { iterations: 8 }, '"iterations"'],
  ['resume', 8.5, 'It got 8.5'],
  ['approve', {}, '["name"]'],
  ['hint', 'Use it', 'A run takes inject'],
])('%s with %j is refused', ([name, payload, words]) => {
  expect(readMessage(name, payload, ['a'])).toEqual({
    message: null,
    problem: expect.stringContaining(words),
  });
});

test('what is plain in a message is followed, and the rest is named', () => {
  expect(readMessage('stop', { immediately: true })).toEqual({
    message: { name: 'stop', now: false },
    problem: expect.stringContaining('"immediately"'),
  });
  expect(readMessage('approve', ['a', 'b'], ['a'])).toEqual({
    message: { name: 'approve', gates: ['a', 'b'] },
    problem: 'No gate "b" waits for approval. Those that do: a.',
  });
});

test('no payload is dropped unseen, and no cap gets through that the ledger would refuse', () => {
  const key = fc.constantFrom('text', 'now', 'caps', 'name', 'other', ...Object.keys(capsSchema.shape));
  const payload = fc.oneof(fc.jsonValue(), fc.dictionary(key, fc.jsonValue({ maxDepth: 1 }), { maxKeys: 2 }));
  fc.assert(
    fc.property(fc.constantFrom(...Object.keys(MESSAGES)), payload, (name, given) => {
      const { message, problem } = readMessage(name, given, ['a']);
      expect(message ?? problem).toBeTruthy();
      if (message?.name === 'resume') capsSchema.strict().parse(message.caps);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a cap binds at the top level of a run's input too, and a misspelt one is refused", () => {
  const capsOf = (input) => parseOptions({ workspace: '/repo', ...input }).options.caps;
  expect(capsOf({ max_cost_usd: '8.5', caps: { max_iters: 3 } })).toEqual({
    max_cost_usd: 8.5,
    max_iters: 3,
  });
  expect(() => capsOf({ max_iters: 2, caps: { max_iters: 3 } })).toThrow('max_iters is given twice');
  expect(() => capsOf({ caps: { max_cost: 3 } })).toThrow('max_cost is no cap');
  expect(() => capsOf({ budget: 3 })).toThrow('budget is no cap');
  expect(() => capsOf({ caps: 3 })).toThrow('caps must be an object');
});
