import { join } from 'node:path';
import type { Goal } from '../core/goal/goal.js';
import { isScored, type IterationRecord } from '../core/ledger/records.js';
import { KB } from '../core/limits.js';
import { describeScope } from '../core/scope/scope.js';
import { count, fenced, formatNumber, head, printable, tail } from '../core/text.js';
import { readIfThere } from '../system/files.js';
import type { OpenRun } from '../records/open-run.js';
import { readEvalReport, type EvalReport } from '../records/run-directory.js';
import type { CommonVariables } from './prompts.js';

// What prompts say of the run. Each part is bounded, and none holds anything of splits B and C.

const OUTPUT_CHARS = 2 * KB;
const NOTES_CHARS = 8 * KB;
const FAILURES_SHOWN = 3;
const SCORES_SHOWN = 20;

export function visibleGoal({ config, past }: OpenRun): Partial<Goal> {
  const { scalar, gates, termination, scope, checkout } = config.goal;
  return { scalar, gates: [...gates, ...past.approved], termination, scope, checkout };
}

export function commonVariables(run: OpenRun, iteration: number): CommonVariables {
  const { baseline, incumbent } = run.past;
  const { name, direction, target, scalar } = baseline.metric;
  const { scalar: measured, gates } = visibleGoal(run);
  const aim = `${name}, where ${direction === 'min' ? 'lower' : 'higher'} is better`;
  const floor =
    baseline.noise.floor > 0
      ? ` Differences under about ${formatNumber(baseline.noise.floor)} are noise.`
      : '';
  return {
    task_id: run.config.id,
    iter: iteration,
    plan: readIfThere(join(run.dir, 'plan.md'))?.trim() ?? '',
    goal: fenced(JSON.stringify({ scalar: measured, gates }, null, 2), 'json'),
    scope: describeScope(run.config.scope),
    metric: scalar
      ? `${aim}.${target === null ? '' : ` The target is ${target}.`}${floor}`
      : 'the share of the gates that pass.',
    best:
      `${name} ${formatNumber(incumbent.a)}, from ${incumbent.iteration === 0 ? 'the baseline' : `iteration ${incumbent.iteration}`}, ` +
      `with ${incumbent.gates.passed.length} of ${count(incumbent.gates.total, 'gate')} passing.`,
  };
}

export const quotedNotes = (path: string): string => {
  const notes = readIfThere(path)?.trim();
  return notes ? fenced(head(notes, NOTES_CHARS)) : '';
};

export function recentDecisions(run: OpenRun): string {
  const recent = run.records
    .slice(-50)
    .filter((record) => record.kind === 'iteration')
    .slice(-2);
  return recent.map((record) => describeDecision(run, record)).join('\n\n');
}

export function describeEvaluation(report: EvalReport | null): string {
  if (!report) return '';
  const gates = report.gates.map(
    ({ name, passed, skipped }) => `- gate ${name}: ${passed ? 'passes' : skipped ? 'not run' : 'fails'}`,
  );
  const scalar =
    report.scalar_output_tail === null
      ? []
      : [`The metric's command printed:\n\n${quotedOutput(report.scalar_output_tail)}`];
  return [gates.join('\n'), ...failingGates(report), ...scalar].filter(Boolean).join('\n\n');
}

export function metricHistory({ records }: OpenRun): string {
  const scored = records.slice(-SCORES_SHOWN).filter(isScored);
  return scored
    .map(({ iteration, a, verdict }) => `- iter ${iteration}: ${formatNumber(a?.value)} (${verdict})`)
    .join('\n');
}

function describeDecision(
  run: OpenRun,
  { iteration, hypothesis, verdict, reject_gate, reason }: IterationRecord,
): string {
  const title = `Iteration ${iteration}, "${hypothesis}": ${verdict === 'accept' ? 'kept' : `rejected (${reject_gate ?? ''})`}: ${reason}`;
  const report = readEvalReport(run.dir, iteration);
  if (!report) return title;
  const unread = report.scalar_failure
    ? [`The metric's command printed:\n\n${quotedOutput(report.scalar_output_tail ?? '')}`]
    : [];
  return [title, ...failingGates(report), ...unread].join('\n\n');
}

function failingGates({ gates }: EvalReport): string[] {
  // The last one that ran is the one that cost a candidate its place.
  const failing = gates.filter(({ passed, skipped }) => !passed && !skipped).slice(-FAILURES_SHOWN);
  return failing.map(({ name, output_tail }) => `The gate ${name} failed:\n\n${quotedOutput(output_tail)}`);
}

const quotedOutput = (output: string) => fenced(printable(tail(output.trim(), OUTPUT_CHARS)) || '(nothing)');
