import { discounted, groundworkIn, type Step } from '../ledger/line.js';
import { isNoisy, tipOf } from '../ledger/progress.js';
import { gain, improvedBy } from '../metric/direction.js';
import type { Comparison } from './compare.js';
import { isWorthConfirming, pairsOf, stepBudget } from './effort.js';
import { checkGuards } from './limits.js';
import { observe, questionFor, rejectAsNoGain } from './screen.js';
import { PAIRED_FROM } from './standards/step.js';
import { compareIn, drop, reject, restOn, spreadIn, type Trial } from './trial.js';

/** Of a false confirmation, at each look of a line's first test. Later tests share as much again between them. */
const CHANCE = 0.003;
/** A longer line is too much for one review, and too much to lose. */
const MOST_STEPS = 20;

/**
 * Whether the steps and the candidate together are confirmed against the incumbent. If they are, the record lists the
 * steps. If they prove to be no gain, the candidate is rejected, and the steps leave the line.
 */
export async function confirmLine(trial: Trial, line: { steps: Step[]; isLast: boolean }): Promise<boolean> {
  const confirmed = isNoisy(trial.progress)
    ? await confirmOnPairs(trial, line)
    : await confirmOnce(trial, line.steps);
  const { record } = trial;
  if (confirmed)
    record.steps = line.steps
      .map(({ iteration }) => iteration)
      .filter((step) => !record.dropped?.includes(step));
  return confirmed;
}

/** Whether a candidate that removes code is shown to be no worse than the best. It then goes under the working line. */
export async function confirmSimpler(trial: Trial): Promise<boolean> {
  const { progress, instruments, record, effort, rules } = trial;
  const { incumbent, line, baseline } = progress;
  const spread = isNoisy(progress) ? spreadIn(trial) : null;
  const margin = spread?.deviation ?? baseline.noise.floor;
  const { gain, error } = record.comparisons?.find(({ standard }) => standard !== 'gates') ?? {};
  if (!record.commit || record.dropped?.length || (gain?.estimate ?? 0) + 2 * (error ?? 0) < -margin)
    return false;

  const own = [record.commit, ...line.steps.map(({ commit }) => commit)];
  const [commit, ...above] =
    line.steps.length === 0
      ? own
      : (rules.canMerge && (await instruments.replay(incumbent.commit, own))) || [];
  if (!commit) return false;
  const sides = { name: 'simpler', candidate: commit, reference: incumbent.best.commit };
  const pairs = spread
    ? { ...pairsOf(effort), most: Math.min(30, 2 * pairsOf(effort).most) }
    : { least: 1, most: 1 };
  const comparison = await compareIn(trial, sides, {
    standard: 'no_worse',
    direction: baseline.metric.direction,
    margin,
    spread,
    pairs,
    show: 'safety',
  });
  if (comparison.answer !== 'yes') return false;
  if (commit !== record.commit) {
    // Without the steps it is another tree, which the guards have not seen.
    const alone = { ...trial, record: { ...record, commit } };
    observeAnew(alone, comparison);
    if (await checkGuards(alone)) return false;
    Object.assign(record, alone.record);
  }
  restOn(trial, sides.reference, comparison);
  record.step_commits = line.steps.map(({ iteration }, index) => ({
    iteration,
    commit: above[index] ?? commit,
  }));
  return true;
}

async function confirmOnce(trial: Trial, steps: Step[]): Promise<boolean> {
  const { progress, record, first, outlook } = trial;
  if (steps.length === 0 || !progress.baseline.metric.scalar) return outlook === 'better';
  const reference = progress.incumbent.commit;
  const sides = { name: 'line', candidate: record.commit ?? '', reference, first: first ?? undefined };
  const comparison = await compareIn(trial, sides, questionFor(trial, reference));
  if (comparison.rejection) reject(trial, comparison.rejection);
  if (comparison.answer === 'yes') restOn(trial, reference, comparison);
  return comparison.answer === 'yes';
}

