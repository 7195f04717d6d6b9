import { readByPattern } from '../by-pattern.js';
import { namesTime, wordsOf } from '../names.js';
import type { Output } from '../output.js';
import { sightingsIn, type Sighting } from '../sightings.js';
import { isTime } from '../units.js';
import { likeness, MOST_OFFERS, offerOf, type Ranked } from './offer.js';
import { patternFor } from './patterns.js';

/** Not every number has a pattern that finds it alone. */
const MOST_TRIED = 60;
const MARGIN_OF_ERROR = /(?:±|\+\/?-)\s*$/;

export function textOffers(output: Output, wanted: string): Ranked[] {
  const ranked = sightingsIn(output.text)
    .filter(({ prefix }) => !MARGIN_OF_ERROR.test(prefix))
    .map((sighting) => ({ sighting, rank: rankOf(sighting, wanted) }))
    .sort((a, b) => b.rank - a.rank || b.sighting.row - a.sighting.row);
  const offers: Ranked[] = [];
  for (const { sighting, rank } of ranked.slice(0, MOST_TRIED)) {
    const pattern = offers.length < MOST_OFFERS ? patternFor(sighting, output.text) : null;
    if (pattern === null) continue;
    const label = labelOf(sighting);
    const name = wanted || wordsOf(label).join('_').slice(0, 60) || 'value';
    const found = offerOf(
      readByPattern(output, { name, pattern }),
      { name, label, keys: { pattern } },
      label,
    );
    offers.push(...found.map((offer) => ({ offer, rank })));
  }
  return offers;
}

function labelOf({ label, heading, rowLabel, trailer }: Sighting): string {
  if (label.length > 1 && !rowLabel.endsWith(label)) return label;
  const column = heading || (label || rowLabel.includes(trailer) ? '' : trailer);
  return `${rowLabel} ${column}`.trim() || 'value';
}

/** The nearer a word stands to the number, the more its likeness to the name counts. The rest breaks ties. */
function rankOf(
  { digits, prefix, suffix, label, trailer, heading, rowLabel }: Sighting,
  name: string,
): number {
  const named = Math.max(
    // In a table, the row's name says no more of its first cell than of the others.
    heading && rowLabel.endsWith(label) ? 0 : likeness(label, name),
    0.9 * likeness(trailer, name),
    0.9 * likeness(heading, name),
    0.8 * likeness(rowLabel, name),
  );
  const fitsUnit = namesTime(name) && isTime(trailer);
  const isAside = /[([][^)\]]*$/.test(prefix) && !/[:=]\s*$/.test(prefix);
  const looksMeasured = /[.,:]/.test(digits) || /^[%k]/.test(suffix);
  return (
    named + (fitsUnit ? 0.5 : 0) - (isAside ? 0.5 : 0) + (looksMeasured ? 0.1 : 0) + (rowLabel ? 0.05 : 0)
  );
}
