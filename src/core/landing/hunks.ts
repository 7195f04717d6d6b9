/** The lines `from` to `to` of a file. Where `to` is the less, the place between those two. */
interface Span {
  from: number;
  to: number;
}

/**
 * Whether a later diff replaces or removes every line that an earlier one wrote, and covers every place where that only
 * removed lines. Both are without context or renames, and the later starts from the files that the earlier leaves.
 */
export function rewritesAll(later: string, earlier: string): boolean {
  const replaced = spansIn(later, '-');
  return [...spansIn(earlier, '+')].every(
    ([file, written]) =>
      written.every(({ from, to }) =>
        replaced.get(file)?.some((span) => span.from <= from && span.to >= to),
      ) && replaced.has(file),
  );
}

/** By the heading of each file's part. */
function spansIn(diff: string, side: '-' | '+'): Map<string, Span[]> {
  const header = side === '-' ? /^@@ -(\d+)(?:,(\d+))?/gm : /^@@ \S+ \+(\d+)(?:,(\d+))?/gm;
  const parts = `\n${diff}`.split('\ndiff --git ').slice(1);
  return new Map(
    parts.map((part) => [
      part.split('\n', 1).join(),
      [...part.matchAll(header)].map(([, start, length = '1']) => {
        // A span of no lines is numbered by the line before it.
        const from = Number(start) + (length === '0' ? 1 : 0);
        return { from, to: from + Number(length) - 1 };
      }),
    ]),
  );
}
