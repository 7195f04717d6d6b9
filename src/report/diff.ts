import { html, type Html } from './html.js';

const KINDS: Record<string, string> = { '+': 'add', '-': 'del', '@': 'hunk' };

/** A git diff in colour. Lines of a kind share one element, which keeps a long night's page quick to open. */
export function diff(text: string): Html {
  const blocks: { kind: string; lines: string[] }[] = [];
  let inHeader = false;
  for (const line of text.replace(/\n$/, '').split('\n')) {
    const opensFile = line.startsWith('diff --git ');
    inHeader = opensFile || (inHeader && !line.startsWith('@@'));
    // The header's first line has named the file already.
    if (inHeader && /^(index|---|\+\+\+) /.test(line)) continue;
    const kind = opensFile ? 'file' : inHeader ? 'hunk' : (KINDS[line.charAt(0)] ?? 'same');
    const shown = opensFile ? line.replace(/^diff --git (a\/(.*) b\/\2$)?/, '$2') : line;
    const last = blocks.at(-1);
    if (last?.kind === kind) last.lines.push(shown);
    else blocks.push({ kind, lines: [shown] });
  }
  const spans = blocks.map(({ kind, lines }) => html`<span class="${kind}">${lines.join('\n')}</span>`);
  return html`<pre class="diff">${spans}</pre>`;
}
