import { oneLine } from '../text.js';
import { readByFormat } from './by-format.js';
import { readByJsonPath } from './by-json-path.js';
import { readByPattern } from './by-pattern.js';
import { defaultColumn } from './columns.js';
import type { Direction } from './direction.js';
import { FORMATS } from './formats/index.js';
import { numericLeaves } from './json-documents.js';
import { pathText } from './json-path.js';
import { likelyDirection, namesRate, namesTime, overlap, wordsOf } from './names.js';
import type { Output } from './output.js';
import { patternFor } from './patterns.js';
import { casesIn, columnsOf, matchingCases } from './results.js';
import { sightingsIn, type Sighting } from './sightings.js';
import type { FormatName, MetricSource, Reading, SourceKeys } from './source.js';
import { isTime } from './units.js';

/** A value in a command's output, and how a goal would read it. */
export interface Offer {
  /** A name for the metric. The keys read the value under this name. */
  name: string;
  /** What the value is, for people. */
  label: string;
  value: number;
  unit: string | null;
  /** Null where nothing suggests one. */
  direction: Direction | null;
  keys: SourceKeys;
}

export const MOST_OFFERS = 12;
const MOST_TRIED = 60;

/** What the goal calls the metric. An empty name has each offer make up its own. */
type Wanted = Pick<MetricSource, 'name' | 'direction'>;

/** The values in an output, the likeliest first. Each has been read back with its keys. */
export function offersIn(output: Output, wanted: Wanted): Offer[] {
  const format = output.tool;
  if (format) return toolOffers(output, format, wanted);
  const json = jsonOffers(output, wanted);
  const text = textOffers(output, wanted).filter(({ value }) => !json.some((offer) => offer.value === value));
  const score = ({ about }: { about: number }) => about;
  return [...json, ...text]
    .sort((a, b) => score(b) - score(a))
    .slice(0, MOST_OFFERS)
    .map(withoutScore);
}

function toolOffers(output: Output, format: FormatName, wanted: Wanted): Offer[] {
  const cases = casesIn(output, format);
  const columns = columnsOf(cases);
  const main = defaultColumn(cases, FORMATS[format], { name: wanted.name }) ?? columns[0] ?? '';
  const named = wanted.name
    ? [wanted.name, `${wanted.name}/*`].find((glob) => matchingCases(cases, glob).length > 0)
    : undefined;
  const isPart = named !== undefined && matchingCases(cases, named).length < cases.length;
  const first = isPart ? named : undefined;
  const others = columns.filter((column) => column !== main).map((column) => ({ glob: first, column }));
  const singles =
    cases.length > 1
      ? cases.filter(({ name }) => name !== first).map(({ name }) => ({ glob: name, column: main }))
      : [];
  const room = Math.max(3, MOST_OFFERS - 1 - singles.length);

  return [{ glob: first, column: main }, ...others.slice(0, room), ...singles]
    .slice(0, MOST_OFFERS)
    .flatMap(({ glob, column }) => {
      const name = wanted.name || nameOfColumn(column);
      const chosen = glob === undefined ? cases : matchingCases(cases, glob);
      const isDefault = (['min', 'max'] as const).every(
        (direction) => defaultColumn(chosen, FORMATS[format], { name, direction }) === column,
      );
      const keys = { format, ...(glob !== undefined && { case: glob }), ...(!isDefault && { column }) };
      const reading = readByFormat(output, { name, ...keys });
      const label = (count: number) =>
        `${column} of ${count === 1 ? (Object.keys(combined(reading))[0] ?? '') : `${count} cases, by their geometric mean`}`;
      return offerOf(reading, name, label(Object.keys(combined(reading)).length), keys, column);
    });
}

type Ranked = Offer & { about: number };

