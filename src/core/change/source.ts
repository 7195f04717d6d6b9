// Enough of the common languages to tell code from comments. It only shapes warnings and what counts as simpler.

const BLOCK = String.raw`/\*[^]*?(?:\*/|$)`;
const SLASHES = String.raw`//[^\n]*`;
const HASH = String.raw`(?<![^\s;])#[^\n]*`;
const DASHES = String.raw`--[^\n]*`;
const DOCSTRING = String.raw`(?="""|''')(?<=(?:^|\n)[ \t]*r?)(?:"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$))`;

const COMMENTS: [extensions: RegExp, comments: string[]][] = [
  [
    /^([cm]?[jt]sx?|rs|go|c|cc|cpp|cxx|cuh?|h|hpp|java|kts?|scala|cs|swift|zig|dart|s?css)$/,
    [BLOCK, SLASHES],
  ],
  [/^(py|pyx)$/, [DOCSTRING, String.raw`#[^\n]*`]],
  [/^(rb|r|jl|exs?|pl|pm|sh|bash|zsh|awk|nim)$/, [HASH]],
  [/^php$/, [BLOCK, SLASHES, HASH]],
  [/^(sql|lua|hs)$/, [BLOCK, String.raw`--\[\[[^]*?(?:\]\]|$)`, String.raw`\{-[^]*?(?:-\}|$)`, DASHES]],
  [/^mli?$/, [String.raw`\(\*[^]*?(?:\*\)|$)`]],
  [/^(html|vue|svelte)$/, [String.raw`<!--[^]*?(?:-->|$)`, BLOCK, SLASHES]],
];

const STRING = [
  String.raw`"""[^]*?(?:"""|$)`,
  String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"`,
  // A lone apostrophe, as in a lifetime of Rust's, opens nothing.
  String.raw`(?<![&<])'[^'\\\n]*(?:\\.[^'\\\n]*)*'`,
].join('|');

/** An escape, as in a regular expression, or a template on one line. Neither can open a comment. */
const OTHER_LITERAL = String.raw`\\.|\x60[^\x60\n]*\x60`;
/** It stays, as it is what shows a file with no extension to be a script. */
const SHEBANG = String.raw`^#![^\n]*`;

/** Brackets and separators are left out, as a formatter adds and removes them. */
const TOKEN = new RegExp(String.raw`${STRING}|[\p{L}\p{N}_$]+|[^\s()[\]{},;\\]`, 'gu');

export const extensionOf = (path: string): string => /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? '';

export const isSource = (extension: string, text: string): boolean =>
  commentsOf(extension, text) !== undefined;

/** Every line stays where it is. */
export function withoutComments(extension: string, text: string): string {
  const comments = commentsOf(extension, text);
  if (!comments) return text;
  return text.replace(
    new RegExp(`${SHEBANG}|(${comments.join('|')})|${STRING}|${OTHER_LITERAL}`, 'g'),
    (match, comment?: string) => (comment === undefined ? match : match.replace(/[^\n]+/g, ' ')),
  );
}

/** A size that neither layout nor the length of names changes. */
export const countTokens = (code: string): number => code.match(TOKEN)?.length ?? 0;

function commentsOf(extension: string, text: string): string[] | undefined {
  return (
    COMMENTS.find(([extensions]) => extensions.test(extension))?.[1] ??
    (text.startsWith('#!') ? [HASH] : undefined)
  );
}
