import { readByFormat } from '../by-format.js';
import { defaultColumn } from '../columns.js';
import { FORMATS } from '../formats/index.js';
import { wordsOf } from '../names.js';
import type { Output } from '../output.js';
import { casesIn, columnsOf, matchingCases, type Case } from '../results.js';
import type { FormatName } from '../source.js';
import { MOST_OFFERS, offerOf, type Offer } from './offer.js';

/** However many cases there are, this many other columns are offered before them. */
const LEAST_COLUMNS = 3;

/** The likeliest column of all the cases, or of those that `wanted` names; then the other columns; then each case. */
export function toolOffers(output: Output, format: FormatName, wanted: string): Offer[] {
  const cases = casesIn(output, format);
  const columns = columnsOf(cases);
  const main = defaultColumn(cases, FORMATS[format], { name: wanted }) ?? columns[0] ?? '';
  const named = globFor(cases, wanted);
  const singles = cases.length > 1 ? cases.map(({ name }) => name).filter((name) => name !== named) : [];
  const others = columns
    .filter((column) => column !== main)
    .slice(0, Math.max(LEAST_COLUMNS, MOST_OFFERS - 1 - singles.length));
  const choices = [
    ...[main, ...others].map((column) => ({ glob: named, column })),
    ...singles.map((glob) => ({ glob, column: main })),
  ];

  return choices.slice(0, MOST_OFFERS).flatMap(({ glob, column }) => {
    const name = wanted || nameOfColumn(column);
    const chosen = glob === undefined ? cases : matchingCases(cases, glob);
    const isImplied = (['min', 'max'] as const).every(
      (direction) => defaultColumn(chosen, FORMATS[format], { name, direction }) === column,
    );
    const keys = { format, ...(glob !== undefined && { case: glob }), ...(!isImplied && { column }) };
    const [first, ...rest] = chosen.filter((each) => columnsOf([each]).includes(column));
    const what = rest.length > 0 ? `${rest.length + 1} cases, by their geometric mean` : (first?.name ?? '');
    return offerOf(
      readByFormat(output, { name, ...keys }),
      { name, label: `${column} of ${what}`, keys },
      column,
    );
  });
}

/** The `case` that a metric's name stands for, where it names some of the cases and not all. */
function globFor(cases: Case[], name: string): string | undefined {
  return (name ? [name, `${name}/*`] : []).find((glob) => {
    const { length } = matchingCases(cases, glob);
    return length > 0 && length < cases.length;
  });
}

function nameOfColumn(column: string): string {
  if (/^(?:mean|real_time|ns\/\w+)$/.test(column)) return 'time';
  return wordsOf(column.replace(/^B\//, 'bytes/').replace('/', ' per ')).join('_');
}
