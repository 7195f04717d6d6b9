import type { BaselineRecord, IterationRecord, ScoredRecord } from '../core/ledger/records.js';
import { gain } from '../core/metric/direction.js';
import { describeRejection, formatMovement } from '../core/run/wording.js';
import { formatNumber } from '../core/text.js';
import { toneOf, type Movement } from './movement.js';
import type { Run } from './read-run.js';

/** What became of an iteration, as its row and its point in the chart show it. */
export interface Step {
  record: ScoredRecord;
  fate: 'baseline' | 'kept' | 'rejected';
  /** A few words for the fate. */
  label: string;
  value: string;
  /** Of the metric, against what the iteration was compared with. */
  change: { text: string; interval: string | null; tone: Movement['tone'] } | null;
}

export function stepsOf({ scored, progress }: Run): Step[] {
  if (!progress) return [];
  let incumbent: ScoredRecord = progress.baseline;
  return scored.map((record) => {
    if (record.kind === 'baseline')
      return {
        record,
        fate: 'baseline',
        label: 'baseline',
        value: formatNumber(record.a?.value),
        change: null,
      };
    const numbers = numbersOf(record, incumbent, progress.baseline);
    if (record.verdict === 'reject')
      return {
        record,
        fate: 'rejected',
        label: describeRejection(record.reject_gate ?? 'rejected'),
        ...numbers,
      };
    incumbent = record;
    return { record, fate: 'kept', label: 'kept', ...numbers };
  });
}

function numbersOf(
  record: IterationRecord,
  incumbent: ScoredRecord,
  { metric: { direction } }: BaselineRecord,
): Pick<Step, 'value' | 'change'> {
  const value = record.a?.value;
  // A change that is kept for passing more gates has no gain in its record, and may have cost some of the metric.
  const before = incumbent.machine === record.machine ? incumbent.a?.value : undefined;
  const gained =
    record.gain?.estimate ??
    (value === undefined || before === undefined ? null : gain(direction, before, value));
  if (value === undefined || gained === null) return { value: formatNumber(value), change: null };

  const sign = direction === 'max' ? 1 : -1;
  const { to, change } = formatMovement(value - sign * gained, value);
  const { low = null, high = null } = record.gain ?? {};
  // Format 1 recorded an interval even around a single reading.
  const isRepeated = (record.samples?.candidate.length ?? 0) > 1;
  const bound = (edge: number) => `${edge > 0 ? '+' : ''}${Number(edge.toPrecision(3))}`;
  const bounds = low !== null && high !== null && isRepeated ? [sign * low, sign * high] : null;
  const interval =
    bounds &&
    `[${bounds
      .sort((one, other) => one - other)
      .map(bound)
      .join(', ')}]`;
  return { value: to, change: { text: change, interval, tone: toneOf(gained) } };
}
