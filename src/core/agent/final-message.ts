import { oneLine } from '../text.js';

const LABEL = /^(?:current\s+)?hypothesis\b[\s*_]*(?:[:–—-][\s*_]*|$)/i;

/** The one line that says what was tried: from the agent's notes, or failing that from its last message. */
export function hypothesisIn(notes: string | null, message: string): string {
  return oneLine(firstStatement(notes ?? '') ?? firstStatement(message) ?? '(not described)', 160);
}

export const claimsDone = (message: string): boolean => /^LOOP-COMPLETE:/m.test(message);

/** What the agent says comes next, where it declares its change to be groundwork. */
export function groundworkIn(message: string): string | null {
  const [, next] = /^GROUNDWORK:(.*)/m.exec(message) ?? [];
  return next === undefined ? null : oneLine(next, 300) || '(not said)';
}

function firstStatement(text: string): string | undefined {
  const lines = text
    .split('\n', 200)
    .map((line) => line.replace(/^(?:[\s#>]|[*-]\s|\*\*(?=hypothesis))+/i, '').trim())
    .filter(Boolean);
  const labelled = lines.findIndex((line) => LABEL.test(line));
  return labelled < 0 ? lines[0] : lines[labelled]?.replace(LABEL, '') || lines[labelled + 1];
}
