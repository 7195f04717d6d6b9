import { stripVTControlCharacters } from 'node:util';

const widthOf = (cell = '') => stripVTControlCharacters(cell).length;

/** Columns with no borders. `right` names those that hold numbers. The cells are ids, words and numbers. */
export function table(rows: string[][], right: number[] = []): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[column])), 0),
  );
  const pad = (cell: string, column: number) => {
    const padding = ' '.repeat((widths[column] ?? widthOf(cell)) - widthOf(cell));
    return right.includes(column) ? padding + cell : cell + padding;
  };
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
