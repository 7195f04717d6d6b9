import { oneLine } from '../text.js';
import { doubtOfLastWord, doubtOfRepeats } from './doubts.js';
import { metricLines } from './metric-lines.js';
import {
  escapeRegExp,
  lastMatches,
  lineOf,
  placeAt,
  VALUE_CHARS,
  type Output,
  type Place,
} from './output.js';
import { isNumber, isNumberAndUnit, readQuantity, showsDecimalPoint } from './quantity.js';
import { differ, isTrainingLog, showsProgress, valuesIn } from './repeats.js';
import { isFormat1, type Reading, type ReadingStyle } from './source.js';
import { readingOf } from './value.js';

interface Found {
  rule: 'metric_line' | 'name' | 'last_line' | 'last_word';
  /** All the places that the rule fits. The last is read. */
  places: Place[];
  /** Whether a ":" or "=" follows the name. */
  by_name: boolean;
}

const COLON = String.raw`["']?[ \t]*[:=][ \t]*["']?(?=\S)`;
const SPACE = String.raw`[ \t]+(?=[-+]?\.?\d)`;

/** For a goal that gives only the metric's name: by that name, or failing that by position. */
export function readByName(output: Output, name: string, baseline?: ReadingStyle): Reading {
  const found = locate(output, name, baseline);
  const place = found?.places.at(-1);
  if (!found || !place) return { failure: absence(name, baseline) };

  const { rule, places, by_name } = found;
  const objection = baseline && !isFormat1(baseline) ? objectionTo(found, name, baseline) : null;
  if (objection) return { failure: objection };
  const quantity = readQuantity(place.text, baseline?.decimal_point);
  const doubt = baseline || typeof quantity === 'string' ? null : doubtOf(found, place, output, name);
  if (doubt?.refuse) return { failure: doubt.refuse };
  return readingOf(quantity, {
    line: lineOf(place),
    baseline,
    style: { by_name, rule, once: places.length === 1, decimal_point: showsDecimalPoint(place.text) },
    warnings: [
      doubt?.warn
        ? `${doubt.warn} To be sure of it, print one line "METRIC ${name}=<number>", or set pattern.`
        : null,
    ],
  });
}

function locate({ text }: Output, name: string, baseline?: ReadingStyle): Found | null {
  if (isFormat1(baseline)) return baseline?.by_name ? byName(text, name) : byAnyRule(text, name);
  const places = metricLines(text, name);
  if (places.length > 0 || baseline?.rule === 'metric_line')
    return { rule: 'metric_line', places, by_name: true };
  if (baseline?.by_name) return byName(text, name);
  // With only one number, no other can be taken for it.
  if (!baseline || lastMatches(text, /\d\S*/g).length === 1) return byAnyRule(text, name);
  if (baseline.rule === 'name') return { rule: 'name', places: after(text, name, SPACE), by_name: false };
  const line = lastLine(text);
  if (baseline.rule === 'last_word') return isNumber(line) ? null : byLastWord(text, name);
  if (isNumber(line) || isNumberAndUnit(line)) return byLastLine(text);
  // A number on a line of its own may still be the score, with a log line after it.
  return byLastLine(text).places.length > 1 ? null : byName(text, name);
}

function byAnyRule(text: string, name: string): Found | null {
  const line = lastLine(text);
  if (isNumber(line)) return byLastLine(text);
  return byName(text, name) ?? (isNumberAndUnit(line) ? byLastLine(text) : byLastWord(text, name));
}

function byName(text: string, name: string): Found | null {
  const places = after(text, name, COLON);
  return places.length > 0 ? { rule: 'name', places, by_name: true } : null;
}

function byLastLine(text: string): Found {
  const lines = text
    .slice(-100 * VALUE_CHARS)
    .split('\n')
    .map((line) => line.trim());
  const values = lines.filter(
    (line, index) => index === lines.length - 1 || (line.length <= VALUE_CHARS && isNumber(line)),
  );
  return {
    rule: 'last_line',
    places: values.map((line) => ({ text: line, before: '', above: '' })),
    by_name: false,
  };
}

function byLastWord(text: string, name: string): Found | null {
  const word = text.slice(-VALUE_CHARS).split(/\s/).at(-1) ?? '';
  if (word.length === VALUE_CHARS || !isNumber(word)) return null;
  const places = after(text, name, SPACE);
  if (places.length === 0)
    return { rule: 'last_word', places: [placeAt(text, text.length - word.length)], by_name: false };
  // `time -p` ends on "sys 0.01", which is not the value of a metric named "real".
  return places.at(-1)?.text === word ? { rule: 'name', places, by_name: false } : null;
}

/** Empty if it is too long to be a value. */
function lastLine(text: string): string {
  const line = text.slice(text.lastIndexOf('\n') + 1).trim();
  return line.length <= VALUE_CHARS ? line : '';
}

/** The places where `name` stands as a word of its own, with `separator` after it. */
function after(text: string, name: string, separator: string): Place[] {
  // `loss` must not be found in `val_loss`, `val/loss` or `val-loss`.
  const label = String.raw`(?<![\p{L}\p{N}_]|[\p{L}\p{N}][./-])${escapeRegExp(name)}${separator}`;
  return lastMatches(text, new RegExp(label, 'giu')).map((match) =>
    placeAt(text, match.index + match[0].length),
  );
}

function absence(name: string, baseline?: ReadingStyle): string {
  if (baseline?.rule === 'metric_line')
    return `the output has no line "METRIC ${name}=<number>", as the baseline's had.`;
  return `the output has no value for ${name}${baseline?.rule ? " where the baseline's had it" : ''}.`;
}

/** A candidate's own printing must not stand in for the evaluator's. */
function objectionTo({ rule, places }: Found, name: string, { once }: ReadingStyle): string | null {
  if (!once || places.length === 1) return null;
  if (rule === 'metric_line')
    return `the output has ${places.length} lines "METRIC ${name}=", with ${valuesIn(places)}. It must have exactly one, as the baseline's had.`;
  return differ(places) && !showsProgress(places, name)
    ? `the output has ${valuesIn(places)} that could be ${name}, and the baseline's had one.`
    : null;
}

function doubtOf(
  { rule, places }: Found,
  place: Place,
  output: Output,
  name: string,
): { refuse?: string; warn?: string } | null {
  if (rule === 'last_word') return doubtOfLastWord(output, place, name);
  if (rule === 'last_line')
    return output.text === place.text
      ? null
      : {
          warn: `${name} is taken to be the output's last line, "${oneLine(place.text)}", which does not name it.`,
        };
  if (rule === 'metric_line')
    return places.length > 1 && !showsProgress(places, name)
      ? { warn: `The output has ${places.length} METRIC lines for ${name}, and only the last is read.` }
      : null;
  return differ(places) ? doubtOfRepeats(output, places, name, isTrainingLog(places, name)) : null;
}
