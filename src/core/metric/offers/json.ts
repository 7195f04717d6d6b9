import { readByJsonPath } from '../by-json-path.js';
import { numericLeaves } from '../json-documents.js';
import { pathText } from '../json-path.js';
import type { Output } from '../output.js';
import { likeness, MOST_OFFERS, offerOf, type Ranked } from './offer.js';

export function jsonOffers(output: Output, name: string): Ranked[] {
  const leaves = numericLeaves(output.documents);
  // A log has the same path in each step, and its last is the one to offer.
  const lastSteps = new Map(leaves.map((leaf) => [pathText(leaf.path), leaf]));
  return leaves
    .filter((leaf) => !leaf.inStep || lastSteps.get(pathText(leaf.path)) === leaf)
    .map((leaf) => {
      const key = leaf.path.findLast((step) => typeof step === 'string') ?? 'value';
      const isInList = typeof leaf.path.at(-1) === 'number';
      return { ...leaf, key, rank: likeness(key, name) - (isInList ? 0.5 : 0) - leaf.path.length / 100 };
    })
    .sort((a, b) => b.rank - a.rank || b.document - a.document)
    .slice(0, MOST_OFFERS)
    .flatMap(({ document, path, key, rank, value }) =>
      [pathText(path), pathText([document, ...path])]
        .flatMap((json_path) =>
          offerOf(
            readByJsonPath(output, json_path),
            { name: name || key, label: json_path, keys: { json_path } },
            key,
          ),
        )
        .filter((offer) => offer.value === value)
        .slice(0, 1)
        .map((offer) => ({ offer, rank })),
    );
}
