import { oneLine, withoutColour } from './text.js';
import { convertUnit, isTimeOrSize } from './units.js';

/** How the baseline was printed. Later readings are held to it. */
export interface ReadingStyle {
  unit: string | null;
  by_name: boolean;
}

export type Reading = { value: number; line: string; style: ReadingStyle } | { failure: string };

interface Found {
  /** The output from where the value starts to the end of its line. */
  text: string;
  line: string;
  by_name?: true;
}

const DIGITS = String.raw`[-+−]?(?:\d+|(?=\.\d))(?:[.,]\d+)*(?:\.?e[-+]?\d+)?`;
const UNIT = String.raw`[\p{L}%][\p{L}%/]*`;
const NOT_FINITE = String.raw`[-+]?(?:nan|inf|infinity)`;
const ONLY_A_NUMBER = new RegExp(String.raw`^(?:${DIGITS}\.?|${NOT_FINITE})$`, 'iu');
const NUMBER_AND_UNIT = new RegExp(String.raw`^${DIGITS}\s*${UNIT}$`, 'iu');
const VALUE = new RegExp(String.raw`^(${DIGITS})(${UNIT})?\.?(?=$|[\s,;|)\]}"'(±])(.*)`, 'iu');

/** Reads the metric from a command's stdout. A failed measurement has no value, not even a bad one. */
export function readMetric(
  stdout: string,
  metric: { name: string; pattern?: string },
  baseline?: ReadingStyle,
): Reading {
  const output = withoutColour(stdout).replace(/\r\n?/g, '\n').trim();
  const mend = `Print a line "METRIC ${metric.name}=<number>", or set scalar.pattern.`;
  if (output === '') return { failure: `nothing was printed to stdout. ${mend}` };

  const found = metric.pattern ? byPattern(output, metric.pattern) : locate(output, metric.name, baseline);
  if (!found && metric.pattern) return { failure: 'scalar.pattern matches nothing in the output.' };
  if (!found) return { failure: `the output has no value for ${metric.name}. ${mend}` };

  const parsed = parseValue(found.text);
  const line = oneLine(found.line);
  if (typeof parsed === 'string') return { failure: `${parsed}, in "${line}". ${mend}` };
  const style = baseline ?? { unit: parsed.unit, by_name: found.by_name ?? false };
  const value = convertUnit(parsed.value, parsed.unit, style.unit);
  if (value !== null) return { value, line, style };
  const units = `its unit (${parsed.unit ?? 'none'}) can't be converted to the baseline's (${style.unit ?? 'none'})`;
  return { failure: `${units}, in "${line}". Print the same unit every time.` };
}

function byPattern(output: string, pattern: string): Found | null {
  const match = [...output.matchAll(new RegExp(pattern, 'gm'))].at(-1);
  return match?.[1] === undefined ? null : { text: match[1].trim(), line: match[0] };
}

function locate(output: string, name: string, baseline?: ReadingStyle): Found | null {
  if (baseline?.by_name) return byName(output, name);
  const line = output.slice(output.lastIndexOf('\n') + 1).trim();
  if (ONLY_A_NUMBER.test(line)) return { text: line, line };
  const named = byName(output, name);
  if (named) return named;
  if (NUMBER_AND_UNIT.test(line)) return { text: line, line };
  const token = line.split(/\s+/).at(-1) ?? '';
  return ONLY_A_NUMBER.test(token) ? { text: token, line } : null;
}

function byName(output: string, name: string): Found | null {
  const literal = name.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  // `loss` must not be found in `val_loss`, `val/loss` or `val-loss`.
  const label = String.raw`(?<![\p{L}\p{N}_]|[\p{L}\p{N}][./-])${literal}["']?[ \t]*[:=][ \t]*["']?(?=\S)`;
  const match = [...output.matchAll(new RegExp(label, 'giu'))].at(-1);
  if (!match) return null;
  const start = match.index + match[0].length;
  const [text = ''] = output.slice(start, start + 200).split('\n');
  return {
    text: text.trim(),
    line: output.slice(output.lastIndexOf('\n', start) + 1, start).slice(-100) + text,
    by_name: true,
  };
}

/** The value that `text` starts with, or what is wrong with it. */
function parseValue(text: string): { value: number; unit: string | null } | string {
  const [, digits, attached, rest = ''] = VALUE.exec(text) ?? [];
  if (digits === undefined) return `"${oneLine(text.split(/\s/)[0] ?? '', 40)}" is not a finite number`;
  const plain = withoutGrouping(digits.replace('−', '-'));
  if (plain === null) return `the comma in ${digits} may be a decimal or a thousands mark`;
  if (!Number.isFinite(Number(plain))) return `"${digits}" is not a finite number`;
  const unit = attached ?? unitIn(rest);
  const after = attached ? rest : rest.trimStart().slice(unit?.length ?? 0);
  const next = /^\s+[\d.]+\s*(\p{L}+)(?![\p{L}/])/u.exec(after)?.[1];
  const inParts = unit ? isTimeOrSize(unit) && next && isTimeOrSize(next) : /^\d{1,3}\s\d{3}\b/.test(text);
  return inParts ? 'the value is written in several parts' : { value: Number(plain), unit };
}

function withoutGrouping(digits: string): string | null {
  if (!digits.includes(',')) return digits;
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(digits)) return null;
  if (/^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(digits)) return digits.replaceAll(',', '');
  if (/^[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+(e[-+]?\d+)?$/i.test(digits))
    return digits.replaceAll('.', '').replace(',', '.');
  return null;
}

/** A word after the number is its unit, unless it labels the next value or starts a phrase. */
function unitIn(rest: string): string | null {
  const [, word, after = ''] = new RegExp(String.raw`^\s+(${UNIT})(.*)`, 'u').exec(rest) ?? [];
  if (word === undefined || /^([\w-]*\s*[:=]|[\w-])/.test(after)) return null;
  const startsPhrase = /^\s+[\p{L}\p{N}]/u.test(after);
  return !startsPhrase || isTimeOrSize(word) || /[%/]/.test(word) ? word : null;
}
