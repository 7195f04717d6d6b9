import { headingAt, isCsvRow, isHeader, RULE } from './headings.js';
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
/** Past a scale and an aside, as in "21.4k (± 2%) i/s". */
const TRAILER = /^(?:[kKMGB](?=\s))?\s*(?:\([^)]*\)\s*)?([\p{L}%][\p{L}_/%]*)/u;
/** An index may come first, as in "| 0 | pack |". */
const ROW_LABEL = /^\P{L}*?(?<![\p{L}\d] ?)(\p{L}[\p{L}\p{N}_/. -]*?)(?=$|[^\p{L}\p{N}_/. -]| {2}| [-\d])/u;

/** The numbers in the end of the text, in order. */
export function sightingsIn(whole: string): Sighting[] {
  const earliest = whole.length - SEARCHED_CHARS;
  let start = earliest <= 0 ? 0 : whole.indexOf('\n', earliest) + 1 || whole.length;
  const lines = whole.slice(start).split('\n');
  let [header, isNear, section] = ['', false, ''];
  return lines.flatMap((line, row) => {
    const lineStart = start;
    start += line.length + 1;
    if (line.trim() === '') isNear = false;
    if (line.length > LONGEST_LINE || RULE.test(line)) return [];
    const numbers = [...line.matchAll(isCsvRow(header, line) ? FIELDS : NUMBERS)];
    if (numbers.length === 0) section = line.trim() || section;
    if (isHeader(lines, row, numbers.length > 0)) {
      [header, isNear] = [line, true];
      return [];
    }

    const rowLabel = ROW_LABEL.exec(line)?.[1] ?? '';
    return numbers.map(({ 0: digits, index }) => {
      const [prefix, suffix] = [line.slice(0, index), line.slice(index + digits.length)];
      const heading = /[:=]\s*$/.test(prefix) ? '' : headingAt(header, line, index, isNear);
      const words = { label: labelIn(prefix), trailer: TRAILER.exec(suffix)?.[1] ?? '', rowLabel, heading };
      return { digits, row, start: lineStart + index, prefix, suffix, section, ...words };
    });
  });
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
