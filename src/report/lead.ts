import { oneLine } from '../core/text.js';
import { html, type Html } from './html.js';
import { movementOf } from './movement.js';
import type { Run } from './read-run.js';

/** The one figure that a user quotes, on the page and in the list. */
export function lead(run: Run): Html | null {
  const { progress } = run;
  if (!progress || progress.incumbent.iteration === 0) return null;
  const { baseline, incumbent } = progress;
  const moved = movementOf(run, 'a');
  if (!moved) {
    const { passed, total } = incumbent.gates;
    return html`<p class="lead">
      ${passed.length} of ${total} gates pass, from ${baseline.gates.passed.length}
    </p>`;
  }
  return html`<p class="lead">
    ${oneLine(baseline.metric.name, 80)} ${moved.from} to ${moved.to},
    <b class="${moved.tone}">${moved.share}</b>
  </p>`;
}
