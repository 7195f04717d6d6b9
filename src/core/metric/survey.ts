import { readByName } from './by-name.js';
import { otherMetrics } from './metric-lines.js';
import { offersIn } from './offers/index.js';
import { MOST_OFFERS, offerOf, type Offer } from './offers/offer.js';
import { Output } from './output.js';
import type { FormatName } from './source.js';

export type { Offer };

/** Which tool printed this, and the values on offer, the likeliest first. `name` is what the user calls the metric. */
export function surveyOutput(
  printed: string,
  { name = '', file }: { name?: string; file?: string } = {},
): { tool: FormatName | null; offers: Offer[] } {
  const output = new Output(printed);
  const found = offersIn(output, name);
  const printedNames = Object.keys(otherMetrics(output.text, []));
  // Where a name is enough to read a value beyond doubt, the goal needs no keys.
  const plain = (called: string) => {
    const reading = readByName(output, called);
    return 'value' in reading && !reading.warnings
      ? offerOf(reading, { name: called, label: reading.line, keys: {} }, called)
      : [];
  };
  const byName = [...new Set([name, ...printedNames])].filter(Boolean).flatMap(plain);
  const rest = found
    .filter(({ value }) => !byName.some((offer) => offer.value === value))
    .map(
      (offer) => plain(offer.name).find(({ value }) => value === offer.value && !offer.keys.format) ?? offer,
    );
  const offers = [...byName, ...rest].slice(0, MOST_OFFERS);
  return {
    tool: output.tool,
    offers:
      file === undefined ? offers : offers.map((offer) => ({ ...offer, keys: { ...offer.keys, file } })),
  };
}

const RESULT_FLAG =
  /(?:^|\s)(?:--export-json|--benchmark_out|--benchmark-json|--outputJson|-rff)[= ]\s*(?:"([^"$]+)"|'([^']+)'|([^\s;&|<>"'$]+)(?![^\s;&|<>]))/;

/** The file in the workspace to which a benchmark tool's command line sends its results, if it names one. */
export function resultFile(command: string): string | null {
  const [, ...spellings] = RESULT_FLAG.exec(command) ?? [];
  const path = spellings.find(Boolean);
  return path && !/^[/~-]/.test(path) ? path : null;
}
