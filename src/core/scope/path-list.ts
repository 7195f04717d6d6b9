const EXCEPTION = /\b(except(ions?)?|excluding|but|unless|besides|other than|apart from)\b/i;
const TOKEN = /`[^`]+`|\([^()]*\)(?=[\s,;.]|$)|(?:\{[^{}\s]*\}|[^\s,;`])+/g;

/** The text without its paths, so that `but.py` is no word. */
export const wordsOf = (text: string): string =>
  text
    .replace(/`[^`]*`/g, ' ')
    .split(/\s+/)
    .filter((word) => !/[./]\w/.test(word))
    .join(' ');

export const hasException = (text: string): boolean =>
  EXCEPTION.test(wordsOf(text)) || /\bnot (`|[\w-]+[./]\w)/i.test(text);

/** The paths in "`a.py`, data/ and b.py (a remark)", or null if there is more to it than that. */
export function plainPaths(text: string, exists: (path: string) => boolean): string[] | null {
  if (hasException(text)) return null;
  const paths: string[] = [];
  for (const token of withoutMarkup(text).match(TOKEN) ?? []) {
    if (/^(\p{Pd}+|[:#])$/u.test(token) && paths.length > 0) break;
    if (/^(and|or|and\/or|&|[.•]|\(.*\))$/.test(token)) continue;
    const path = token.startsWith('`') ? token.slice(1, -1).trim() : barePath(token, exists);
    if (!path || path.startsWith('!')) return null;
    paths.push(path);
    if (token.endsWith(':')) break;
  }
  return paths.length > 0 ? paths : null;
}

/** Takes off a task's box, links, bold type and quotation marks. The stars of a glob stay. */
const withoutMarkup = (text: string) =>
  text
    .replace(/^\s*\[[ x]\]\s/i, '')
    .replace(/(?<!\S)\[([^[\]]+)\]\([^()]*\)/g, '$1')
    .replace(/(?<!\S)\*\*(`[^`]+`|[^\s*/][^\s*]*)\*\*(?=[\s,;.:]|$)/g, '$1')
    .replace(/(?<!\S)["“]([^"“”`]+)["”]/g, '`$1`');

function barePath(token: string, exists: (path: string) => boolean): string | null {
  const word = token.replace(/(?<=.)[.:]$/, '');
  // A formatter writes `my\_file.py`, and Windows writes `pkg\_private.py`.
  const unescaped = word.replace(/\\(?=[_*])/g, '');
  if (unescaped !== word && exists(unescaped)) return unescaped;
  const looksLikeOne = /[/\\*]|\.\w/.test(word) && !/^(n\/a|e\.g|i\.e)$|:\/\//i.test(word);
  return looksLikeOne || exists(word) ? word : null;
}
