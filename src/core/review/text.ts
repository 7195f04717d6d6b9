import { describeGain } from '../judge/ratchet.js';
import type { Review } from './review.js';
import { count, formatCost, formatNumber, markdownText, oneLine } from '../text.js';

export const DISCLAIMER =
  'This review is mechanical. It does not judge whether the change is right: read the diff before you merge.';

// GitHub takes a description of 65,536 characters at most.
const MARKDOWN_ROWS = 120;

/** A, B and C by iteration, the headings first. It holds no word of the agent's. */
export function reviewTable({ iterations, metric }: Pick<Review, 'iterations' | 'metric'>): string[][] {
  const hasGains = iterations.some(({ gain }) => gain);
  const sampled = iterations.some(({ gain }) => typeof gain?.low === 'number');
  const rows = iterations.map(({ iteration, verdict, reject_gate, a, b, c, gain }) => [
    String(iteration),
    verdict === 'reject' ? `reject (${oneLine(reject_gate ?? '', 40)})` : verdict,
    ...[a, b, c].map(formatNumber),
    ...(hasGains ? [gain && metric ? describeGain(gain, metric.direction) : ''] : []),
  ]);
  return [
    [
      'iter',
      'decision',
      'A',
      'B',
      'C',
      ...(hasGains ? [`change in A${sampled ? ' [95% interval]' : ''}`] : []),
    ],
    ...rows,
  ];
}

export function reviewTotals({
  metric,
  iterations,
  tokens_total,
  cost_usd,
  confined,
  scope,
}: Review): string {
  const kept = iterations.filter(({ verdict }) => verdict === 'accept').length;
  return [
    ...(metric
      ? [`${oneLine(metric.name)}: ${metric.direction === 'min' ? 'lower' : 'higher'} is better.`]
      : []),
    `${kept} of ${count(Math.max(0, iterations.length - 1), 'iteration')} kept; ${tokens_total === null ? 'tokens unknown' : count(tokens_total, 'token')}; ${formatCost(cost_usd)}.`,
    ...(scope.checked && !scope.violation ? [`Scope: ${scope.detail}.`] : []),
    ...(confined === null ? [] : [`The run was ${confined ? 'confined' : 'unconfined'}.`]),
  ].join(' ');
}

/** Ready to be a pull request's description. */
export function reviewMarkdown(review: Review): string {
  const { verdict, reasons, warnings, not_checked, iterations } = review;
  const items = (label: string, texts: string[]) =>
    texts.map((text) => `- ${label}${markdownText(text, 2000)}`);
  const shown =
    iterations.length <= MARKDOWN_ROWS
      ? iterations
      : iterations.filter((row) => row.verdict !== 'reject').slice(-MARKDOWN_ROWS);
  const [headings = [], ...rows] = reviewTable({ ...review, iterations: shown }).map((cells) =>
    cells.map((cell) => markdownText(cell)),
  );
  const grid = [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  const omitted = iterations.length - shown.length;
  const kept = shown.flatMap(({ iteration, verdict, hypothesis }) =>
    verdict === 'accept' && hypothesis ? `- Iteration ${iteration}: ${markdownText(hypothesis)}` : [],
  );
  return [
    `## Morning review: ${verdict}`,
    [
      ...items('', reasons),
      ...items('**Warning:** ', warnings),
      ...items('**Not checked:** ', not_checked),
    ].join('\n'),
    ...(rows.length > 0 ? [grid.join('\n'), markdownText(reviewTotals(review), 2000)] : []),
    ...(omitted > 0 ? [`${count(omitted, 'iteration')} left out of the table.`] : []),
    `_${DISCLAIMER}_`,
    ...(kept.length > 0 ? ["### What was kept, in the agent's words", kept.join('\n')] : []),
  ].join('\n\n');
}
