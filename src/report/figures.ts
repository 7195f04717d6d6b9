import prettyMs from 'pretty-ms';
import { gain } from '../core/metric/direction.js';
import type { BaselineRecord, ScoredRecord, Split } from '../core/ledger/records.js';
import { count, formatCost, formatNumber } from '../core/text.js';
import { html, type Html } from './html.js';
import type { Run } from './read-run.js';

const SPLITS = [
  ['a', 'A · the agent sees it'],
  ['b', 'B · can reject'],
  ['c', 'C · decides nothing'],
] as const;

/** From the baseline to the last kept commit, and what the way cost. */
export function figures({ baseline, scored, review, state }: Run): Html | null {
  if (!baseline || !review) return null;
  const kept = scored.filter(({ verdict }) => verdict === 'accept');
  const best = kept.at(-1) ?? baseline;
  const { cost_usd, tokens_total } = review;
  const seconds = Math.max(1, Math.round((state ?? scored.at(-1) ?? baseline).active_ms / 1000));
  return html`<section id="figures" class="figures">
    ${baseline.metric.scalar && SPLITS.map(([split, label]) => movement(label, split, baseline, best))}
    ${
      best.gates?.total
        ? figure(
            'Gates that pass',
            `${best.gates.passed.length} of ${best.gates.total}`,
            `${baseline.gates.passed.length} at the baseline`,
          )
        : null
    }
    ${figure('Iterations kept', `${kept.length} of ${scored.length - 1}`, `in ${prettyMs(seconds * 1000, { unitCount: 2 })}`)}
    ${figure(
      'Cost',
      cost_usd === null ? 'unknown' : formatCost(cost_usd),
      tokens_total === null ? 'tokens unknown' : count(tokens_total, 'token'),
    )}
  </section>`;
}

function movement(label: string, split: Split, baseline: BaselineRecord, best: ScoredRecord) {
  const [from, to] = [baseline[split]?.value, best[split]?.value];
  if (from === undefined || to === undefined) return null;
  const percent = Number(((100 * (to - from)) / Math.abs(from)).toPrecision(3));
  const change =
    percent !== 0 &&
    Number.isFinite(percent) &&
    html`<b class="${gain(baseline.metric.direction, from, to) > 0 ? 'good' : 'bad'}"
      >${percent > 0 && '+'}${percent}%</b
    >`;
  return figure(label, formatNumber(to), html`${change} from ${formatNumber(from)}`);
}

const figure = (label: string, value: string, note: Html | string) =>
  html`<div class="card"><span>${label}</span><strong>${value}</strong><span>${note}</span></div>`;
