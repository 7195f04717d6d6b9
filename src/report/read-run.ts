import { statSync } from 'node:fs';
import { readLedger } from '../records/ledger-file.js';
import { ledgerPath, readConfig, readState, type RunConfig } from '../records/run-directory.js';
import { reviewRun } from '../review/review-run.js';
import { hasWorker } from '../records/liveness.js';
import {
  isScored,
  type BaselineRecord,
  type LedgerRecord,
  type ScoredRecord,
} from '../core/ledger/records.js';
import type { Review } from '../core/review/review.js';
import { hasEnded, type RunState } from '../core/run/status.js';

/** What a report is made from. The bulky files of the iterations are read later, as far as there is room. */
export interface Run {
  dir: string;
  config: RunConfig;
  state: RunState | null;
  suspended: boolean;
  records: LedgerRecord[];
  scored: ScoredRecord[];
  baseline: BaselineRecord | undefined;
  /** Null for a run that never had a baseline. */
  review: Review | null;
}

export async function readRun(dir: string, state = readState(dir)): Promise<Run> {
  const config = readConfig(dir);
  const { records } = readLedger(ledgerPath(dir));
  // A run that had a baseline and has lost its ledger is reviewed too, and found to have drifted.
  const begun = Boolean(statSync(ledgerPath(dir), { throwIfNoEntry: false })?.size || state?.best);
  return {
    dir,
    config,
    state,
    suspended: !(state && hasEnded(state)) && !hasWorker(config.id),
    records,
    scored: records.filter(isScored),
    baseline: records.find((record) => record.kind === 'baseline'),
    review: begun ? await reviewRun({ ledger_path: dir }) : null,
  };
}
