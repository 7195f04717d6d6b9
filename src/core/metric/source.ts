import { z } from 'zod';
import { messageOf } from '../errors.js';

/** The keys that say where a value is found. The scalar and the guards share them. */
export const sourceKeys = {
  pattern: z
    .string()
    .superRefine((pattern, context) => {
      const problem = patternProblem(pattern);
      if (problem) context.addIssue({ code: 'custom', message: problem });
    })
    .optional()
    .describe('A regular expression. Its first group in the last match is the value.'),
};

export type MetricSource = z.output<z.ZodObject<typeof sourceKeys>> & { name: string };

/** How the baseline's value was printed. It is stored in the ledger, and later readings are held to it. */
export const readingStyleSchema = z.object({ unit: z.string().nullable(), by_name: z.boolean() });
export type ReadingStyle = z.output<typeof readingStyleSchema>;

/** A failed measurement has no value, not even a bad one. */
export type Reading =
  | {
      value: number;
      /** Where it was read, for people. */
      line: string;
      style: ReadingStyle;
      /** The values that it combines, by name, in its own unit. */
      cases?: Record<string, number>;
      /** Doubts about how it was read. Those of the baseline are shown by `check`, the run and the review. */
      warnings?: string[];
    }
  | { failure: string };

function patternProblem(pattern: string): string | null {
  try {
    new RegExp(pattern);
  } catch (error) {
    return `is not a JavaScript regular expression (${messageOf(error)}).`;
  }
  // With an empty alternative it matches anything, and the match shows how many groups it has.
  const groups = (new RegExp(`${pattern}|`).exec('')?.length ?? 1) - 1;
  return groups > 0 ? null : 'has no group. Put parentheses around the number, as in "took ([0-9.]+)".';
}