function jsonOffers(output: Output, { name }: Wanted): Ranked[] {
  const leaves = numericLeaves(output.documents).map((leaf) => {
    const key = String(leaf.path.findLast((step) => typeof step === 'string') ?? 'value');
    const isInList = typeof leaf.path.at(-1) === 'number';
    return { ...leaf, key, about: likeness(key, name) - (isInList ? 0.5 : 0) - leaf.path.length / 100 };
  });
  // A log has the same path in each step, and its last is the one to offer.
  const seen = new Set<string>();
  return leaves
    .sort((a, b) => b.about - a.about || b.document - a.document)
    .filter(({ path, inStep }) => !inStep || (!seen.has(pathText(path)) && seen.add(pathText(path))))
    .slice(0, MOST_OFFERS)
    .flatMap(({ document, path, key, about, value }) => {
      const readings = [path, [document, ...path]]
        .map(pathText)
        .map((json_path) => ({ json_path, reading: readByJsonPath(output, json_path) }));
      const found = readings.find(({ reading }) => 'value' in reading && reading.value === value);
      if (!found) return [];
      return offerOf(found.reading, name || key, found.json_path, { json_path: found.json_path }, key).map(
        (offer) => ({ ...offer, about }),
      );
    });
}

function textOffers(output: Output, { name }: Wanted): Ranked[] {
  const ranked = sightingsIn(output.text)
    .filter(({ prefix }) => !/(?:±|\+\/?-)\s*$/.test(prefix))
    .map((sighting) => ({ sighting, about: relevance(sighting, name) }))
    .sort((a, b) => b.about - a.about || b.sighting.row - a.sighting.row);
  const offers: Ranked[] = [];
  for (const { sighting, about } of ranked.slice(0, MOST_TRIED)) {
    const pattern = offers.length < MOST_OFFERS ? patternFor(sighting, output.text) : null;
    if (pattern === null) continue;
    const called = describe(sighting);
    const own = name || wordsOf(called).join('_').slice(0, 60) || 'value';
    const reading = readByPattern(output, { name: own, pattern });
    offers.push(...offerOf(reading, own, called, { pattern }, called).map((offer) => ({ ...offer, about })));
  }
  return offers;
}

function describe({ label, heading, rowLabel, trailer }: Sighting): string {
  if (label.length > 1 && !rowLabel.endsWith(label)) return label;
  const column = heading || (label || rowLabel.includes(trailer) ? '' : trailer);
  return `${rowLabel} ${column}`.trim() || 'value';
}

function relevance(
  { digits, prefix, suffix, label, trailer, heading, rowLabel }: Sighting,
  name: string,
): number {
  const isAside = /[([][^)\]]*$/.test(prefix) && !/[:=]\s*$/.test(prefix);
  const looksMeasured = /[.,:]/.test(digits) || /^[%k]/.test(suffix);
  const named = Math.max(
    heading && rowLabel.endsWith(label) ? 0 : likeness(label, name),
    0.9 * likeness(trailer, name),
    0.9 * likeness(heading, name),
    0.8 * likeness(rowLabel, name),
  );
  const fitsUnit = namesTime(name) && isTime(trailer);
  return (
    named + (fitsUnit ? 0.5 : 0) + (looksMeasured ? 0.1 : 0) + (rowLabel ? 0.05 : 0) - (isAside ? 0.5 : 0)
  );
}

/** From 0 to 3: how surely a label means the metric. With no name, how surely it means any metric. */
function likeness(label: string, name: string): number {
  if (name === '') return likelyDirection(label, null) ? 1 : 0;
  if (label === '') return 0;
  if (wordsOf(label).join() === wordsOf(name).join()) return 3;
  const shared = overlap(label, name);
  if (shared > 0) return 1 + shared;
  if (namesTime(name) && /^(?:real|elapsed|wall|took|time)/i.test(label)) return 1;
  return /^(?:[rq]ps|throughput)$/i.test(name) && namesRate(label) && /^(?:req|quer|op)/i.test(label) ? 1 : 0;
}

export function offerOf(
  reading: Reading,
  name: string,
  label: string,
  keys: SourceKeys,
  meaning: string,
): Offer[] {
  if ('failure' in reading) return [];
  const {
    value,
    style: { unit },
  } = reading;
  return [{ name, label: oneLine(label, 100), value, unit, direction: likelyDirection(meaning, unit), keys }];
}

const combined = (reading: Reading) => ('cases' in reading && reading.cases) || {};

const withoutScore = ({ name, label, value, unit, direction, keys }: Ranked): Offer => ({
  name,
  label,
  value,
  unit,
  direction,
  keys,
});

function nameOfColumn(column: string): string {
  if (/^(?:mean|real_time|ns\/\w+)$/.test(column)) return 'time';
  return wordsOf(column.replace(/^B\//, 'bytes/').replace('/', ' per ')).join('_');
}
