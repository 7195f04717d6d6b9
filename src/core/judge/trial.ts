import type { Step } from '../ledger/line.js';
import { gaugeOf, type Progress } from '../ledger/progress.js';
import { score, type Draft, type IterationRecord } from '../ledger/records.js';
import { gapsOf, spreadAt, type Spread } from '../noise/spread.js';
import { oneLine } from '../text.js';
import { compare, type Comparison, type Measure, type Sides } from './compare.js';
import type { Effort, Rules } from './effort.js';
import { flakyIn, type Figure, type Measurement, type Rejection } from './evidence.js';
import { valuesIn, type Question } from './judge.js';

/** A change, as one commit on `parent`. It has been rejected already if the diff alone shows that it must be. */
export interface Candidate {
  iteration: number;
  hypothesis: string;
  parent: string;
  commit: string | null;
  diff_hash: string | null;
  rejection: Rejection | null;
  claims_done?: boolean;
  interrupted?: boolean;
  /** What its agent said would come next. */
  groundwork?: string | null;
  /** It removes code on balance. */
  simpler?: boolean;
  agent_ms?: number | null;
  retry_of?: number | null;
  /** What the same change showed against another commit, and the evaluations that there is time for now. */
  earlier?: { mean: number; error: number } | null;
  budget?: number;
}

/** The effects of judging: activities in a run, and draws in the simulation. All measure on one machine. */
export interface Instruments {
  measure: Measure;
  /** That machine, once it has measured. Null for the run's owner. */
  machine(): string | null;
  /** Split B, in the folder that the commit's evaluation left. */
  measureB(commit: string): Promise<{ value: number | null; rewrote: string[] }>;
  /** Null where the run has no reviewer. `steps` are part of the diff too. */
  askReviewer(request: {
    commit: string;
    steps: number[];
    gain: string;
    measured: Draft<IterationRecord>;
  }): Promise<{ veto: boolean; reason: string; push_user: string | null } | null>;
  /** Each commit's own change in turn, on top of `onto`. Null if they conflict. */
  replay(onto: string, commits: string[]): Promise<string[] | null>;
  /** The next agent may start, on this commit. */
  handOver(commit: string): void;
}

/** One candidate's way through the ratchet. */
export interface Trial {
  progress: Progress;
  rules: Rules;
  effort: Effort;
  instruments: Instruments;
  candidate: Candidate;
  /** Its record, as far as it is known. It is a rejection until all the rules have had their say. */
  record: Draft<IterationRecord>;
  /** Its first evaluation. */
  first: Measurement | null;
  /** How it compares with the tip of the working line. Null once it is rejected. */
  outlook: 'gates' | 'better' | 'unsettled' | 'no_better' | null;
  /** Evaluations so far. */
  spent: number;
}

/** Compares two commits, and keeps the evidence for the record. The candidate must pass what the incumbent passes. */
export async function compareIn(trial: Trial, sides: Sides, question: Question): Promise<Comparison> {
  const { record, progress, instruments } = trial;
  const measure: Measure = (order) => {
    trial.spent++;
    return instruments.measure(order);
  };
  // The candidate has passed its gates once. One that is known to flake would fail in some of many more runs.
  const excused = sides.candidate === trial.candidate.commit ? progress.flaky : [];
  const mustPass = progress.incumbent.gates.passed.filter((name) => !excused.includes(name));
  const comparison = await compare(measure, sides, { mustPass, ...question });
  const { evidence, figure, rejection } = comparison;
  record.machine = instruments.machine();
  // An evaluation that was cut short skipped its later gates, which is not to fail them.
  const whole = [evidence.candidate, evidence.reference].map((side) => side.filter(({ a }) => a !== null));
  record.flaky = [...new Set([...(record.flaky ?? []), ...whole.flatMap(flakyIn)])];
  if (question.standard === 'audit' || question.series || rejection) return comparison;

  const values = valuesIn('a', evidence);
  record.comparisons = [
    ...(record.comparisons ?? []),
    {
      standard: question.standard,
      candidate: { commit: sides.candidate, values: values.candidate },
      reference: { commit: sides.reference, values: values.reference },
      gain: figure?.gain ?? null,
      error: figure?.error ?? null,
    },
  ];
  return comparison;
}

/** Makes this comparison the one that the record's value and gain come from. */
export function restOn(trial: Trial, reference: string, { figure, evidence }: Comparison): void {
  const { record, first } = trial;
  const { candidate, reference: incumbent } = valuesIn('a', evidence);
  const isSeeded = first !== null && evidence.candidate[0] === first;
  record.samples = {
    first: first?.a ?? candidate[0] ?? 0,
    candidate: candidate.slice(isSeeded ? 1 : 0),
    incumbent,
  };
  record.parent = reference;
  if (figure) Object.assign(record, { a: score(figure.to), from: figure.from, gain: figure.gain });
}

export const figureOf = ({ from, a, gain }: Draft<IterationRecord>): Omit<Figure, 'error'> | null =>
  typeof from === 'number' && a && gain ? { from, to: a.value, gain } : null;

export function reject(trial: Trial, { gate, reason }: Rejection): Trial {
  Object.assign(trial.record, { verdict: 'reject', reject_gate: gate, reason: oneLine(reason, 1000) });
  trial.outlook = null;
  return trial;
}

export function drop({ record }: Trial, steps: Pick<Step, 'iteration'>[]): void {
  record.dropped = [...new Set([...(record.dropped ?? []), ...steps.map(({ iteration }) => iteration)])];
}

/** The spread of one reading near the incumbent's value, this trial's readings included. */
export function spreadIn({ progress, instruments, record }: Trial): Spread {
  const own = (record.comparisons ?? []).flatMap(({ candidate, reference }) => [
    ...gapsOf(reference.values),
    ...gapsOf(candidate.values),
  ]);
  return spreadAt(record.from ?? progress.incumbent.a, [
    ...gaugeOf(progress, instruments.machine()).gaps,
    ...own,
  ]);
}
