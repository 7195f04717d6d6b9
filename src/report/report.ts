import { MB } from '../core/limits.js';
import { account } from './account.js';
import { chart } from './chart.js';
import { figures } from './figures.js';
import { html, sizeOf, utc } from './html.js';
import { iterations } from './iterations.js';
import type { Content } from './page.js';
import { reconcileEvidence } from './reconcile.js';
import type { Run } from './read-run.js';
import { setUp } from './set-up.js';
import { headline, verdict } from './verdict.js';

const BODY_LIMIT = 8 * MB;

/** What was measured comes first, and the agent's own account last. `events` is the served page's stream. */
export function report(run: Run, { events }: { events?: string } = {}): Content {
  const { id, created_at } = run.config;
  const before = html`${verdict(run)}${figures(run)}${chart(run)}`;
  const after = html`${reconcileEvidence(run)}${setUp(run)}${account(run)}`;
  const room = BODY_LIMIT - sizeOf(before) - sizeOf(after);
  return {
    title: `${headline(run)} · ${id}`,
    body: html`<main data-events="${events}">
      <header>
        ${events ? html`<a class="brand" href="/">autoloop</a>` : html`<span class="brand">autoloop</span>`}
        <span class="run-id">${id}</span>
        <time datetime="${created_at}">${utc(created_at)}</time>
      </header>
      ${before}${iterations(run, room)}${after}
    </main>`,
  };
}
