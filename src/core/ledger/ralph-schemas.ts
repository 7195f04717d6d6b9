import { z } from 'zod';

const iteration = z.int().nonnegative();
const score = z
  .object({ macro_f1: z.number().min(0).max(1) })
  .transform(({ macro_f1 }) => ({ value: macro_f1 }));

const scored = z.looseObject({
  iteration,
  verdict: z.enum(['baseline', 'accept', 'reject']),
  reject_gate: z.string().nullable().default(null),
  a: score,
  b: score,
  c: score,
  // The count decides nothing, so one in another form is unknown and leaves the ledger sound.
  tokens: z
    .union([
      z.number(),
      z
        .string()
        .trim()
        .regex(/^\d{1,15}$/)
        .transform(Number),
    ])
    .nullable()
    .catch(null),
});
const evidence = z.looseObject({ iteration });

/** The kinds of record in a Ralph loop's ledger. */
export const RALPH_SCHEMAS = {
  baseline: scored,
  iteration: scored,
  reconcile: evidence,
  reconcile_unavailable: evidence,
};

export type RalphScored = z.output<typeof scored>;
