import type { Status } from '../client/status.js';
import { hasEnded } from '../core/run/status.js';
import { count, formatCost, formatNumber } from '../core/text.js';
import { html, utc } from '../report/html.js';
import type { Content } from '../report/page.js';

export function runList(runs: Status[]): Content {
  return {
    title: 'autoloop',
    body: html`<main>
      <header><span class="brand">autoloop</span> ${count(runs.length, 'run')}</header>
      ${
        runs.length > 0
          ? html`<ul class="card runs">
              ${runs.map(entry)}
            </ul>`
          : html`<p class="card padded">There are no runs yet. Start one with <code>autoloop run</code>.</p>`
      }
    </main>`,
  };
}

function entry(run: Status) {
  const standing = run.verdict ?? standingOf(run);
  const notes = [
    run.best_metric !== null && `best ${formatNumber(run.best_metric)}`,
    `iteration ${run.current_iter}`,
    formatCost(run.cost_usd),
    run.started_at && utc(run.started_at),
  ];
  return html`<li id="run-${run.id}">
    <a href="/autoloop/${run.id}">
      <span class="badge ${standing.toLowerCase()}">${standing.toUpperCase()}</span>
      <strong>${run.id}</strong>
      <small>${notes.filter(Boolean).join(' · ')}</small>
    </a>
  </li>`;
}

function standingOf(run: Status): string {
  if (run.status === 'error') return 'failed';
  return hasEnded(run) || run.worker_running ? run.status : 'suspended';
}
