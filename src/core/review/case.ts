import type { Direction } from '../metric/direction.js';
import { capEnding, capsOf, earnedEnding } from '../run/ending.js';
import { isReconcile, type LedgerRecord, type StopRecord, type StopSignal } from '../ledger/records.js';
import { parseLine, type Ledger, type Row } from '../ledger/parse.js';
import { isObject } from '../goal/loose-input.js';
import type { Gain } from '../noise/index.js';
import { advance, beginAt, progressOf, type Progress } from '../ledger/progress.js';
import { passesMoreGates } from '../judge/ratchet.js';
import { count, oneLine } from '../text.js';
import { totalUsage, type Usage } from '../run/usage.js';

/** A night in the terms of the rubric, whichever loop wrote the ledger. */
export interface Case {
  metric: { name: string; direction: Direction } | null;
  rows: (Row & { gain?: Gain | null; hypothesis?: string })[];
  /** The kept iteration that is judged. */
  best: Row | undefined;
  split: 'A' | 'B';
  bFloor: number;
  /** Null without a split C. */
  cFloor: number | null;
  cTolerance: number | null;
  gatesGained: boolean;
  signal: StopSignal | null;
  signalDetail: string;
  /** Why the ledger does not bear out the stop signal. */
  unsupported: string[];
  /** What else keeps the night from being shipped. */
  shortfalls: string[];
  warnings: string[];
  notChecked: string[];
  usage: Usage;
  confined: boolean | null;
}

/** The text of a Ralph loop's `status.md` and `stuck.json`, or null where there is none. */
export interface RalphClaims {
  status: string | null;
  stuck: string | null;
}

const RALPH_FLOOR = 0.0024;

export function caseOfRalphLoop({ rows }: Ledger, claims: RalphClaims = { status: null, stuck: null }): Case {
  const complete = claims.status?.includes('LOOP-COMPLETE:') ?? false;
  const kept = rows.filter(({ verdict }) => verdict === 'accept');
  const uncounted = rows.filter(({ verdict, tokens }) => verdict !== 'baseline' && tokens === null).length;
  const both = 'loop/state claims both that the loop is complete and that it is stuck';
  return {
    ...bareCase(rows),
    metric: rows.length > 0 ? { name: 'macro_f1', direction: 'max' } : null,
    best: kept.reduce((best, row) => ((row.b ?? 0) >= (best?.b ?? 0) ? row : best), kept[0] ?? rows[0]),
    bFloor: RALPH_FLOOR,
    cFloor: RALPH_FLOOR,
    signal:
      complete === (claims.stuck !== null) ? 'budget_or_iteration_cap' : complete ? 'threshold' : 'plateau',
    unsupported: claims.stuck === null ? [] : complete ? [both] : stuckProblems(rows, claims.stuck),
    warnings:
      uncounted > 0
        ? [`the total of tokens leaves out ${count(uncounted, 'iteration')} without a count`]
        : [],
  };
}

export function caseOfOurRun({ rows, records, malformed }: Ledger): Case {
  const progress = progressOf(records);
  if (!progress) return bareCase(rows);
  const { baseline, incumbent, stop } = progress;
  const { metric, holdout, noise } = baseline;
  const iterations = records.filter((record) => record.kind === 'iteration');
  const details = new Map(
    iterations.map(({ iteration, gain, hypothesis }) => [iteration, { gain, hypothesis }]),
  );
  const usage = totalUsage(
    records.flatMap((record) => (isReconcile(record) || record.kind === 'gate_approved' ? [] : record)),
  );
  const failing = incumbent.gates.total - incumbent.gates.passed.length;
  const strays = iterations.filter(({ reject_gate }) => reject_gate === 'scope').length;
  const borneOut =
    !stop || malformed.length > 0 || bearsOut(records.slice(0, records.lastIndexOf(stop)), stop, usage);
  return {
    metric: { name: metric.name, direction: metric.direction },
    rows: rows.map((row) => ({ ...row, ...details.get(row.iteration) })),
    best: rows.findLast(({ verdict }) => verdict !== 'reject'),
    split: holdout.b_floor === null ? 'A' : 'B',
    bFloor: holdout.b_floor ?? noise.floor,
    cFloor: holdout.c_floor,
    cTolerance: holdout.c_tolerance,
    gatesGained: gainedGates(beginAt(baseline), records),
    signal: stop?.signal ?? null,
    signalDetail: oneLine(stop?.reason ?? ''),
    unsupported: borneOut ? [] : [`the stop record says ${stop.signal}, which the ledger does not bear out`],
    shortfalls:
      failing > 0
        ? [`the last kept commit fails ${count(failing, 'locked gate')} of ${incumbent.gates.total}`]
        : [],
    warnings:
      strays > 0
        ? [`${count(strays, 'candidate')} left the scope and ${strays === 1 ? 'was' : 'were'} rejected`]
        : [],
    notChecked: [
      ...(holdout.b_floor === null
        ? ['split B: the goal has none, so A, which the agent sees, stands in']
        : []),
      ...(holdout.c_floor === null
        ? ['split C: the goal has none, so whether it fell or is flat is unknown']
        : []),
    ],
    usage,
    confined: baseline.confined,
  };
}

const bareCase = (rows: Row[]): Case => ({
  metric: null,
  rows,
  best: undefined,
  split: 'B',
  bFloor: 0,
  cFloor: null,
  cTolerance: null,
  gatesGained: false,
  signal: null,
  signalDetail: '',
  unsupported: [],
  shortfalls: [],
  warnings: [],
  notChecked: [],
  usage: { cost_usd: null, tokens: totalUsage(rows).tokens ?? 0 },
  confined: null,
});

function stuckProblems(rows: Row[], text: string): string[] {
  const claim = parseLine(text);
  if (!isObject(claim)) return ['loop/state/stuck.json is not a JSON object'];
  const last = rows.filter(({ verdict }) => verdict !== 'baseline').slice(-3);
  const alike =
    last.length === 3 &&
    last.every((row) => row.verdict === 'reject' && row.reject_gate === last[0]?.reject_gate);
  if (!alike)
    return [
      'loop/state/stuck.json claims a plateau, but the last three iterations were not rejected by one gate',
    ];
  const { iteration = null } = claim;
  if (iteration === null || (typeof iteration !== 'object' && Number(iteration) === last[2]?.iteration))
    return [];
  return [`loop/state/stuck.json does not name the last iteration, which is ${last[2]?.iteration ?? 0}`];
}

/** Works the ending out again, by the loop's own rules, from the records before it. */
function bearsOut(before: LedgerRecord[], stop: StopRecord, usage: Usage): boolean {
  const progress = progressOf(before);
  if (!progress) return false;
  if (stop.signal === 'stopped' || stop.signal === 'error') return true;
  if (stop.signal !== 'budget_or_iteration_cap') return earnedEnding(progress)?.signal === stop.signal;
  return (
    capEnding(
      capsOf(progress.baseline.termination, stop.caps),
      progress.last.iteration,
      usage,
      stop.active_ms,
    ) !== null
  );
}

function gainedGates(start: Progress, records: LedgerRecord[]): boolean {
  let progress = start;
  for (const record of records) {
    const kept = record.kind === 'iteration' && record.verdict === 'accept';
    if (kept && record.gates && passesMoreGates(progress.incumbent, record.gates)) return true;
    progress = advance(progress, record);
  }
  return false;
}
