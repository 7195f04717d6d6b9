import { readFileSync } from 'node:fs';
import { parseGoal } from '../../../src/core/goal/goal.js';
import { readMetric } from '../../../src/core/metric/read.js';

export const fixture = (name) =>
  readFileSync(new URL(`../../fixtures/metric/${name}`, import.meta.url), 'utf8');

/** A candidate's reading, held to the style of the baseline's. */
export const later = (source, baseline, candidate) =>
  readMetric(candidate, source, readMetric(baseline, source).style);

/** The scalars that a user gets by pasting each of a refusal's lines, as it is, into a goal. */
export function pasted(failure, name) {
  return failure
    .split('\n')
    .filter((line) => line.startsWith('  "'))
    .map((line) => {
      const text = `{"scalar": {"name": ${JSON.stringify(name)},\n${line}\n"direction": "min", "extract_cmd": "true"}}`;
      return parseGoal(text, 'goal.json').goal.scalar;
    });
}
