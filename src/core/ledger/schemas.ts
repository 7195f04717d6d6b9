import { z } from 'zod';
import { capsSchema, gateSchema, terminationSchema } from '../goal/goal.js';
import { FORMAT, STOP_SIGNALS } from './records.js';

const iteration = z.int().nonnegative();
const nullable = <T extends z.ZodType>(schema: T) => schema.nullable().default(null);
const number = nullable(z.number());
const tally = z.object({ passed: z.array(z.string()), total: iteration });
const decision = {
  iteration,
  verdict: z.enum(['baseline', 'accept', 'reject']),
  reject_gate: nullable(z.string()),
};
const evidence = z.looseObject({ iteration });

const ralphScore = z
  .object({ macro_f1: z.number().min(0).max(1) })
  .transform(({ macro_f1 }) => ({ value: macro_f1 }));
const ralphScored = z.looseObject({
  ...decision,
  a: ralphScore,
  b: ralphScore,
  c: ralphScore,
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

const ourScore = nullable(z.object({ value: z.number() }));
const billed = { tokens: number, cost_usd: number, active_ms: z.number().default(0) };
const ourScored = z.looseObject({
  ...decision,
  ...billed,
  a: ourScore,
  b: ourScore,
  c: ourScore,
  machine: nullable(z.string()),
});
const commit = z.string().regex(/^[0-9a-f]{40,64}$/);
const patterns = z.array(z.string().min(1));

/** The kinds of record in a Ralph loop's ledger. */
export const RALPH = {
  baseline: ralphScored,
  iteration: ralphScored,
  reconcile: evidence,
  reconcile_unavailable: evidence,
};

/** The kinds in ours, with every field that the rules compute with. `ledger.ts` has their types. */
export const OURS = {
  ...RALPH,
  baseline: ourScored.extend({
    format: z.literal(FORMAT, `expected ${FORMAT}; a later autoloop may read this ledger`),
    commit,
    gates: tally,
    metric: z.object({
      name: z.string(),
      direction: z.enum(['min', 'max']),
      target: number,
      scalar: z.boolean(),
    }),
    noise: z.looseObject({ mode: z.string(), floor: z.number(), readings: z.array(z.number()) }),
    holdout: z.object({ b_floor: number, c_floor: number, c_tolerance: number }),
    scope: z.object({ prefix: z.string(), allow: z.array(patterns), frozen: patterns }),
    termination: terminationSchema,
    confined: z.boolean().default(false),
    rewrites: patterns.default([]),
  }),
  iteration: ourScored.extend({
    commit: nullable(commit),
    gates: nullable(tally),
    diff_hash: nullable(z.string()),
    claims_done: z.boolean().default(false),
    hypothesis: z.string().default(''),
    reason: z.string().default(''),
    samples: nullable(
      z.object({ first: z.number(), candidate: z.array(z.number()), incumbent: z.array(z.number()) }),
    ),
    gain: nullable(z.object({ estimate: z.number(), low: number, high: number })),
  }),
  gate_approved: z.looseObject({ gate: gateSchema, gates: tally, rewrites: patterns.default([]) }),
  stop: z.looseObject({
    ...billed,
    signal: z.enum(STOP_SIGNALS),
    reason: z.string().default(''),
    caps: capsSchema.default({}),
  }),
};

export type Scored = z.output<typeof ourScored> | z.output<typeof ralphScored>;
