import { z } from 'zod';
import { salvageJson } from '../goal/jsonc.js';

export interface ReviewerAnswer {
  decision: 'commit' | 'reset';
  reason: string;
  /** Something that the user should hear now. */
  push_user: string | null;
}

/** For engines that can hold a model to a schema. Strict modes want every key required. */
export const REVIEWER_ANSWER_SCHEMA = {
  type: 'object',
  properties: {
    decision: { type: 'string', enum: ['commit', 'reset'] },
    reason: { type: 'string' },
    push_user: { type: ['string', 'null'] },
  },
  required: ['decision', 'reason', 'push_user'],
  additionalProperties: false,
};

const answerSchema = z.object({
  decision: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(['commit', 'reset'])),
  reason: z.string().catch(''),
  push_user: z
    .union([z.string(), z.boolean(), z.object({ text: z.string() })])
    .nullable()
    .catch(null),
});

const SEARCHED_CHARS = 20_000;

/**
 * Finds the answer in a reply, be it bare, fenced or wrapped in prose. A reply that holds both
 * decisions has no answer: one of them may be quoted from the diff.
 */
export function readReviewerAnswer(reply: string): ReviewerAnswer | null {
  const text = reply.slice(-SEARCHED_CHARS);
  const answers = [...text.matchAll(/\{\s*"/g)]
    .slice(-100)
    .flatMap(({ index }) => answerAtStartOf(text.slice(index)) ?? []);
  const last = answers.findLast(({ wellFormed }) => wellFormed);
  if (!last || answers.some(({ decision }) => decision !== last.decision)) return null;
  const { decision, reason, push_user: push } = last;
  const message = push === true ? reason : typeof push === 'object' ? push?.text : push;
  return { decision, reason, push_user: message || null };
}

/** A flawed one, such as an echo of `{"decision": "commit"|"reset"}`, decides nothing but can still contradict. */
function answerAtStartOf(text: string) {
  const { value, errors } = salvageJson(text);
  const answer = answerSchema.safeParse(value).data;
  // Prose after the object is no flaw of the object's.
  const [flaw] = errors;
  return (
    answer && { ...answer, wellFormed: !flaw || salvageJson(text.slice(0, flaw.offset)).errors.length === 0 }
  );
}
