import type { Format } from './formats/format.js';
import { directionOfUnit, isTimeWord, namesTime, wordsOf } from './names.js';
import { columnsOf, type Case } from './results.js';
import type { MetricSource } from './source.js';

/** What people call columns. A name must say nothing else, since "memory_copy" may well be a time. */
const SYNONYMS = [
  { name: /^(?:alloc|allocs|allocations?)$/, column: /^allocs\/op$/ },
  {
    name: /^(?:(?:alloc|allocs|allocated|heap|memory|mem) )?(?:bytes|memory|mem|heap)$/,
    column: /^(?:B\/op|gc\.alloc\.rate\.norm)$/,
  },
  { name: /^cpu$/, column: /^cpu/ },
];
const FILLER = /^(?:per|op|total|peak|num|count)$/;

const keyOf = (name: string) => {
  const words = wordsOf(name).filter((word) => !FILLER.test(word));
  const telling = words.filter((word) => !isTimeWord(word));
  return (telling.length > 0 ? telling : words).join(' ');
};

/** The column that is called this, whatever its capitals and punctuation. */
export function columnCalled(cases: Case[], name: string): string | undefined {
  const columns = columnsOf(cases);
  const key = keyOf(name);
  const synonym = SYNONYMS.find((entry) => entry.name.test(key));
  return (
    columns.find((column) => column === name) ??
    columns.find((column) => keyOf(column) === key) ??
    columns.find((column) => synonym?.column.test(column)) ??
    (key === 'time' ? columns.find((column) => directionOfColumn(cases, column) === 'min') : undefined)
  );
}

/** The column that the metric's name names, or else the tool's main one. Undefined if it names one that is absent. */
export function defaultColumn(
  cases: Case[],
  format: Format,
  { name, direction }: MetricSource,
): string | undefined {
  const [main = '', ...others] = columnsOf(cases);
  const isCase = cases.some(({ aliases }) => aliases.includes(name));
  if (!isCase && !/^(?:time|score)$/i.test(name)) {
    const called = columnCalled(cases, name);
    if (called !== undefined || SYNONYMS.some((entry) => entry.name.test(keyOf(name)))) return called;
  }
  const wanted = direction ?? (namesTime(name) ? 'min' : undefined);
  const reciprocal = others.find((column) => column === format.reciprocal);
  return reciprocal && wanted === directionOfColumn(cases, reciprocal) ? reciprocal : main;
}

/** Another column that the name hints at, as "parse_allocs" does. */
export function hintedColumn(cases: Case[], name: string, column: string): string | undefined {
  if (cases.some(({ aliases }) => aliases.includes(name))) return undefined;
  const hinted = wordsOf(name)
    .filter((word) => !isTimeWord(word) && !FILLER.test(word))
    .flatMap((word) => columnCalled(cases, word) ?? []);
  return hinted.includes(column) ? undefined : hinted[0];
}

export const unitOfColumn = (cases: Case[], column: string): string | null =>
  cases.flatMap(({ samples }) => samples).find((sample) => sample.column === column)?.unit ?? null;

const directionOfColumn = (cases: Case[], column: string) => directionOfUnit(unitOfColumn(cases, column));