async function confirmOnPairs(
  trial: Trial,
  { steps, isLast }: { steps: Step[]; isLast: boolean },
): Promise<boolean> {
  const { progress, instruments, record, effort, rules } = trial;
  const own = record.comparisons?.find(({ standard }) => standard === 'step');
  const expected = progress.line.gain + discounted(own?.gain?.estimate ?? 0, own?.error ?? 0);
  const isFull = steps.length + 1 >= MOST_STEPS;
  if (!isLast && (trial.outlook !== 'better' || !(isFull || isDue(trial, expected)))) return false;
  if (!isLast && effort.nextAgentAfter !== null)
    instruments.handOver(rules.provisional ? (record.commit ?? '') : tipOf(progress));

  let comparison = await testAgainstIncumbent(trial, 'confirm', isLast);
  const { gain, error } = comparison.figure ?? {};
  const doubt = Math.hypot(error ?? 0, own?.error ?? 0, ...steps.map((step) => step.error));
  const fallsShort = gain !== undefined && gain.estimate < expected - 2.5 * doubt;
  if (fallsShort && (await dropHarmful(trial, steps, isLast))) {
    if (record.reject_gate) return false;
    comparison = await testAgainstIncumbent(trial, 'pruned', isLast);
    observeAnew(trial, comparison);
    comparison.rejection ??= (await checkGuards(trial)) ?? undefined;
  }

  if (comparison.rejection) {
    // The rest of the line is known to work only as it was.
    if (isLast || record.dropped?.length) drop(trial, steps);
    reject(trial, comparison.rejection);
    return false;
  }
  if (comparison.answer === 'yes' || isLast || !rules.provisional)
    restOn(trial, progress.incumbent.commit, comparison);
  if (comparison.answer === 'yes') return true;
  if ((comparison.answer === 'no' || isFull) && !trial.candidate.groundwork) {
    drop(trial, steps);
    restOn(trial, progress.incumbent.commit, comparison);
    trial.outlook = comparison.answer === 'no' ? 'no_better' : 'unsettled';
    rejectAsNoGain(trial);
  }
  return false;
}

/** A test is due when it is likely to succeed, and whenever something waits on its answer. */
function isDue(trial: Trial, expected: number): boolean {
  const { progress, rules, effort, spent } = trial;
  const { line, incumbent, baseline } = progress;
  const { direction, target } = baseline.metric;
  const isAtTarget =
    target !== null && gain(direction, target, improvedBy(direction, incumbent.a, expected)) >= 0;
  const isAwaited = isAtTarget || trial.candidate.claims_done || groundworkIn(line).length > 0;
  return (
    !rules.provisional ||
    (isAwaited && expected > 0) ||
    isWorthConfirming(effort, line, { gain: expected, deviation: spreadIn(trial).deviation, spent })
  );
}

async function testAgainstIncumbent(trial: Trial, name: string, isLast: boolean): Promise<Comparison> {
  const { progress, record, effort } = trial;
  const { least, most } = pairsOf(effort);
  const comparison = await compareIn(
    trial,
    {
      name,
      candidate: record.commit ?? '',
      reference: progress.incumbent.commit,
      reported: trial.first === null,
    },
    {
      standard: 'keep',
      direction: progress.baseline.metric.direction,
      spread: spreadIn(trial),
      pairs: { least, most: isLast ? 2 * most : most },
      // Whatever the night was, there is only one last test.
      chance: isLast ? CHANCE : CHANCE / (progress.line.attempts + 1) ** 1.5,
    },
  );
  if (trial.first === null) observeAnew(trial, comparison);
  return comparison;
}

/** For a commit that `screen` has not seen. Any gate that it passes and the incumbent doesn't is yet to be borne out. */
function observeAnew(trial: Trial, { evidence }: Comparison): void {
  const [first] = evidence.candidate;
  if (first) observe(trial, { ...first, gates: trial.progress.incumbent.gates });
}

/** The line gains less than its steps seemed to, so each is left out in turn. True if it is better without any. */
async function dropHarmful(trial: Trial, steps: Step[], isLast: boolean): Promise<boolean> {
  const { progress, instruments, record, effort, rules } = trial;
  if (steps.length === 0 || !rules.canMerge || stepBudget(effort) < PAIRED_FROM) return false;
  const isBetterWithout = async (iteration: number, candidate: string) => {
    const sides = { name: `without-${iteration}`, candidate, reference: record.commit ?? '' };
    const question = { ...questionFor(trial, sides.reference), budget: stepBudget(effort), earlier: null };
    return (await compareIn(trial, sides, question)).answer === 'yes';
  };
  if (!isLast && (await isBetterWithout(record.iteration, tipOf(progress)))) {
    reject(trial, {
      gate: 'no_improvement',
      reason: 'it read better at first, and worse when it was measured again',
    });
    return true;
  }

  let chain = [...steps, ...(isLast ? [] : [{ iteration: record.iteration, commit: record.commit ?? '' }])];
  for (const step of steps.filter(({ groundwork }) => groundwork === null)) {
    const rest = chain.filter(({ iteration }) => iteration !== step.iteration);
    const replayed = await instruments.replay(
      progress.incumbent.commit,
      rest.map(({ commit }) => commit),
    );
    const tip = replayed?.at(-1);
    if (!replayed || !tip || !(await isBetterWithout(step.iteration, tip))) continue;
    chain = rest.map(({ iteration }, index) => ({ iteration, commit: replayed[index] ?? tip }));
    drop(trial, [step]);
    Object.assign(record, {
      commit: tip,
      step_commits: chain.filter(({ iteration }) => iteration !== record.iteration),
    });
  }
  return Boolean(record.dropped?.length);
}
