import { join } from 'node:path';
import type { BaselineRecord, Draft, GateApprovedRecord, IterationRecord } from '../../core/ledger.js';
import { listOf, printable } from '../../core/text.js';
import { writeJson } from '../host/files.js';
import { publishIncumbent, writeHistoryFile, writeMetricFile } from '../records/derived.js';
import type { OpenRun } from '../records/open-run.js';
import { iterationDirectory, readEvalReport, type EvalReport } from '../records/run-directory.js';
import { reconcile } from './reconcile.js';

// Each of these appends its record only if the ledger lacks it, so a retry records nothing twice.

export async function recordBaseline(
  run: OpenRun,
  { draft, note }: { draft: Draft<BaselineRecord>; note: string },
): Promise<BaselineRecord> {
  if (!run.progress) {
    run.appendBilled(draft);
    if (note) run.note(note);
    const failing = readEvalReport(run.dir, 0)?.gates.filter(({ passed }) => !passed) ?? [];
    const wanted = likelyAbsent(run, failing.map(({ output_tail }) => output_tail).join('\n'));
    if (failing.length > 0)
      run.note(
        `These gates fail at the baseline: ${listOf(failing.map(({ name }) => name))}.${wanted.length > 0 ? ` ${absenceMend(wanted)}` : ''}`,
        wanted.length > 0,
      );
  }
  writeMetricFile(run);
  writeHistoryFile(run);
  await publishIncumbent(run);
  return run.past.baseline;
}

/** Null if the ledger is not where the workflow thinks it is, as after a torn last line. */
export async function recordIteration(
  run: OpenRun,
  draft: Draft<IterationRecord>,
): Promise<IterationRecord | null> {
  const { iteration, verdict, reason, reject_gate } = draft;
  if (run.progress?.last.iteration === iteration - 1) {
    const decision = verdict === 'accept' ? 'commit' : 'reset';
    writeJson(join(iterationDirectory(run.dir, iteration), 'ratchet.json'), {
      iter: iteration,
      decision,
      reason,
      reject_gate,
    });
    run.appendBilled(draft);
    run.beside(reconcile(run, iteration, 'post_iteration'));
  }
  const record = run.records.findLast((other) => other.kind === 'iteration' && other.iteration === iteration);
  if (record?.kind !== 'iteration') return null;
  writeMetricFile(run);
  if (record.verdict === 'accept') await publishIncumbent(run);
  return record;
}

export function recordGate(run: OpenRun, draft: Draft<GateApprovedRecord>): GateApprovedRecord {
  const record = { ...draft, timestamp: new Date().toISOString() };
  if (!run.past.approved.some(({ name }) => name === draft.gate.name)) run.append(record);
  return record;
}

export function saveEvalReport(run: OpenRun, report: EvalReport): void {
  writeJson(join(iterationDirectory(run.dir, report.iter), 'eval.json'), report);
}

/** Why the run can't begin, with the command's output and the likeliest mend. */
export function explainBaseline(run: OpenRun, { what, failure }: { what: string; failure: string }): string {
  const report = readEvalReport(run.dir, 0);
  const gates = report?.gates.filter(({ passed }) => !passed).slice(0, 2) ?? [];
  const outputs = [
    ...gates.map(({ name, output_tail }) => `The gate ${name} failed too:\n${output_tail.trim()}`),
    ...(report?.scalar_failure ? [`Its output:\n${report.scalar_output_tail?.trim() || '(none)'}`] : []),
  ].reverse();
  const told = [`the baseline failed in ${what}: ${failure}`, ...outputs].join('\n\n');
  const { absent, goal } = run.config;
  const named = likelyAbsent(run, `${told}\n${JSON.stringify([goal.scalar, goal.gates, goal.holdout])}`);
  const suspects = named.length > 0 ? named : absent;
  return printable(suspects.length > 0 ? `${told}\n\n${absenceMend(suspects)}` : told);
}

const likelyAbsent = ({ config }: OpenRun, output: string) =>
  config.absent.filter((path) => output.includes(path.split('/').findLast(Boolean) ?? path));

const absenceMend = (paths: string[]) =>
  `A checkout holds only what is committed, and so lacks ${listOf(paths, 10)}. ` +
  'If a command needs one of them, commit it, or list it in checkout.copy (or, if it is large and only read, checkout.link) in goal.json.';
