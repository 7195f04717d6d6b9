import type { Review, Verdict } from '../core/review/review.js';
import { DISCLAIMER } from '../core/review/text.js';
import { branchOf } from '../core/run/id.js';
import { hasEnded } from '../core/run/status.js';
import { head, listOf, oneLine } from '../core/text.js';
import { html, utc, type Html } from './html.js';
import type { Run } from './read-run.js';

const MEANINGS: Record<Verdict, string> = {
  SHIPPED: 'A measured gain. The change is worth reading.',
  PARTIAL: 'A measured gain, with reservations.',
  STUCK: 'Nothing improved beyond the noise.',
  DRIFTED: "The run's records don't hold up. Don't trust its result.",
};

/** The ten-second read. */
export function verdict(run: Run): Html {
  const { review, state, config } = run;
  const failure = state?.termination.signal === 'error' && state.termination.reason;
  const confined = review?.confined ?? config.confined;
  return html`<section id="verdict" class="card verdict ${headline(run).toLowerCase()}">
    <div class="headline">
      <h1>${headline(run)}</h1>
      <p>${meaning(run)}</p>
    </div>
    <ul class="findings">
      ${pending(run)}${review && findings(review, isOver(run))}
      ${
        confined
          ? finding('clean', 'Confined', 'the agent and the commands run in a sandbox')
          : finding(
              'warning',
              'Unconfined',
              'no sandbox keeps the agent from the records or the hidden paths',
            )
      }
    </ul>
    ${failure && html`<pre class="failure">${head(failure, 16_000)}</pre>`}
    ${review && html`<p class="disclaimer">${DISCLAIMER} ${diffCommand(run)}</p>`}
  </section>`;
}

/** The verdict, or how the run stands while it has none. */
export function headline(run: Run): string {
  const { review, state, suspended } = run;
  if (review && isOver(run)) return review.verdict;
  if (suspended) return 'SUSPENDED';
  return state?.status === 'error' ? 'FAILED' : (state?.status ?? 'starting').toUpperCase();
}

// Without `state.json`, the ledger's stop record says so.
const isOver = ({ state, review }: Run) => (state ? hasEnded(state) : Boolean(review?.done_signal));

function meaning(run: Run): string {
  const { review, state, suspended, config } = run;
  if (isOver(run))
    return review
      ? MEANINGS[review.verdict]
      : 'The run ended before it had a baseline, so there is no verdict.';
  const resume = `To go on: autoloop resume ${config.id}`;
  if (suspended) return `No worker is running. ${resume}`;
  if (state?.status === 'paused') return resume;
  return state?.best ? `Iteration ${state.iter}, ${state.phase}` : 'Measuring the baseline';
}

const diffCommand = ({ scored, config }: Run) =>
  scored.some(({ verdict }) => verdict === 'accept') &&
  html`<code>git diff ${config.base.slice(0, 12)} ${branchOf(config.id)}</code>`;

function pending(run: Run) {
  if (!run.state || isOver(run)) return null;
  const { waiting_until, waiting_for, pending_gates } = run.state;
  return [
    waiting_until && finding('warning', 'Waiting', `until ${utc(waiting_until)}: ${waiting_for ?? ''}`),
    pending_gates.length > 0 && finding('warning', 'To approve', listOf(pending_gates)),
  ];
}

function findings({ verdict, reasons, warnings, not_checked, scope }: Review, final: boolean) {
  return [
    final
      ? reasons.map((text) => html`<li class="reason">${oneLine(text, 2000)}</li>`)
      : finding('unchecked', 'So far', `${verdict}: ${reasons.join('; ')}`),
    warnings.map((text) => finding('warning', 'Warning', text)),
    not_checked.map((text) => finding('unchecked', 'Not checked', text)),
    scope.checked && !scope.violation && finding('clean', 'Scope', scope.detail),
  ];
}

const finding = (kind: 'clean' | 'warning' | 'unchecked', label: string, text: string) =>
  html`<li class="${kind}"><b>${label}</b> <span>${oneLine(text, 2000)}</span></li>`;
