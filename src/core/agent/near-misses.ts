import { isNoisy, type Progress } from '../ledger/progress.js';
import type { IterationRecord, LedgerRecord } from '../ledger/records.js';

const SHOWN = 3;
const LOOKED_AT = 100;
/** A change that loses more than this share of the metric was not close. */
const CLOSE = 0.05;

/** The rejected changes that an agent might yet make something of, the most promising first. */
export function nearMissesOf(records: readonly LedgerRecord[], progress: Progress): IterationRecord[] {
  const recorded = (iteration: number) =>
    records.findLast(
      (record): record is IterationRecord => record.kind === 'iteration' && record.iteration === iteration,
    );
  if (isNoisy(progress))
    return progress.nearMisses.slice(0, SHOWN).flatMap(({ iteration }) => recorded(iteration) ?? []);

  const recent = records.slice(-LOOKED_AT).filter((record) => record.kind === 'iteration');
  const retried = new Set(recent.map(({ retry_of }) => retry_of));
  const close = recent.filter((record) => !retried.has(record.iteration) && isClose(record));
  return [...new Map(close.map((record) => [record.diff_hash, record])).values()]
    .sort(
      (one, other) =>
        (other.gain?.estimate ?? 0) - (one.gain?.estimate ?? 0) || other.iteration - one.iteration,
    )
    .slice(0, SHOWN);
}

/** A gain that split B or the reviewer refused is no near miss: offering it would invite more of the same. */
function isClose({ reject_gate, provisional, duplicate_of, gain, from }: IterationRecord): boolean {
  if (!gain || provisional || duplicate_of !== null) return false;
  if (reject_gate === 'guard') return gain.estimate > 0;
  return reject_gate === 'no_improvement' && gain.estimate >= -CLOSE * Math.abs(from ?? 0);
}
