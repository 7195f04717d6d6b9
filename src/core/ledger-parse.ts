import { z } from 'zod';
import { gateSchema, terminationSchema } from './goal.js';
import { FORMAT, STOP_SIGNALS, type LedgerRecord, type Split } from './ledger.js';
import { isObject } from './loose-input.js';
import { oneLine } from './text.js';

/** A scored record of either dialect, as the review reads it. */
export interface Row {
  iteration: number;
  verdict: 'baseline' | 'accept' | 'reject';
  reject_gate: string | null;
  a: number | null;
  b: number | null;
  c: number | null;
  tokens: number | null;
}

export interface Ledger {
  dialect: 'autoloop' | 'ralph';
  rows: Row[];
  /** The records in full, for our own dialect. */
  records: LedgerRecord[];
  /** Each thing that is wrong with it. */
  malformed: string[];
  /** Whether a run can go on from it. It can without a score of C, which decides nothing. */
  resumable: boolean;
}

const MOST_PROBLEMS = 20;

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
  tokens: number,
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

const RALPH = {
  baseline: ralphScored,
  iteration: ralphScored,
  reconcile: evidence,
  reconcile_unavailable: evidence,
};

const OURS = {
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
    rewrites: patterns.default([]),
  }),
  iteration: ourScored.extend({
    commit: nullable(commit),
    gates: nullable(tally),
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
    caps: z.looseObject({}).default({}),
  }),
};

type Scored = z.output<typeof ourScored> | z.output<typeof ralphScored>;

/** Reads a ledger of ours or of a Ralph loop. It never throws: what is wrong is listed in `malformed`. */
export function parseLedger(text: string): Ledger {
  const malformed: string[] = [];
  const lines = text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (line.trim() === '' || malformed.length >= MOST_PROBLEMS) return [];
    const value = parseLine(line.trim());
    if (isObject(value)) return [{ at: `line ${index + 1}`, value }];
    malformed.push(`line ${index + 1} is not ${value === undefined ? 'valid JSON' : 'a JSON object'}`);
    return [];
  });

  const ours = lines.some(({ value }) => value.kind === 'baseline' && 'format' in value);
  const schemas = new Map<unknown, z.ZodType<Record<string, unknown>>>(Object.entries(ours ? OURS : RALPH));
  const records = lines.flatMap(({ at, value }) => {
    const parsed = schemas.get(value.kind)?.safeParse(value, { reportInput: true });
    if (parsed?.success) return [parsed.data];
    malformed.push(
      ...(parsed?.error.issues.map((issue) => `${at}: ${explain(issue)}`) ?? [
        `${at}: unknown kind ${quote(value.kind)}`,
      ]),
    );
    return [];
  });

  const scored = records.filter(({ kind }) => kind === 'baseline' || kind === 'iteration') as Scored[];
  malformed.push(...orderProblems(lines.map(({ value }) => value)), ...scored.flatMap(decisionProblems));
  const typed = ours ? (records as unknown as LedgerRecord[]) : [];
  malformed.push(...missingScores(typed, ['commit', 'gates', 'a', 'b']));
  const resumable = ours && malformed.length === 0;
  malformed.push(...missingScores(typed, ['c']));
  return {
    dialect: ours ? 'autoloop' : 'ralph',
    rows: scored.map(({ iteration, verdict, reject_gate, a, b, c, tokens }) => {
      return {
        iteration,
        verdict,
        reject_gate,
        a: a?.value ?? null,
        b: b?.value ?? null,
        c: c?.value ?? null,
        tokens,
      };
    }),
    records: typed,
    malformed: malformed.slice(0, MOST_PROBLEMS),
    resumable,
  };
}

export const unreadableLedger = (reason: string): Ledger => ({
  dialect: 'ralph',
  rows: [],
  records: [],
  malformed: [reason],
  resumable: false,
});

export function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function orderProblems(all: Record<string, unknown>[]): string[] {
  // Reconcile records are evidence, and where one stands can't change the verdict.
  const records = all.filter(({ kind }) => kind !== 'reconcile' && kind !== 'reconcile_unavailable');
  const baselines = records.filter(({ kind }) => kind === 'baseline');
  if (baselines.length !== 1) return [`expected exactly one baseline record, found ${baselines.length}`];
  if (records[0] !== baselines[0]) return ['the baseline is not the first record'];
  if (baselines[0]?.iteration !== 0)
    return [`the baseline has iteration ${quote(baselines[0]?.iteration)}, not 0`];
  const numbers = records.filter(({ kind }) => kind === 'iteration').map((record) => record.iteration);
  const wrong = numbers.findIndex((number, index) => number !== index + 1);
  return wrong < 0
    ? []
    : [`iterations are not 1..N in order: expected ${wrong + 1}, found ${quote(numbers[wrong])}`];
}

function decisionProblems({ kind, iteration, verdict, reject_gate }: Scored): string[] {
  if ((kind === 'baseline') !== (verdict === 'baseline'))
    return [`iteration ${iteration} can't have the verdict "${verdict}"`];
  return verdict === 'reject' && !reject_gate?.trim()
    ? [`iteration ${iteration} is rejected without a reject_gate`]
    : [];
}

function missingScores(records: LedgerRecord[], keys: ('commit' | 'gates' | Split)[]): string[] {
  const holdout = records.find((record) => record.kind === 'baseline')?.holdout;
  if (!holdout) return [];
  const wanted = keys.filter(
    (key) => (key !== 'b' || holdout.b_floor !== null) && (key !== 'c' || holdout.c_floor !== null),
  );
  return records.flatMap((record) =>
    record.kind === 'baseline' || (record.kind === 'iteration' && record.verdict === 'accept')
      ? wanted
          .filter((key) => record[key] === null)
          .map((key) => `iteration ${record.iteration} is kept, but "${key}" is missing`)
      : [],
  );
}

function explain({ path, input, message }: z.core.$ZodIssue): string {
  const key = oneLine(path.join('.'), 60);
  return input === undefined ? `"${key}" is missing` : `"${key}" is ${quote(input)} (${message})`;
}

function quote(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'an object';
  return value === undefined ? '(none)' : oneLine(JSON.stringify(value), 40);
}
