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

/** Brackets and separators are left out, as a formatter adds and removes them. */
const TOKEN = new RegExp(String.raw`${STRING}|[\p{L}\p{N}_$]+|[^\s()[\]{},;\\]`, 'gu');

export const extensionOf = (path: string): string => /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? '';

export const isSource = (extension: string, text: string): boolean =>
  commentsOf(extension, text) !== undefined;

/** Every line stays where it is. */
export function withoutComments(extension: string, text: string): string {
  const comments = commentsOf(extension, text);
  if (!comments) return text;
  // The first line of a script is what shows it to be one.
  return text.replace(
    new RegExp(`^#![^\\n]*|(${comments.join('|')})|${STRING}`, 'g'),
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
