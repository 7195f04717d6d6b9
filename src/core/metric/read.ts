import { readByFormat } from './by-format.js';
import { readByJsonPath } from './by-json-path.js';
import { readByName } from './by-name.js';
import { readByPattern } from './by-pattern.js';
import { Output } from './output.js';
import { withChoices } from './offers/refusal.js';
import type { MetricSource, Reading, ReadingStyle } from './source.js';

/**
 * Reads a metric from what a command printed or wrote. Without `baseline`, this is the baseline: a doubtful
 * value is then refused or warned of, and a failure lists the goal's lines that would mend it.
 */
export function readMetric(printed: string, source: MetricSource, baseline?: ReadingStyle): Reading {
  const output = new Output(printed);
  const reading = read(output, source, baseline);
  return 'failure' in reading ? { failure: withChoices(reading.failure, output, source, baseline) } : reading;
}

function read(output: Output, source: MetricSource, baseline?: ReadingStyle): Reading {
  const { name, format, json_path, pattern, file } = source;
  if (output.text === '') return { failure: file ? `${file} is empty.` : 'nothing was printed to stdout.' };
  if (format) return readByFormat(output, { ...source, format }, baseline);
  if (json_path) return readByJsonPath(output, json_path, baseline);
  if (pattern) return readByPattern(output, { name, pattern }, baseline);
  return readByName(output, name, baseline);
}
