import prettyMs from 'pretty-ms';
import sparkly from 'sparkly';
import type { BaselineRecord, LedgerRecord } from '../core/ledger/records.js';
import { describeGain } from '../core/judge/ratchet.js';
import type { RunState } from '../core/run/status.js';
import { formatCost, formatNumber, listOf, oneLine } from '../core/text.js';
import { paint } from './output.js';

const BAR_WIDTH = 20;
const EXPLAINED = ['agent_error', 'scope', 'gate_regression', 'metric_failed', 'reviewer'];

/** An iteration's metric, change, decision, cost and hypothesis. */
export function recordLine(
  record: LedgerRecord,
  { metric, noise }: BaselineRecord,
  stream: NodeJS.WriteStream,
): string | null {
  if (record.kind === 'gate_approved') {
    return `The gate ${oneLine(record.gate.name)} is locked. The incumbent ${record.gates.passed.includes(record.gate.name) ? 'passes' : 'fails'} it.`;
  }
  if (record.kind !== 'baseline' && record.kind !== 'iteration') return null;
  const start = `iter ${String(record.iteration).padEnd(3)} ${oneLine(metric.name, 30)} ${formatNumber(record.a?.value).padEnd(9)}`;
  if (record.kind === 'baseline') return `${start} baseline`;

  const { gain, reject_gate, cost_usd, hypothesis, reason } = record;
  const change = (gain ? describeGain(gain, metric.direction) : '').padEnd(noise.mode === 'sampled' ? 27 : 9);
  const decision = oneLine(reject_gate ? `rejected: ${reject_gate}` : 'kept').padEnd(25);
  const cost = formatCost(cost_usd);
  // In a terminal, a line that wraps would spoil the columns.
  const room = stream.isTTY
    ? Math.max(20, stream.columns - `${start} ${change} ${decision} ${cost}  `.length)
    : undefined;
  const why = EXPLAINED.includes(reject_gate ?? '')
    ? `\n         ${paint('dim', oneLine(reason, 300), stream)}`
    : '';
  return `${start} ${change} ${paint(reject_gate ? 'dim' : ['bold', 'green'], decision, stream)} ${cost}  ${oneLine(hypothesis, room)}${why}`;
}

/** The live panel. */
export function dashboard(
  state: RunState,
  { baseline, scores, standing }: { baseline?: BaselineRecord; scores: number[]; standing: string },
  stream: NodeJS.WriteStream,
): string {
  const { phase, iter, best, caps, pending_gates: pending } = state;
  const inPhase = Math.max(0, Date.now() - Date.parse(state.phase_since));
  const activeMs = state.active_ms + (standing ? 0 : inPhase);
  const meter = (
    name: string,
    used: number | null,
    cap: number | undefined,
    show: (value: number) => string,
  ) => {
    if (cap === undefined) return [];
    if (used === null) return `${name.padEnd(10)} ${paint('dim', 'unknown', stream)}`;
    const filled = Math.round(BAR_WIDTH * Math.min(1, used / (cap || 1)));
    return `${name.padEnd(10)} ${'━'.repeat(filled)}${paint('dim', '╌'.repeat(BAR_WIDTH - filled), stream)} ${show(used)} of ${show(cap)}`;
  };
  const spread = Math.max(...scores) - Math.min(...scores);
  const sparkline = sparkly(
    scores.slice(-40).map((score) => (spread > 0 ? (100 * (score - Math.min(...scores))) / spread : 50)),
    { minimum: 0, maximum: 100 },
  );
  return [
    '',
    `${paint('bold', phase, stream)} for ${prettyMs(Math.floor(inPhase / 1000) * 1000).replace('0ms', '0s')}, iteration ${iter}`,
    best && baseline
      ? `${oneLine(baseline.metric.name, 30).padEnd(10)} ${paint('cyan', sparkline, stream)} best ${formatNumber(best.metric)}, from ${formatNumber(baseline.a?.value)}`
      : [],
    meter('iterations', iter, caps.max_iters, String),
    meter('cost', state.cost_usd_so_far, caps.max_cost_usd, formatCost),
    meter('tokens', state.tokens_so_far, caps.max_tokens, String),
    meter('minutes', activeMs / 60_000, caps.max_minutes, (minutes) => minutes.toFixed(1)),
    standing ? paint('yellow', standing, stream) : [],
    pending.length > 0 ? paint('yellow', `To approve or reject: ${oneLine(listOf(pending))}`, stream) : [],
  ]
    .flat()
    .join('\n');
}
