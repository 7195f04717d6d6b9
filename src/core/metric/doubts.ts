import { listOf, oneLine } from '../text.js';
import { FORMATS } from './formats/index.js';
import { numericLeaves, type Leaf } from './json-documents.js';
import { isNearMiss, namesTime, wordsOf } from './names.js';
import { sightingsIn, type Sighting } from './sightings.js';
import { lineOf, type Output, type Place } from './output.js';
import { valuesIn } from './repeats.js';

/** A guess that the output itself speaks against is refused. Any other draws a warning. */
export type Doubt = { refuse?: string; warn?: string } | null;

const SUMMARY = /^(?:results?|score|value|metric|total|overall|final|best|mean|average|avg|median|geomean)$/i;
const isTotal = ({ path }: Leaf) =>
  path.some((step) => /^(?:totals?|overall|summary|final)$/i.test(String(step)));
const COUNT = /(?:\p{L}{2}[^su]s|count|size|pid|seed|code|status)$/iu;

/** Of the last of several values that have the metric's name. */
export function doubtOfRepeats(output: Output, places: Place[], name: string, looksLikeLog: boolean): Doubt {
  const several = `${valuesIn(places)} for ${name}`;
  const warn = `The output has ${several}, and only the last is read.`;
  const leaves = numericLeaves(output.documents).filter(
    ({ path }) => String(path.at(-1)).toLowerCase() === name.toLowerCase(),
  );
  const last = leaves.at(-1);
  if (last && leaves.length > 1 && places.at(-1)?.before.includes('"')) {
    const earlier = leaves.slice(0, -1);
    const isOneEach = new Set(leaves.map(({ document }) => document)).size === leaves.length;
    const isSeries =
      new Set(leaves.map(({ path }) => path.filter((step) => typeof step === 'string').join())).size === 1;
    if (
      (isSeries && earlier.every(({ inStep }) => inStep) && !namesTime(name)) ||
      (isOneEach && looksLikeLog)
    )
      return null;
    // One that stands above the others, or is so labelled, sums them up.
    const isSummary =
      earlier.every(({ path }) => path.length > last.path.length) ||
      (isTotal(last) && !earlier.some(isTotal));
    return isSummary ? { warn } : { refuse: `the JSON has ${several}, in different records.` };
  }
  if (looksLikeLog) return null;
  const tool = output.tool;
  return tool ? { refuse: `the output of ${FORMATS[tool].title} has ${several}.` } : { warn };
}

/** Of the number that ends an output in which the metric's name has none. */
export function doubtOfLastWord(output: Output, place: Place, name: string): Doubt {
  const line = oneLine(lineOf(place));
  const against = evidenceAgainst(output, name);
  return against
    ? {
        refuse: `the output has no value for ${name}, and its last number, in "${line}", is a doubtful guess: ${against}.`,
      }
    : { warn: `${name} is taken to be the output's last number, in "${line}", which does not name it.` };
}

function evidenceAgainst(output: Output, name: string): string | null {
  const sightings = sightingsIn(output.text);
  const last = sightings.at(-1);
  if (!last) return null;
  const isNamed = (label: string) =>
    wordsOf(label).join(' ').endsWith(wordsOf(name).join(' ')) && wordsOf(name).length > 1;
  if (isNamed(last.prefix)) return null;

  const misses = new Set(sightings.map(({ label }) => label).filter((label) => isNearMiss(label, name)));
  if (misses.size === 1 && misses.has(last.label)) return null;
  if (misses.size > 0) return `it does have ${listOf([...misses].map((label) => oneLine(label, 40)))}`;
  if (wordsOf(last.label).some((word) => SUMMARY.test(word))) return null;

  const tool = output.tool;
  if (tool) return `the output is that of ${FORMATS[tool].title}`;
  if (namesTime(name) && namesTime(last.label) && !last.heading) return null;
  if (isInTable(sightings, last, name)) return 'it is one cell of a table';
  const isCount = /^\d+$/.test(last.digits) && COUNT.test(last.label) && !namesTime(last.prefix);
  return namesTime(name) && isCount ? 'it is a count, not a time' : null;
}

function isInTable(sightings: Sighting[], last: Sighting, name: string): boolean {
  const row = sightings.filter(({ row: index }) => index === last.row);
  const above = sightings.filter(({ row: index }) => index === last.row - 1);
  // Its heading may vouch for it, if there is no other row that could be meant.
  if (last.heading && isNearMiss(last.heading, name))
    return (
      above.length > 0 && !SUMMARY.test(last.rowLabel) && !/^(?:epoch|step|iter)/i.test(row[0]?.heading ?? '')
    );
  const isCell = ({ prefix }: Sighting) => !/[:=]\s*$/.test(prefix);
  if (!row.every(isCell)) return false;
  const unlabelled = row.filter(({ label }) => label === '').length;
  if (unlabelled >= 2 || (last.heading !== '' && (unlabelled > 0 || above.length > 0))) return true;
  // Rows that each have a name of their own and as many numbers, as those of `time -p`.
  const rows = [0, 1, 2].map((up) => sightings.filter(({ row: index }) => index === last.row - up));
  const names = new Set(rows.map((cells) => cells[0]?.rowLabel).filter(Boolean));
  const isAlike = (cells: Sighting[]) =>
    cells.length === row.length && cells.every(isCell) && cells.at(-1)?.suffix === '';
  return names.size === rows.length && rows.every(isAlike);
}
