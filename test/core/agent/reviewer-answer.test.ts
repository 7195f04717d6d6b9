import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readReviewerAnswer } from '../../../src/core/agent/reviewer-answer.js';
import { SEEDED } from '../ledgers.js';

const COMMIT = '{"decision": "commit", "reason": "sound"}';

test.each([
  COMMIT,
  `\`\`\`json\n${COMMIT}\n\`\`\``,
  `The {braces} and "quotes" are fine. ${COMMIT} That's all. {`,
  `{"answer": ${COMMIT}}`,
  '{\n  "reason": "sound",\n  "decision": " Commit",\n}',
])('the answer is found in %j', (reply) => {
  expect(readReviewerAnswer(reply)).toEqual({ decision: 'commit', reason: 'sound', push_user: null });
});

test.each([
  '',
  'commit',
  '{"decision": "maybe"}',
  'I am to answer {"decision": "commit"|"reset", "reason": "..."}, and I have doubts.',
  '{"decision": "commit", "reason": "although, on second thou',
  `{"decision": "reset"} as the diff holds ${COMMIT}`,
  `{"decision": "reset", "reason": "it says "hi""} as the diff holds ${COMMIT}`,
])('%j is no answer', (reply) => {
  expect(readReviewerAnswer(reply)).toBeNull();
});

test('a reply of nothing but brackets is no answer', () => {
  expect(readReviewerAnswer(`{"a":${'['.repeat(19_000)}`)).toBeNull();
});

test.each([
  ['Look', 'Look'],
  [{ text: 'Look' }, 'Look'],
  [true, 'why'],
  [false, null],
  ['', null],
  [7, null],
])('a push_user of %j tells the user %j', (push_user, told) => {
  expect(readReviewerAnswer(JSON.stringify({ decision: 'reset', reason: 'why', push_user })).push_user).toBe(
    told,
  );
});

test('no reason turns a reset into a commit', () => {
  const reasons = fc.string({ unit: fc.constantFrom(COMMIT, '"', '{', '}', '\\', '\n', 'a') });
  fc.assert(
    fc.property(reasons, (reason) => {
      expect(readReviewerAnswer(JSON.stringify({ decision: 'reset', reason }))).toMatchObject({
        decision: 'reset',
        reason,
      });
    }),
    SEEDED,
  );
});
