import { formatSize, KB } from '../core/limits.js';
import { html, type Html } from './html.js';
import { fairShare } from './room.js';

/** One file's part of a git diff. It stays bytes until it is shown, as a night's diffs can come to gigabytes. */
export interface FileDiff {
  name: string;
  bytes: Buffer;
}

const OPENING = 'diff --git ';
const KINDS: Record<string, string> = { '+': 'add', '-': 'del', '@': 'hunk' };
/** With less room than this, a file shows too little to be worth its heading. */
const FEWEST_BYTES = 200;
/** Nobody reads more of one file, and a phone would be slow to open it. */
const MOST_BYTES = 256 * KB;

export function splitByFile(patch: Buffer): FileDiff[] {
  const files: FileDiff[] = [];
  for (let start = 0; start < patch.length;) {
    const end = patch.indexOf(`\n${OPENING}`, start) + 1 || patch.length;
    const body = patch.indexOf('\n', start) + 1 || end;
    const paths = patch.toString('utf8', start + OPENING.length, body).trimEnd();
    const name = paths
      .replace(/^("?)a\/(.*) "?b\/\2$/, '$1$2')
      .replace(/^"?a\/(.*?)"? "?b\/(.*?)"?$/, '$1 → $2');
    files.push({ name, bytes: patch.subarray(body, end) });
    start = end;
  }
  return files;
}

/** The files that get room out of `length` bytes, and how much at most, so that a large one crowds out no other. */
export function shareRoom<T extends FileDiff>(files: T[], length: number): { shown: T[]; most: number } {
  const shown = files.slice(0, Math.ceil(length / FEWEST_BYTES));
  const sizes = shown.map(({ bytes }) => bytes.length);
  return { shown, most: Math.min(MOST_BYTES, fairShare(sizes, length)) };
}

/** A file's diff in colour. Lines of a kind share one element, which keeps a long night's page quick to open. */
export function diffLines({ bytes }: FileDiff, most: number): Html {
  const end = bytes.length <= most ? bytes.length : bytes.lastIndexOf('\n', most) + 1;
  const blocks: { kind: string; lines: string[] }[] = [];
  let inHeader = true;
  for (const line of bytes
    .toString('utf8', 0, end)
    .replace(/\r?\n$/, '')
    .split(/\r?\n/)) {
    inHeader &&= !line.startsWith('@@');
    // The file has been named already.
    if (inHeader && /^(index |--- |\+\+\+ |$)/.test(line)) continue;
    const kind = inHeader ? 'hunk' : (KINDS[line.charAt(0)] ?? 'same');
    const last = blocks.at(-1);
    if (last?.kind === kind) last.lines.push(line);
    else blocks.push({ kind, lines: [line] });
  }
  if (end < bytes.length)
    blocks.push({
      kind: 'cut',
      lines: [`[… ${formatSize(bytes.length - end)} of this file's diff left out …]`],
    });
  return html`${blocks.map(({ kind, lines }) => html`<span class="${kind}">${lines.join('\n')}</span>`)}`;
}
