import { formatNumber } from '../../text.js';
import type { Direction } from '../direction.js';
import { namesMemory, namesTime, wordsOf } from '../names.js';
import { offersIn } from './index.js';
import type { Offer } from './offer.js';
import type { Output } from '../output.js';
import type { Measure, MetricSource, ReadingStyle, SourceKeys } from '../source.js';

const MEASURED: Record<Measure, string> = {
  wall_time: 'how long the whole command takes, in seconds',
  cpu_time: 'the CPU time of the whole command, in seconds',
  peak_memory: 'the peak memory of the command, in MB',
};

/** A failure, and what to do about it. Only at the baseline can the goal still be changed. */
export function withChoices(
  failure: string,
  output: Output,
  source: MetricSource,
  baseline?: ReadingStyle,
): string {
  const { name, direction } = source;
  const replaced = (['format', 'case', 'column', 'json_path', 'pattern'] as const).filter(
    (key) => source[key] !== undefined,
  );
  const print = `a line "METRIC ${name}=<number>"`;
  if (baseline) return failure;

  const measure = measureFor(name);
  const choices = [
    ...offersIn(output, name).map((offer) => goalLine(offer, direction)),
    ...(measure && !source.file ? [`${keysText({ measure })}  // ${MEASURED[measure]}`] : []),
  ];
  if (choices.length === 0)
    return replaced.length > 0 ? failure : `${failure} Print ${print}, or set pattern.`;
  const where =
    replaced.length > 0 ? `in place of ${replaced.join(' and ')}` : `after "name": ${JSON.stringify(name)}`;
  return [
    failure,
    `Put ${choices.length > 1 ? 'one of these lines' : 'this line'} in the goal, ${where}:`,
    ...choices.map((line) => `  ${line}`),
    ...(replaced.length > 0 ? [] : [`Or have the command print ${print}.`]),
  ].join('\n');
}

function measureFor(name: string): Measure | null {
  if (namesMemory(name)) return 'peak_memory';
  if (wordsOf(name).includes('cpu')) return 'cpu_time';
  return namesTime(name) ? 'wall_time' : null;
}

/** A goal may have comments, so the line says what it would read. */
function goalLine({ label, value, unit, direction, keys }: Offer, wanted?: Direction): string {
  const against = wanted && direction && wanted !== direction ? ` (for direction ${direction})` : '';
  return `${keysText(keys)}  // ${label}: ${formatNumber(value)}${unit ? ` ${unit}` : ''}${against}`;
}

const keysText = (keys: SourceKeys) =>
  Object.entries(keys)
    .map(([key, value]) => `"${key}": ${JSON.stringify(value)},`)
    .join(' ');
