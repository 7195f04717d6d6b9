/** The line of dashes under a table's header, or around its rows. */
export const RULE = /^[\s\-=─━┼├┤+|:]{5,}$/;
const CELL = /[^\s|│┃]+(?: [^\s|│┃]+)*/g;
const WORD = /[\p{L}_][\p{L}\p{N}_/.%@-]*/gu;

/** A header has several cells. It may hold a number only if it opens its block and has a rule under it. */
export function isHeader(lines: string[], row: number, hasNumbers: boolean): boolean {
  const line = lines[row] ?? '';
  if (!/\S(?:\s{2,}|\t|,(?! )| [|│┃] )\S/.test(line)) return false;
  const above = lines[RULE.test(lines[row - 1] ?? '') ? row - 2 : row - 1] ?? '';
  return !hasNumbers || (RULE.test(lines[row + 1] ?? '') && above.trim() === '' && !/\d\.\d/.test(line));
}

export const isCsvRow = (header: string, line: string): boolean =>
  header.includes(',') && header.split(',').length === line.split(',').length;

/** The heading of the column that `line` has at `index`, or nothing. `isNear`: no blank line parts the two. */
export function headingAt(header: string, line: string, index: number, isNear: boolean): string {
  if (isCsvRow(header, line))
    return header.split(',')[line.slice(0, index).split(',').length - 1]?.trim() ?? '';

  const [headings, cells] = [header.match(CELL) ?? [], [...line.matchAll(CELL)]];
  // The column of row names often has no heading.
  const shift = cells.length - headings.length;
  if (
    headings.length > 1 &&
    (shift === 0 || (shift === 1 && cells.slice(1).every(([cell]) => /\d/.test(cell))))
  )
    return headings[cells.findLastIndex((cell) => cell.index <= index) - shift] ?? '';
  if (!isNear) return '';

  const words = [...header.replace(/\([^)]*\)/g, (aside) => ' '.repeat(aside.length)).matchAll(WORD)];
  const gap = (word: RegExpExecArray) => Math.abs(word.index + word[0].length / 2 - (index + 2));
  return words.sort((a, b) => gap(a) - gap(b))[0]?.[0] ?? '';
}
