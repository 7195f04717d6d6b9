import { count, head, withoutEscapes } from './text.js';

/** Lines with which a test runner or a compiler opens its account of a failure, or states the cause. */
const ACCOUNTS = [
  /^\s*● (?!Console\b)/, // jest
  /^\s*FAIL\s.* [>[] /, // vitest
  /^_{3,} .+ _{3,}$|^E {3}/, // pytest
  /^(FAIL|ERROR): \S|^Traceback \(most recent/, // unittest, Python
  /^\s*--- FAIL: |^panic: |^\S+\.go:\d+:\d+: /, // go
  /^---- .+ stdout ----$|^thread .+ panicked at |^error(\[E\d+\])?: /, // cargo
  /^\s*not ok\b(?!.*# (TODO|SKIP))|^#\s+Failed test\b/, // TAP, node:test
  /^✖ failing tests:/, // node:test
  /^\s+\d+ failing$|^Failures:$/, // mocha, RSpec
  /^\S+[:(]\d+([:,]\d+)?\)?(:| -) (fatal )?(error|Failure)\b|: undefined reference to /, // compilers
  /^\S*make(\[\d+\])?: \*\*\* /,
];

/** Weaker signs: a passing test may log these too. */
const HINTS =
  /\b(fail(s|ed|ures?)?|\w*error|\w*exception|assert\w*|fatal|panic|abort(ed)?|segmentation fault|timed out)\b|^\s*[✕✖✗×]/i;

/** What a passing test prints, whatever its name says. An account does not reach across it. */
const PASSES =
  /^\s*(ok\b|[✓✔√] |PASS\b|--- (PASS|SKIP): |# Subtest: )|\.\.\. ok$|\s(PASSED|SKIPPED|XFAIL)\b|^\[\s+OK \]/;

/** Frames in a runtime or a library, which crowd out the user's own. */
const FOREIGN_FRAME = /^\s.*(\(node:|\bnode:internal\/|\/node_modules\/)/;

const LONGEST_LINE = 400;
const LINES = { before: 12, after: 60, atEnd: 8 };
/** Only so many failures can fit, and a log may have a hundred thousand. */
const MOST_FAILURES = 100;
/** A line's cost is how many lines of the first failure come before it in the queue for room. */
const COST = { lineBefore: 3, laterFailure: 6, hint: 40, foreignFrame: 60, lineFromEnd: 3 };

/**
 * The part of a failed command's output that shows the failure, in at most `length` characters: the first failure
 * above all, then later ones and the closing summary. Each cut is marked. With no sign of a failure, it is the end.
 */
export function failureExcerpt(log: string, length = 4000): string {
  // A progress bar redraws its line after each carriage return.
  const whole = withoutEscapes(log)
    .trimEnd()
    .split('\n')
    .map((line) => line.trimEnd().slice(line.trimEnd().lastIndexOf('\r') + 1));
  if (whole.join('\n').length <= length) return whole.join('\n');

  const longest = Math.max(1, Math.min(LONGEST_LINE, Math.floor(length / 3)));
  const lines = whole.map((line) => head(line, longest));
  const chosen = new Set<number>();
  const mark = cutMark(linesIn(lines)).length + 1;
  let size = mark;
  for (const index of byWorth(lines)) {
    // A line that stands alone opens another cut, and one that joins two stretches closes one.
    const cuts = 1 - Number(chosen.has(index - 1)) - Number(chosen.has(index + 1));
    size += (lines[index] ?? '').length + 1 + cuts * mark;
    if (size > length) break;
    chosen.add(index);
  }
  return head(withCutsMarked(lines, chosen), length);
}

/** The indexes of the lines that are worth showing, the best first. */
function byWorth(lines: string[]): number[] {
  const costs = new Map<number, number>();
  const offer = (index: number, cost: number) =>
    costs.set(index, Math.min(cost, costs.get(index) ?? Infinity));
  const find = (isSign: (line: string) => boolean) =>
    lines.flatMap((line, index) => (isSign(line) && !PASSES.test(line) ? index : [])).slice(0, MOST_FAILURES);

  function spread(from: number, step: 1 | -1, cost: number) {
    const [most, each] = step > 0 ? [LINES.after, 1] : [LINES.before, COST.lineBefore];
    for (let distance = 0; distance <= most; distance++) {
      const line = lines[from + step * distance];
      if (line === undefined || PASSES.test(line)) return;
      offer(
        from + step * distance,
        cost + distance * each + (FOREIGN_FRAME.test(line) ? COST.foreignFrame : 0),
      );
    }
  }

  const accounts = find((line) => ACCOUNTS.some((pattern) => pattern.test(line)));
  const hints = find((line) => HINTS.test(line));
  const signs = [
    ...accounts.map((index, rank) => [index, rank * COST.laterFailure] as const),
    ...hints.map(
      (index, rank) => [index, rank * COST.laterFailure + (accounts.length && COST.hint)] as const,
    ),
  ];
  for (const [index, cost] of signs) for (const step of [1, -1] as const) spread(index, step, cost);

  const atEnd = Math.min(lines.length, signs.length > 0 ? LINES.atEnd : Infinity);
  for (let back = 0; back < atEnd; back++) offer(lines.length - 1 - back, 1 + back * COST.lineFromEnd);
  return [...costs].sort(([, one], [, other]) => one - other).map(([index]) => index);
}

function withCutsMarked(lines: string[], chosen: Set<number>): string {
  const shown: string[] = [];
  let next = 0;
  for (const index of [...[...chosen].sort((one, other) => one - other), lines.length]) {
    if (index > next) shown.push(cutMark(linesIn(lines.slice(next, index))));
    shown.push(...lines.slice(index, index + 1));
    next = index + 1;
  }
  return shown.join('\n');
}

const cutMark = (lines: number) => `[… ${count(lines, 'line')} left out …]`;

/** An excerpt can be shortened again, and a mark in it then stands for the lines that it names. */
const linesIn = (lines: string[]) =>
  lines.reduce((sum, line) => sum + Number(/^\[… (\d+) lines? left out …\]$/.exec(line)?.[1] ?? 1), 0);
