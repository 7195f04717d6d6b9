import { isNumber, isNumberAndUnit, readQuantity } from './quantity.js';
import { oneLine, withoutEscapes } from '../text.js';
import { convertUnit } from './units.js';
import type { MetricSource, Reading, ReadingStyle } from './source.js';

interface Found {
  /** The output from where the value starts to the end of its line. */
  text: string;
  line: string;
  by_name?: true;
}

/** No number is longer, and patterns need not run over megabytes of one line. */
const VALUE_CHARS = 200;
// Some locales group digits with a narrow or unbreakable space, and nothing else puts one there.
const GROUPING_SPACE = /(?<=\d)[\u00a0\u2009\u202f](?=\d{3}(?!\d))/g;

/** Reads the metric from a command's stdout. A failed measurement has no value, not even a bad one. */
export function readMetric(stdout: string, metric: MetricSource, baseline?: ReadingStyle): Reading {
  const output = withoutEscapes(stdout).replace(/\r\n?/g, '\n').replace(GROUPING_SPACE, '').trim();
  const mend = `Print a line "METRIC ${metric.name}=<number>", or set scalar.pattern.`;
  if (output === '') return { failure: `nothing was printed to stdout. ${mend}` };

  const found = metric.pattern ? byPattern(output, metric.pattern) : locate(output, metric.name, baseline);
  if (!found && metric.pattern) return { failure: 'scalar.pattern matches nothing in the output.' };
  if (!found) return { failure: `the output has no value for ${metric.name}. ${mend}` };

  const parsed = readQuantity(found.text.slice(0, VALUE_CHARS));
  const line = oneLine(found.line);
  if (typeof parsed === 'string') return { failure: `${parsed}, in "${line}". ${mend}` };
  const style = baseline ?? { unit: parsed.unit, by_name: found.by_name ?? false };
  const value = convertUnit(parsed.value, parsed.unit, style.unit);
  if (value !== null) return { value, line, style };
  const units = `its unit (${parsed.unit ?? 'none'}) can't be converted to the baseline's (${style.unit ?? 'none'})`;
  return { failure: `${units}, in "${line}". Print the same unit every time.` };
}

function byPattern(output: string, pattern: string): Found | null {
  const match = lastMatch(output, new RegExp(pattern, 'gm'));
  return match?.[1] === undefined ? null : { text: match[1].trim(), line: match[0] };
}

function locate(output: string, name: string, baseline?: ReadingStyle): Found | null {
  if (baseline?.by_name) return byName(output, name);
  const line = output.slice(output.lastIndexOf('\n') + 1).trim();
  const isShort = line.length <= VALUE_CHARS;
  if (isShort && isNumber(line)) return { text: line, line };
  return (
    byName(output, name) ??
    (isShort && isNumberAndUnit(line) ? { text: line, line } : byLastToken(output, name, line))
  );
}

function byName(output: string, name: string): Found | null {
  const found = lastAfter(output, name, String.raw`["']?[ \t]*[:=][ \t]*["']?(?=\S)`);
  return found && { ...found, by_name: true };
}

function byLastToken(output: string, name: string, line: string): Found | null {
  const token = line.slice(-VALUE_CHARS).split(/\s/).at(-1) ?? '';
  if (token.length === VALUE_CHARS || !isNumber(token)) return null;
  // `time -p` ends on "sys 0.01", which is not the value of a metric named "real".
  const beside = lastAfter(output, name, String.raw`[ \t]+(?=[-+]?\.?\d)`);
  return beside && beside.text !== token ? null : { text: token, line };
}

/** What follows the last place where `name` stands as a word of its own, and `separator` after it. */
function lastAfter(output: string, name: string, separator: string): Found | null {
  const literal = name.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  // `loss` must not be found in `val_loss`, `val/loss` or `val-loss`.
  const label = String.raw`(?<![\p{L}\p{N}_]|[\p{L}\p{N}][./-])${literal}${separator}`;
  const match = lastMatch(output, new RegExp(label, 'giu'));
  if (!match) return null;
  const start = match.index + match[0].length;
  const [text = ''] = output.slice(start, start + VALUE_CHARS).split('\n');
  const before = output.slice(output.lastIndexOf('\n', start) + 1, start);
  return { text: text.trim(), line: before.slice(-100) + text };
}

function lastMatch(output: string, pattern: RegExp): RegExpExecArray | undefined {
  let last;
  for (const match of output.matchAll(pattern)) last = match;
  return last;
}
