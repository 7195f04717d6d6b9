import type { ScoredRecord } from '../core/ledger/records.js';
import { KB } from '../core/limits.js';
import { describeGain } from '../core/judge/ratchet.js';
import { formatCost, formatNumber, oneLine } from '../core/text.js';
import { evidence } from './evidence.js';
import { html, sizeOf, type Html } from './html.js';
import type { Run } from './read-run.js';

/** A kept iteration has this many times the room of a rejected one. */
const KEPT_WEIGHT = 20;
const MOST_CHARACTERS = 200 * KB;
const FEWEST_CHARACTERS = 100;
/** A longer list opens with only the kept iterations showing. */
const SHORT_LIST = 50;

/** Every iteration has its row. What `room` (in bytes) is left is shared out among their folds. */
export function iterations(run: Run, room: number): Html | null {
  const { scored } = run;
  if (scored.length === 0) return null;
  const kept = scored.filter(({ verdict }) => verdict === 'accept').length;
  const onlyKept = scored.length > SHORT_LIST && kept > 0;
  const rows = scored.map((record) => ({ record, summary: summaryOf(run, record) }));

  let left = rows.reduce((sum, { record, summary }) => sum - sizeOf(row(record, summary)), room);
  let weights = scored.reduce((sum, record) => sum + weightOf(record), 0);
  const filled = rows.map(({ record, summary }) => {
    const content = fitted(run, record, (left * weightOf(record)) / weights);
    left -= sizeOf(content);
    weights -= weightOf(record);
    return row(record, summary, content);
  });

  return html`<section id="iterations">
    <div class="heading">
      <h2>Iterations</h2>
      <div class="filter">
        <label
          ><input type="radio" name="show" id="show-all" ${!onlyKept && 'checked'} />All
          ${scored.length - 1}</label
        >
        <label><input type="radio" name="show" id="show-kept" ${onlyKept && 'checked'} />Kept ${kept}</label>
      </div>
    </div>
    <div class="card rows ${run.baseline?.noise.mode === 'sampled' && 'with-intervals'}">
      <div class="columns" aria-hidden="true">
        ${['#', 'Decision', 'Hypothesis', 'A', 'Change', 'Cost'].map((name) => html`<span>${name}</span>`)}
      </div>
      ${filled}
    </div>
  </section>`;
}

const weightOf = ({ verdict }: ScoredRecord) => (verdict === 'reject' ? 1 : KEPT_WEIGHT);

// prettier-ignore
const row = ({ iteration, verdict }: ScoredRecord, summary: Html, content?: Html) =>
  html`<details id="iter-${iteration}" class="${verdict}"><summary>${summary}</summary><div>${content}</div></details>`;

function summaryOf({ baseline }: Run, record: ScoredRecord): Html {
  const tried = record.kind === 'iteration' ? record : null;
  const cells = [
    record.iteration,
    html`<b>${tried ? oneLine(tried.reject_gate ?? 'kept', 40) : 'baseline'}</b>`,
    tried ? oneLine(tried.hypothesis) : 'The starting commit',
    formatNumber(record.a?.value),
    tried?.gain && baseline && describeGain(tried.gain, baseline.metric.direction),
    record.cost_usd === null ? '–' : formatCost(record.cost_usd),
  ];
  return html`${cells.map((cell) => html`<span>${cell}</span>`)}`;
}

/** Escaping can make a text six times as long, so only the markup's own size tells whether it fits. */
function fitted(run: Run, record: ScoredRecord, bytes: number): Html {
  const render = evidence(run, record, Math.min(bytes, MOST_CHARACTERS));
  for (let length = Math.min(bytes, MOST_CHARACTERS); length >= FEWEST_CHARACTERS;) {
    const content = render(Math.floor(length));
    if (sizeOf(content) <= bytes) return content;
    length *= Math.min(0.8, bytes / sizeOf(content));
  }
  return html`<p class="cut">See iter/${record.iteration} in the run directory.</p>`;
}
