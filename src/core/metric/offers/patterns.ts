import { escapeRegExp, lastMatches, placeAt } from '../output.js';
import { unitAfter } from '../quantity.js';
import { isTrainingLog } from '../repeats.js';
import { NUMBERS, SEARCHED_CHARS, type Sighting } from '../sightings.js';

/** A pattern that finds this number, and should go on finding it as the numbers around it change. */
export function patternFor(sighting: Sighting, text: string): string | null {
  const offset = Math.max(0, text.length - SEARCHED_CHARS);
  const end = text.slice(offset);
  const fitting = drafts(sighting).flatMap((pattern) => {
    const starts = lastMatches(end, new RegExp(pattern, 'dgm')).map((match) => match.indices?.[1]?.[0] ?? 0);
    return starts.at(-1) === sighting.start - offset
      ? [{ pattern, places: starts.map((start) => placeAt(end, start)) }]
      : [];
  });
  const best = fitting.find(({ places }) => places.length === 1 || isTrainingLog(places, sighting.label));
  return best?.pattern ?? null;
}

/** The plainest first. */
function drafts({ digits, prefix, suffix, label, trailer, section }: Sighting): string[] {
  const exact = groupFor(digits, suffix);
  // A whole word also takes "nan", which must not be passed over for an earlier value.
  const isWord = exact === PLAIN && !/^(?:[,;]\S|\/|\s*[-=]+>|\p{L}{4})/u.test(suffix);
  const group = isWord ? '(\\S+)' : exact + (suffix.startsWith(',') ? ',' : '');
  const start = `^\\s*${outline(prefix.trimStart())}`;
  const [firstNumber] = prefix.match(NUMBERS) ?? [];
  const isFollowed = trailer !== '' && suffix.trimStart().startsWith(trailer) && !isChangeable(trailer);
  const [, nextWord] = /^\S*(\s+[^\s\d]+)/.exec(suffix) ?? [];
  return [
    firstNumber === undefined && /\p{L}/u.test(prefix) && prefix.length < 60 && start + group,
    label && `(?<![\\w/.-])${spaced(prefix.slice(prefix.lastIndexOf(label)))}${group}`,
    isFollowed && `${exact}\\s*${escapeRegExp(trailer)}`,
    start + group,
    nextWord && !isChangeable(nextWord.trim()) && `${start}${exact}\\S*${spaced(nextWord)}`,
    !/\d/.test(suffix) && `${start}${exact}${spaced(suffix)}$`,
    section && `^\\s*${spaced(section)}\\s*$[^]*?${start}${group}`,
    // A whole number that starts a row may be its name, as in "size 1024".
    /^\d+$/.test(firstNumber ?? '') && `^\\s*${outline(prefix.trimStart(), 1)}${group}`,
  ].filter((pattern): pattern is string => typeof pattern === 'string' && pattern !== '');
}

const PLAIN = String.raw`(-?[\d.]+(?:e[-+]?\d+)?)`;

function groupFor(digits: string, suffix: string): string {
  if (digits.includes(':')) return String.raw`([\d:.]+)`;
  if (digits.endsWith('s')) return String.raw`([\dhm.]+s)`;
  if (digits.includes(',')) return String.raw`(-?\d+(?:,\d{3})*(?:\.\d+)?)`;
  return /^[kM](?!\p{L})/u.test(suffix) ? String.raw`([\d.]+)(?<scale>[kMGB]?)` : PLAIN;
}

/** The start of a line, with its numbers and their units left open, but for the first `kept`. */
function outline(prefix: string, kept = 0): string {
  let [pattern, from] = ['', 0];
  for (const { 0: digits, index } of [...prefix.matchAll(NUMBERS)].slice(kept)) {
    const [withUnit = '', unit = ''] = /^\s*([\p{L}/]+)/u.exec(prefix.slice(index + digits.length)) ?? [];
    const hasUnit = isChangeable(unit);
    const number = hasUnit || digits.includes(',') ? String.raw`[\d.,]+` : String.raw`[^\s,]+`;
    pattern += spaced(prefix.slice(from, index)) + number + (hasUnit ? String.raw`\s*\S+?` : '');
    from = index + digits.length + (hasUnit ? withUnit.length : 0);
  }
  return pattern + spaced(prefix.slice(from));
}

/** Whether a tool would print another unit for a larger value, as "s" for "ms". */
const isChangeable = (word: string) => unitAfter(word.split('/')[0] ?? '') !== null;

const spaced = (text: string) =>
  escapeRegExp(text)
    .replace(/\s+/g, '\\s+')
    .replace(/(?:\\\.){3,}/g, '\\.+');
