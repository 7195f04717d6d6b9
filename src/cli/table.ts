import Table from 'cli-table3';

const EDGES = [
  'top',
  'top-mid',
  'top-left',
  'top-right',
  'bottom',
  'bottom-mid',
  'bottom-left',
  'bottom-right',
  'left',
  'left-mid',
  'mid',
  'mid-mid',
  'right',
  'right-mid',
];

/** Columns with no borders. `right` names those that hold numbers. */
export function table(rows: string[][], right: number[] = []): string {
  const laidOut = new Table({
    chars: { ...Object.fromEntries(EDGES.map((edge) => [edge, ''])), middle: '  ' },
    style: { 'padding-left': 0, 'padding-right': 0, border: [] },
    colAligns: rows[0]?.map((_, column) => (right.includes(column) ? 'right' : 'left')),
  });
  laidOut.push(...rows);
  return laidOut.toString().replace(/ +$/gm, '');
}
