import { unitAfter } from './quantity.js';

/** A number in the output, with the words around it that may say what it is. */
export interface Sighting {
  digits: string;
  /** The index of its line, and where it starts in the text that was searched. */
  row: number;
  start: number;
  /** Its line, before and after it. */
  prefix: string;
  suffix: string;
  /** The word before it, unless that is another number's unit. */
  label: string;
  /** The word after it. */
  trailer: string;
  /** The words that start its line. */
  rowLabel: string;
  /** The word above it, in a table. */
  heading: string;
  /** The nearest line above that holds no number. */
  section: string;
}

/** Results come last, and no one wants to choose among more. */
export const SEARCHED_CHARS = 32_000;
const LONGEST_LINE = 500;

const DURATION = String.raw`\d+(?::\d\d)+(?:\.\d+)?|(?:\d+h)?\d+m\d+(?:\.\d+)?s`;
const GROUPED = String.raw`\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)`;
const PLAIN = String.raw`\d+(?:\.\d+)?(?:e[-+]?\d+)?`;
const standalone = (number: string) =>
  new RegExp(String.raw`(?<![\p{L}\p{N}_.#]|[\p{L}\p{N}][/-]|\d:)(?:${number})(?![\d_]|[.:-]\d)`, 'gu');
export const NUMBERS = standalone(`${DURATION}|-?${GROUPED}|-?${PLAIN}`);
const FIELDS = standalone(`-?${PLAIN}`);
const WORD = /[\p{L}_][\p{L}\p{N}_/.%@-]*/gu;
/** Past a scale and an aside, as in "21.4k (± 2%) i/s". */
const TRAILER = /^(?:[kKMGB](?=\s))?\s*(?:\([^)]*\)\s*)?([\p{L}%][\p{L}_/%]*)/u;
/** An index may come first, as in "| 0 | pack |". */
const ROW_LABEL = /^\P{L}*?(?<![\p{L}\d] ?)(\p{L}[\p{L}\p{N}_/. -]*?)(?=$|[^\p{L}\p{N}_/. -]| {2}| [-\d])/u;
const RULE = /^[\s\-=─━┼├┤+|:]{5,}$/;

/** The numbers in the end of the text, in order. */
export function sightingsIn(whole: string): Sighting[] {
  let start =
    whole.length <= SEARCHED_CHARS
      ? 0
      : whole.indexOf('\n', whole.length - SEARCHED_CHARS) + 1 || whole.length;
  const lines = whole.slice(start).split('\n');
  let [header, section] = ['', ''];
  return lines.flatMap((line, row) => {
    const lineStart = start;
    start += line.length + 1;
    if (line.length > LONGEST_LINE || RULE.test(line)) return [];
    const isCsv = header.includes(',') && header.split(',').length === line.split(',').length;
    const numbers = [...line.matchAll(isCsv ? FIELDS : NUMBERS)];
    if (numbers.length === 0) section = line.trim() || section;
    const isHeader =
      /\S(?:\s{2,}|\t|,(?! )| [|│] )\S/.test(line) && (numbers.length === 0 || isUnderlined(lines, row));
    if (isHeader || line.trim() === '') header = line;
    if (isHeader) return [];

    const rowLabel = ROW_LABEL.exec(line)?.[1] ?? '';
    return numbers.map(({ 0: digits, index }) => {
      const [prefix, suffix] = [line.slice(0, index), line.slice(index + digits.length)];
      const heading = /[:=]\s*$/.test(prefix)
        ? ''
        : isCsv
          ? (header.split(',')[prefix.split(',').length - 1]?.trim() ?? '')
          : wordAbove(header, index + digits.length / 2);
      const trailer = TRAILER.exec(suffix)?.[1] ?? '';
      return {
        digits,
        row,
        start: lineStart + index,
        prefix,
        suffix,
        label: labelIn(prefix),
        trailer,
        rowLabel,
        heading,
        section,
      };
    });
  });
}

/** A header may hold a number, if it opens its block and has a rule under it. */
function isUnderlined(lines: string[], row: number): boolean {
  const above = lines[RULE.test(lines[row - 1] ?? '') ? row - 2 : row - 1] ?? '';
  return RULE.test(lines[row + 1] ?? '') && above.trim() === '' && !/\d\.\d/.test(lines[row] ?? '');
}

function labelIn(prefix: string): string {
  const [, number, gap, word = ''] =
    /(?:(\d)(\s*)|(?<![\p{L}\p{N}_/.%@-]))([\p{L}_][\p{L}\p{N}_/.%@-]*)["']?\s*[:=]?\s*["']?$/u.exec(
      prefix.slice(-100),
    ) ?? [];
  const isUnit =
    number !== undefined && !/[:=]\s*["']?$/.test(prefix) && (gap === '' || unitAfter(word) !== null);
  return isUnit ? '' : word;
}

function wordAbove(header: string, column: number): string {
  const gap = ({ 0: word, index }: RegExpExecArray) => Math.abs(index + word.length / 2 - column);
  return (
    [...header.replace(/\([^)]*\)/g, (aside) => ' '.repeat(aside.length)).matchAll(WORD)].sort(
      (a, b) => gap(a) - gap(b),
    )[0]?.[0] ?? ''
  );
}
