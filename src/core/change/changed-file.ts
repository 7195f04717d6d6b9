import { extensionOf, withoutComments } from './source.js';

/** A file on both sides of a change, with its comments blanked out. Its path is relative to the workspace. */
export interface ChangedFile {
  path: string;
  before: string;
  after: string;
  /** The lines that the change takes out and puts in, trimmed. Blank lines and comments are in neither. */
  removed: string[];
  added: string[];
}

/** The text files of a git patch. It needs enough context for a changed line to show whether it is within a comment. */
export function filesIn(patch: string, prefix = ''): ChangedFile[] {
  return patch.split(/^(?=diff --git )/m).flatMap((section) => {
    const start = section.indexOf('\n@@ ');
    const name = [...section.slice(0, start).matchAll(/^(?:---|\+\+\+) "?[ab]\/(.*?)"?\t?$/gm)].at(-1)?.[1];
    if (start < 0 || name === undefined) return [];
    const path = name.startsWith(prefix) ? name.slice(prefix.length) : name;
    const lines = section.slice(start).split('\n');
    const [old, now] = [sideOf(path, lines, '-'), sideOf(path, lines, '+')];
    return { path, before: old.text, after: now.text, removed: old.changed, added: now.changed };
  });
}

function sideOf(path: string, patch: string[], mark: '-' | '+') {
  const lines = patch.filter((line) => line.startsWith(' ') || line.startsWith(mark));
  const text = withoutComments(extensionOf(path), lines.map((line) => line.slice(1)).join('\n'));
  const changed = text
    .split('\n')
    .flatMap((line, index) => (lines[index]?.startsWith(mark) && line.trim()) || []);
  return { text, changed };
}
