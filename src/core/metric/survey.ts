import type { Direction } from './direction.js';
import { readMetric } from './read.js';
import type { FormatName, SourceKeys } from './source.js';

/** A value in a command's output, and how a goal would read it. */
export interface Offer {
  /** A name for the metric. The keys read the value under this name. */
  name: string;
  /** What the value is, for people. */
  label: string;
  value: number;
  unit: string | null;
  /** Null where nothing suggests one. */
  direction: Direction | null;
  keys: SourceKeys;
}

/** Which tool printed this, and the values on offer, the likeliest first. */
export function surveyOutput(
  output: string,
  { name = 'score', file }: { name?: string; file?: string } = {},
): { tool: FormatName | null; offers: Offer[] } {
  const reading = readMetric(output, { name });
  if ('failure' in reading) return { tool: null, offers: [] };
  const { value, line: label, style } = reading;
  return { tool: null, offers: [{ name, label, value, unit: style.unit, direction: null, keys: { file } }] };
}

const RESULT_FLAG =
  /(?:^|\s)(?:--export-json|--benchmark_out|--benchmark-json|--outputJson|-rff)[= ]\s*(?:"([^"$]+)"|'([^']+)'|([^\s;&|<>"'$]+)(?![^\s;&|<>]))/;

/** The file in the workspace to which a benchmark tool's command line sends its results, if it names one. */
export function resultFile(command: string): string | null {
  const [, ...spellings] = RESULT_FLAG.exec(command) ?? [];
  const path = spellings.find(Boolean);
  return path && !/^[/~-]/.test(path) ? path : null;
}
