import { listOf } from '../text.js';
import type { Evidence, Measurement, Move, Rejection, Values } from './evidence.js';
import { judgeAudit, type AuditQuestion } from './standards/audit.js';
import { judgeGates, type GatesQuestion } from './standards/gates.js';
import { judgeKeep, type KeepQuestion } from './standards/keep.js';
import { judgeNoWorse, type NoWorseQuestion } from './standards/no-worse.js';
import { judgeOnce, type OnceQuestion } from './standards/once.js';
import { judgeStep, type StepQuestion } from './standards/step.js';

/** The metric that a question is about. */
export type Series = 'a' | 'b' | { guard: string };

export type Question = (
  OnceQuestion | StepQuestion | KeepQuestion | NoWorseQuestion | GatesQuestion | AuditQuestion
) & {
  /** Default: A. */
  series?: Series;
  /** Gates that the candidate must pass in every evaluation. */
  mustPass?: string[];
};

/**
 * The one judge. From the evidence so far on two commits, it gives the next measurement or a decision. The working
 * line, the ratchet, the audit and `land` differ only in the standard of proof that they ask for.
 */
export function judge(question: Question, evidence: Evidence): Move {
  // An audit measures on through any fault, so as to say how often it happens.
  if (question.standard === 'audit') return judgeAudit(question, evidence);

  const { series = 'a', mustPass = [] } = question;
  const last = evidence.candidate.at(-1);
  const fault = last && (faultOf(last, mustPass) ?? unread(series, last));
  if (fault)
    return {
      answer: 'no',
      figure: null,
      rejection: { ...fault, reason: `when it was measured again, ${fault.reason}` },
    };
  if (question.standard === 'gates') return judgeGates(question, evidence);

  const failed = evidence.reference.filter((measurement) => valueOf(series, measurement) === null);
  if (failed.length > 0) {
    const why = series === 'b' ? '' : `: ${failed[0]?.failure ?? ''}`;
    const reason = `the commit that it is compared with could not be measured again${why}`;
    return { answer: 'no', figure: null, rejection: { gate: 'metric_failed', reason } };
  }

  const values = valuesIn(series, evidence);
  switch (question.standard) {
    case 'once':
      return judgeOnce(question, values);
    case 'step':
      return judgeStep(question, values);
    case 'keep':
      return judgeKeep(question, values);
    case 'no_worse':
      return judgeNoWorse(question, values);
  }
}

/** The rules that one evaluation can break, in the order in which they fire. */
export function faultOf({ gates, a, failure, rewrote }: Measurement, mustPass: string[]): Rejection | null {
  if (rewrote.length > 0) return rewroteFrozen(rewrote);
  const broken = mustPass.find((name) => !gates.passed.includes(name));
  if (broken !== undefined)
    return { gate: 'gate_regression', reason: `the gate ${broken} passed before and fails now` };
  return a === null ? { gate: 'metric_failed', reason: failure ?? 'the metric could not be read' } : null;
}

export const rewroteFrozen = (paths: string[]): Rejection => ({
  gate: 'scope',
  reason: `frozen files were rewritten while it was evaluated: ${listOf(paths)}`,
});

export const B_REGRESSION: Rejection = {
  gate: 'b_regression',
  reason: 'the gain did not hold on the hidden validation split',
};

/** The rejection for a value that the evaluation should have given. */
export function unread(series: Series, measurement: Measurement): Rejection | null {
  if (series === 'a' || valueOf(series, measurement) !== null) return null;
  return series === 'b'
    ? B_REGRESSION
    : { gate: 'guard', reason: `the guard ${series.guard} could not be read: ${measurement.failure ?? ''}` };
}

export function valuesIn(series: Series, { candidate, reference }: Evidence): Values {
  const read = (side: Measurement[]) => side.flatMap((measurement) => valueOf(series, measurement) ?? []);
  return { candidate: read(candidate), reference: read(reference) };
}

const valueOf = (series: Series, measurement: Measurement): number | null =>
  typeof series === 'string' ? measurement[series] : (measurement.guards[series.guard] ?? null);
