import { escapeRegExp, lastMatches, placeAt } from './output.js';
import { unitAfter } from './quantity.js';
import { isTrainingLog } from './repeats.js';
import { NUMBERS, SEARCHED_CHARS, type Sighting } from './sightings.js';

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
  // This also takes "nan", which must not be passed over for an earlier value.
  const loose =
    exact === PLAIN && !/^[,;]\S|^\/|^\s*\(?[-=]+>/.test(suffix) && !/^\p{L}{4}/u.test(suffix)
      ? '(\\S+)'
      : exact + (suffix.startsWith(',') ? ',' : '');
  const fromStart = `^\\s*${outline(prefix.trimStart())}`;
  const next = /^\s+[^\s\d]+/.exec(suffix.replace(/^\S+/, ''))?.[0];
  const isFirst = prefix.search(NUMBERS) === -1;
  return [
    isFirst && /\p{L}/u.test(prefix) && prefix.length < 60 && fromStart + loose,
    label && `(?<![\\w/.-])${spaced(prefix.slice(prefix.lastIndexOf(label)))}${loose}`,
    trailer &&
      suffix.trimStart().startsWith(trailer) &&
      !isChangeable(trailer) &&
      `${exact}\\s*${escapeRegExp(trailer)}`,
    fromStart + loose,
    next && `${fromStart}${exact}\\S*${spaced(next)}`,
    // The first number of a row may be its name, as in "size 1024".
    `^\\s*${outline(prefix.trimStart(), 1)}${loose}`,
    section && `^\\s*${spaced(section)}\\s*$[^]*?${fromStart}${loose}`,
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
    pattern +=
      spaced(prefix.slice(from, index)) +
      (hasUnit
        ? String.raw`[\d.,]+\s*\S+?`
        : /,\d{3}/.test(digits)
          ? String.raw`[\d.,]+`
          : String.raw`[^\s,]+`);
    from = index + digits.length + (hasUnit ? withUnit.length : 0);
  }
  return pattern + spaced(prefix.slice(from));
}

/** Whether a tool would print another unit for a larger value, as "s" for "ms". */
const isChangeable = (word: string) => unitAfter(word.split('/')[0] ?? '') !== null;

const spaced = (text: string) => escapeRegExp(text).replace(/\s+/g, '\\s+');
