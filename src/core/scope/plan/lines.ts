import { labelOf } from './labels.js';
import type { PlanText } from './text.js';
import { EDIT, EDITABLE, FROZEN, PATH, pattern } from './words.js';

const STARTS_WITH_PATH = pattern(`^${PATH}`);
const LEADS_ON = /(?:,|\b(?:and|or|but|except|not|than|the|in|of|to|by|for|from|with|under|only|is|are))$/;
const RULE = /^\|?\s*:?-+:?\s*\|[\s|:-]*$/;

/** A paragraph's statements as marked text: one for each line or table row, with wrapped lines joined. */
export function statementsIn(paragraph: string, plan: PlanText): string[] {
  const lines = paragraph.split(/\r\n?|\n/).map((line) => line.replace(/^[\s>]+/, '').trim());
  const rule = lines.findIndex((line) => RULE.test(line));
  const statements: string[][] = [];
  for (const line of rule > 0 ? lines.slice(0, rule - 1) : lines) {
    const marked = plan.mark(line);
    const last = statements.at(-1);
    if (last && !/^[•❌✅🚫⛔]/u.test(line) && runsOn(last, marked, plan)) last.push(marked);
    else statements.push([marked]);
  }
  return [
    ...statements.map((lines) => lines.join(' ')),
    ...(rule > 0 ? rowsOf(lines.slice(rule - 1), plan) : []),
  ];
}

function runsOn(lines: string[], next: string, plan: PlanText): boolean {
  const [first = '', last = ''] = [lines[0], lines.at(-1)];
  if (labelOf(next) || last.endsWith(':')) return false;
  if (LEADS_ON.test(last.slice(-10))) return true;
  if (STARTS_WITH_PATH.test(next) || plan.exists(next))
    return /\p{L}$/u.test(last) && !STARTS_WITH_PATH.test(first) && !labelOf(first) && !plan.exists(last);
  return /^[\p{Ll}(\p{Co}]/u.test(next) || /[.!]$/.test(last);
}

/** A column's heading is the label of its cells, or the question that they answer. */
function rowsOf([header = '', , ...rows]: string[], plan: PlanText): string[] {
  const cellsOf = (row: string) =>
    row
      .replace(/^\||\|$/g, '')
      .split('|')
      .map((cell) => cell.trim());
  const headings = cellsOf(header).map((cell) => plan.mark(cell));
  const asks = (words: string) =>
    headings.findIndex((heading) => pattern(`^(?:[\\w ]+ )?(?:${words})\\??$`).test(heading));
  const [editable, frozen] = [asks(`${EDITABLE}|${EDIT}`), asks(FROZEN)];
  return rows.flatMap((row) => {
    const cells = cellsOf(row).map((cell, column) => {
      const answer = /^\W*(?:(yes\b|✅|✓)|no\b|never\b|❌|✗)/iu.exec(cell);
      if (!answer || (column !== editable && column !== frozen)) return plan.mark(cell);
      return (answer[1] !== undefined) === (column === editable) ? 'editable' : 'read-only';
    });
    const isByColumn = headings.every((heading) => labelOf(heading));
    return isByColumn
      ? cells.flatMap((cell, column) => (cell ? `${headings[column]}: ${cell}` : []))
      : cells.filter(Boolean).join(' — ');
  });
}

/** Markdown does not look inside tags, with which plans mark their sections, as in `<constraints>`. Struck-out text goes too. */
export const withoutTags = (markdown: string): string =>
  markdown
    .replace(/^[ \t]*<\/?[a-z][\w-]*>[ \t]*(?=\r?$)/gim, '')
    .replace(/<\/?(?:b|strong|i|em|summary)>/gi, '')
    .replace(/<\/?code>/gi, '`')
    .replace(/~~[^~\n]{1,500}~~/g, '');
