import type { IterationRecord, LedgerRecord } from '../ledger/records.js';
import type { Progress } from '../ledger/progress.js';
import { describeGain } from '../judge/ratchet.js';
import { count, formatNumber, head, oneLine } from '../text.js';

/** Lines in full, and older lines condensed, in each list. They bound the size of every prompt. */
const IN_FULL = 20;
const CONDENSED = { accept: 20, reject: 80 };

/** `history.md`. All but the open hypotheses comes from the ledger, and holds no number of B or C. */
export function writeHistory(
  records: readonly LedgerRecord[],
  progress: Progress,
  hypotheses: string,
  segmentLength: number,
): string {
  const { baseline, incumbent, last } = progress;
  const iterations = records.filter((record) => record.kind === 'iteration');
  const segmentStart = Math.floor(Math.max(0, last.iteration - 1) / segmentLength) * segmentLength;
  const approved = records.flatMap((record) =>
    record.kind === 'gate_approved' && record.iteration >= segmentStart
      ? `- ${oneLine(record.gate.name)}`
      : [],
  );
  const { direction, name } = baseline.metric;

  const worked = ({ iteration, hypothesis, a, gain }: IterationRecord) =>
    `- iter ${iteration}: ${hypothesis} → ${formatNumber(a?.value)}${gain ? ` (${describeGain(gain, direction)})` : ''}`;
  const rolledBack = ({ iteration, hypothesis, reject_gate, reason }: IterationRecord) =>
    `- iter ${iteration}: ${hypothesis} → ${reject_gate ?? ''}: ${oneLine(reason, 160)}`;

  const sections = {
    'Best so far':
      `${name} ${formatNumber(incumbent.a)}, from iteration ${incumbent.iteration} (the baseline had ${formatNumber(baseline.a?.value)}). ` +
      `${incumbent.gates.passed.length} of ${count(incumbent.gates.total, 'gate')} pass.`,
    'Tried and worked': list(iterations, 'accept', worked),
    'Tried and rolled back': list(iterations, 'reject', rolledBack),
    // A heading of the agent's could pass for one of the sections of facts.
    'Open hypotheses': head(hypotheses.trim(), 4000).replace(/^[ \t]*#[# \t]*|^[ \t]*[=-]+$/gm, ''),
    'Aspirational gates approved this segment': approved.join('\n'),
  };
  const body = Object.entries(sections).map(([title, text]) => `## ${title}\n\n${text || 'None.'}\n`);
  return [`# History up to iteration ${last.iteration}\n`, ...body].join('\n');
}

/** The newest in full. Of the older ones, each idea once, thinned evenly so that the oldest stay too. */
function list(
  all: IterationRecord[],
  verdict: IterationRecord['verdict'],
  inFull: (record: IterationRecord) => string,
): string {
  const records = all.filter((record) => record.verdict === verdict);
  const older = [
    ...new Map(records.slice(0, -IN_FULL).map((record) => [record.hypothesis, record])).values(),
  ];
  const shown = Math.min(older.length, CONDENSED[verdict]);
  const condensed = Array.from(
    { length: shown },
    (_, index) => older[Math.floor((index * older.length) / shown)],
  ).flatMap((record) =>
    record
      ? `- iter ${record.iteration}: ${head(record.hypothesis, 80)}${record.reject_gate ? ` (${record.reject_gate})` : ''}`
      : [],
  );
  const omitted =
    older.length > shown ? [`- (${older.length - shown} more of the older ones are left out)`] : [];
  return [...condensed, ...omitted, ...records.slice(-IN_FULL).map(inFull)].join('\n');
}
