import { join } from 'node:path';
import { explainFailure, failingGatesNote, type BaselineFailure } from '../core/judge/baseline.js';
import type { BaselineRecord, Draft, GateApprovedRecord, IterationRecord } from '../core/ledger/records.js';
import { writeJson } from '../system/files.js';
import { writeHistoryFile, writeMetricFile } from '../records/derived.js';
import type { OpenRun } from '../records/open-run.js';
import { iterationDirectory, readEvalReport, type EvalReport } from '../records/run-directory.js';
import { reconcile } from './reconcile.js';
import { publishIncumbent } from '../records/publish.js';

// Each of these appends its record only if the ledger lacks it, so a retry records nothing twice.

export async function recordBaseline(
  run: OpenRun,
  { draft, note }: { draft: Draft<BaselineRecord>; note: string },
): Promise<BaselineRecord> {
  if (!run.progress) {
    run.appendBilled(draft);
    if (note) run.note(note);
    const failing = failingGatesNote(run.config.absent, readEvalReport(run.dir, 0)?.gates ?? []);
    if (failing) run.note(failing.text, failing.warning);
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

export const explainBaseline = (run: OpenRun, failure: BaselineFailure): string =>
  explainFailure(run.config, readEvalReport(run.dir, 0), failure);
