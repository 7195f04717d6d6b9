// Controls move a terminal's cursor, and the marks after them reorder what it shows.
// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;
// Besides colours: the character set that `tput sgr0` selects, and links and window titles.
// eslint-disable-next-line no-control-regex
const ESCAPES = /\u001b(?:\[[0-?]*[ -/]*[@-~]|\(B|\][^\u0007\u001b\n]*(?:\u0007|\u001b\\))/g;

/** Spells out control characters, so that text from an agent or a command stays text. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNPRINTABLE, (char) => {
    const code = char.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
  });
}

export const withoutEscapes = (text: string): string => text.replace(ESCAPES, '');

/** Leaves the other escapes, for `printable` to show. */
export const withoutColour = (text: string): string =>
  text.replace(ESCAPES, (code) => (/[mB]$/.test(code) ? '' : code));

export const oneLine = (text: string, length = 200): string =>
  head(printable(text.replace(/\s+/g, ' ').trim()), length);

export function head(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

export function tail(text: string, length: number): string {
  return text.length <= length ? text : `…${text.slice(1 - length).replace(/^[\udc00-\udfff]/, '')}`;
}

/** One line that Markdown shows as it is. */
export const markdownText = (text: string, length = 500): string =>
  oneLine(text, length).replace(/[\\`*_[\]<>|~&#@$]/g, '\\$&');

/** A fenced block that nothing in `text` can close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** "a, b, c and 4 more" */
export function listOf(items: readonly string[], most = 5): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`;

export const formatNumber = (value: number | null | undefined): string =>
  typeof value === 'number'
    ? String(Math.abs(value) >= 1e6 ? Math.round(value) : Number(value.toPrecision(6)))
    : '–';

export const formatChange = (change: number): string =>
  `${change > 0 ? '+' : ''}${formatNumber(Math.abs(change) > 1e308 ? change : Number(change.toPrecision(4)))}`;

export function formatCost(usd: number | null): string {
  if (usd === null) return 'cost unknown';
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

/** Quotes one word for a command that the user is told to type. */
export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
