import type { Output } from '../output.js';
import { jsonOffers } from './json.js';
import { MOST_OFFERS, type Offer } from './offer.js';
import { textOffers } from './text.js';
import { toolOffers } from './tool.js';

/**
 * The values in an output, the likeliest to be `name` first. Each has been read back with its keys.
 * With an empty name, each offer makes up its own.
 */
export function offersIn(output: Output, name: string): Offer[] {
  const format = output.tool;
  if (format) return toolOffers(output, format, name);
  const json = jsonOffers(output, name);
  const text = textOffers(output, name).filter(
    (one) => !json.some(({ offer }) => offer.value === one.offer.value),
  );
  return [...json, ...text]
    .sort((a, b) => b.rank - a.rank)
    .slice(0, MOST_OFFERS)
    .map(({ offer }) => offer);
}
