import prettyMs from 'pretty-ms';
import type { Progress } from '../core/ledger/progress.js';
import { count, formatCost, listOf, oneLine } from '../core/text.js';
import { costIsNotional } from '../records/spend.js';
import { html, type Html } from './html.js';
import { movementOf, type Movement } from './movement.js';
import type { Run } from './read-run.js';

/** From the baseline to the last kept commit, and what the way cost. */
export function figures(run: Run): Html | null {
  const { progress, scored, review, state } = run;
  if (!progress || !review) return null;
  const kept = scored.filter(({ verdict }) => verdict === 'accept').length;
  const { cost_usd, tokens_total } = review;
  const seconds = Math.max(1, Math.round((state?.active_ms ?? progress.activeMs) / 1000));
  return html`<section id="figures" class="figures">
    ${moved(oneLine(progress.baseline.metric.name, 80), movementOf(run, 'a'))}
    ${moved('On hidden validation (B)', movementOf(run, 'b'))}
    ${moved('On the hidden test (C)', movementOf(run, 'c'))} ${gates(run, progress)}
    ${figure('Iterations kept', `${kept} of ${scored.length - 1}`, `in ${prettyMs(seconds * 1000, { unitCount: 2 })}`)}
    ${figure(
      costIsNotional(run.dir) ? 'Cost at API prices (notional)' : 'Cost',
      cost_usd === null ? 'unknown' : formatCost(cost_usd),
      tokens_total === null ? 'tokens unknown' : count(tokens_total, 'token'),
    )}
  </section>`;
}

const moved = (label: string, movement: Movement | null) =>
  movement &&
  figure(label, movement.to, html`from ${movement.from}, <b class="${movement.tone}">${movement.share}</b>`);

/** The incumbent's tally, unlike its own record's, counts the gates that were approved after it. */
function gates({ config }: Run, { baseline, incumbent, approved }: Progress) {
  const { passed, total } = incumbent.gates;
  if (total === 0) return null;
  const failing = [...config.goal.gates, ...approved].flatMap(({ name }) =>
    passed.includes(name) ? [] : oneLine(name, 60),
  );
  const note =
    failing.length > 0
      ? html`<b class="bad">failing: ${listOf(failing, 3)}</b>`
      : `${baseline.gates.passed.length} of ${baseline.gates.total} at the start`;
  return figure('Gates that pass', `${passed.length} of ${total}`, note);
}

const figure = (label: string, value: string, note: Html | string) =>
  html`<div class="card"><span>${label}</span><strong>${value}</strong><span>${note}</span></div>`;
