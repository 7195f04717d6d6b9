import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import prettyMs from 'pretty-ms';
import {
  iterationDirectory,
  readEvalReport,
  type EvalReport,
  type GateResult,
} from '../records/run-directory.js';
import type { ScoredRecord } from '../core/ledger/records.js';
import { count, formatNumber, head, listOf, oneLine, tail } from '../core/text.js';
import { diff } from './diff.js';
import { facts, html, type Html } from './html.js';
import type { Run } from './read-run.js';

/** Reads an iteration's files once. The result shows them in about `length` characters, `most` at most. */
export function evidence({ dir }: Run, record: ScoredRecord, most: number): (length: number) => Html {
  const { iteration } = record;
  const change = readStart(join(iterationDirectory(dir, iteration), 'change.diff'), most);
  const evaluation = readEvalReport(dir, iteration);
  return (length) => {
    const shown = head(change.text, length);
    const cut = change.more || shown !== change.text;
    return html`${[
      record.kind === 'iteration' && html`<p>${head(record.reason, Math.min(length, 4000))}</p>`,
      readings(record),
      shown && diff(shown),
      cut && html`<p class="cut">The whole diff is iter/${iteration}/change.diff in the run directory.</p>`,
      evaluation && outputs(evaluation, length),
    ]}`;
  };
}

function readings(record: ScoredRecord): Html {
  const numbers = (values: number[] = []) => listOf(values.map(formatNumber), 20);
  const samples = record.kind === 'iteration' ? record.samples : null;
  return facts({
    Commit: record.commit?.slice(0, 12),
    B: record.b && formatNumber(record.b.value),
    C: record.c && formatNumber(record.c.value),
    Readings: numbers(record.kind === 'baseline' ? record.noise.readings : samples?.candidate),
    "Incumbent's": numbers(samples?.incumbent),
    Tokens: record.tokens || null,
    Machine: record.machine && oneLine(record.machine, 80),
  });
}

/** Passing gates give way first, where room is short. */
function outputs({ gates, scalar_failure, scalar_line, scalar_output_tail }: EvalReport, length: number) {
  const each = Math.floor(length / (gates.length + 1));
  const shown = each >= 50 ? gates : gates.filter(({ passed, skipped }) => !passed && !skipped).slice(0, 3);
  const output = (text: string | null) => {
    const end = tail(text?.trimEnd() ?? '', Math.max(each, 50));
    return end && html`<pre>${end}</pre>`;
  };
  return [
    shown.map((gate) => [
      step(gate.skipped ? 'skipped' : gate.passed ? 'passed' : 'failed', gate.name, outcome(gate)),
      output(gate.output_tail),
    ]),
    shown.length < gates.length &&
      html`<p class="cut">${count(gates.length - shown.length, 'gate')} not shown.</p>`,
    (scalar_failure ?? scalar_line) && [
      step(scalar_failure ? 'failed' : 'passed', 'The metric', scalar_failure ?? 'read'),
      output(scalar_output_tail),
    ],
  ];
}

const step = (kind: string, name: string, note: string) =>
  html`<h3 class="${kind}">${oneLine(name, 100)} <small>${oneLine(note, 300)}</small></h3>`;

function outcome({ passed, skipped, exit_code, duration_ms }: GateResult): string {
  if (skipped) return 'skipped';
  const result = passed ? 'passed' : exit_code === null ? 'was ended' : `exited with ${exit_code}`;
  return `${result} after ${prettyMs(duration_ms)}`;
}

/** A night's diffs can come to gigabytes. */
function readStart(path: string, most: number): { text: string; more: boolean } {
  if (most < 1 || !existsSync(path)) return { text: '', more: false };
  const bytes = Buffer.allocUnsafe(Math.floor(most));
  const fd = openSync(path, 'r');
  try {
    const size = readSync(fd, bytes);
    return {
      text: new TextDecoder().decode(bytes.subarray(0, size), { stream: true }),
      more: size === bytes.length,
    };
  } finally {
    closeSync(fd);
  }
}
