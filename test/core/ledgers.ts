import { terminationSchema } from '../../src/core/goal/goal.js';
import { parseRecord } from '../../src/core/ledger/parse.js';
import { score } from '../../src/core/ledger/records.js';
import { calibrate } from '../../src/core/noise/calibration.js';

/** The same cases on every machine, and few enough to be quick. */
export const SEEDED = { seed: 20_240_607, numRuns: 200 };

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

export const commitOf = (iteration) => iteration.toString(16).padStart(40, '0');

const STAMP = { timestamp: '2025-01-01T00:00:00Z', tokens: 100, cost_usd: 0.1, active_ms: 0 };

/** The record with the keys that a reader fills in, and then with those that a test sets, be they valid or not. */
const filled = (record, rest) => ({ ...parseRecord(JSON.stringify(record)), ...rest });

export const gates = (total, ...passed) => ({ passed, total });

/** A baseline of ours. It has the splits that it is given a score for, and all floors are `floor`. */
export function baseline({
  a = 10,
  b,
  c,
  floor = 0,
  tolerance = floor,
  direction = 'max',
  target = null,
  scalar = true,
  termination = {},
  ...rest
} = {}) {
  const has = (split, value) => (split === undefined ? null : value);
  return filled(
    {
      kind: 'baseline',
      iteration: 0,
      format: 2,
      verdict: 'baseline',
      reject_gate: null,
      commit: commitOf(0),
      a: score(a),
      b: score(b),
      c: score(c),
      gates: gates(0),
      metric: { name: 'score', direction, target, scalar },
      noise: calibrate(floor, [a], 1).noise,
      holdout: {
        b_floor: has(b, floor),
        c_floor: has(c, floor),
        c_tolerance: has(c, tolerance),
        b_margin: has(b, floor),
        c_margin: has(c, tolerance),
      },
      scope: { prefix: '', allow: [], frozen: [] },
      termination: terminationSchema.parse(termination),
      styles: {},
      rewrites: [],
      confined: false,
      machine: null,
      ...STAMP,
    },
    rest,
  );
}

export const kept = (iteration, { a = 11, b, c, ...rest } = {}) =>
  filled(
    {
      kind: 'iteration',
      iteration,
      verdict: 'accept',
      reject_gate: null,
      reason: 'it is better',
      hypothesis: `Idea ${iteration}`,
      parent: commitOf(0),
      commit: commitOf(iteration),
      diff_hash: `diff-${iteration}`,
      a: score(a),
      b: score(b),
      c: score(c),
      gates: gates(0),
      samples: null,
      gain: null,
      claims_done: false,
      reviewed: false,
      machine: null,
      ...STAMP,
    },
    rest,
  );

export const rejected = (iteration, reject_gate = 'no_improvement', rest = {}) =>
  kept(iteration, {
    a: 9,
    verdict: 'reject',
    reject_gate,
    reason: 'it is no better',
    ...rest,
  });

export const stop = (signal, rest = {}) => ({
  kind: 'stop',
  iteration: 0,
  signal,
  reason: '',
  caps: {},
  ...STAMP,
  ...rest,
});

export const gate = (name, cmd = 'true') => ({ name, cmd, must: 'exit-0', timeout_sec: 300 });

export const approval = (iteration, name, tally) => ({
  kind: 'gate_approved',
  iteration,
  timestamp: STAMP.timestamp,
  gate: gate(name),
  gates: tally,
  rewrites: [],
});

/** A Ralph loop's records from rows of `[b, c, reject_gate]`, the first of which is the baseline. */
export const ralph = (...rows) =>
  rows.map(([b, c, reject_gate = null], iteration) => ({
    kind: iteration === 0 ? 'baseline' : 'iteration',
    iteration,
    verdict: iteration === 0 ? 'baseline' : reject_gate ? 'reject' : 'accept',
    reject_gate,
    a: { macro_f1: b },
    b: { macro_f1: b },
    c: { macro_f1: c },
    tokens: 100,
  }));
