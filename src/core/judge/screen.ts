import { gaugeOf, isNoisy, tipOf, type Progress } from '../ledger/progress.js';
import { gateCompletion, score } from '../ledger/records.js';
import { gain } from '../metric/direction.js';
import { mean, median } from '../noise/statistics.js';
import { pairName, type Measure } from './compare.js';
import { effortOf, repeatsOf, stepBudget, type Rules } from './effort.js';
import type { Measurement } from './evidence.js';
import { faultOf, type Question } from './judge.js';
import { gainedGates } from './standards/gates.js';
import {
  compareIn,
  reject,
  restOn,
  spreadIn,
  type Candidate,
  type Instruments,
  type Trial,
} from './trial.js';
import { noImprovement } from './words.js';

/**
 * The first half of judging a candidate: how it compares with the tip of the working line, which it must be built on.
 * It changes nothing, so with parallel agents it can be done ahead of the candidate's turn.
 */
export async function screen(
  progress: Progress,
  rules: Rules,
  instruments: Instruments,
  candidate: Candidate,
): Promise<Trial> {
  const trial = beginTrial(progress, rules, instruments, candidate);
  const { commit, rejection } = candidate;
  if (rejection || !commit)
    return reject(trial, rejection ?? { gate: 'no_change', reason: 'the agent changed nothing' });
  if (isDuplicate(trial)) return trial;

  const { groundwork, simpler, claims_done } = candidate;
  // An agent that started early would lack the groundwork, or might not be needed at all.
  if (!groundwork && !claims_done)
    trial.instruments = { ...instruments, measure: handingOver(trial, commit) };
  await compareWithTip(trial, commit);
  trial.instruments = instruments;

  // Where the line holds groundwork, what counts is how the whole of it compares with the incumbent.
  const hasOtherClaims =
    groundwork || (simpler && rules.keep_simpler) || (!isNoisy(progress) && progress.line.steps.length > 0);
  if ((trial.outlook === 'no_better' || trial.outlook === 'unsettled') && !hasOtherClaims)
    return rejectAsNoGain(trial);
  return trial;
}

export function beginTrial(
  progress: Progress,
  rules: Rules,
  instruments: Instruments,
  candidate: Candidate,
): Trial {
  const { iteration, hypothesis, commit, parent, diff_hash, claims_done, interrupted, agent_ms, retry_of } =
    candidate;
  const record = {
    kind: 'iteration' as const,
    iteration,
    hypothesis,
    commit,
    parent,
    diff_hash,
    claims_done,
    interrupted,
    agent_ms,
    retry_of,
  };
  return {
    progress,
    rules,
    instruments,
    candidate,
    record,
    effort: effortOf(progress, rules, agent_ms),
    first: null,
    outlook: null,
    spent: 0,
  };
}

export function rejectAsNoGain(trial: Trial): Trial {
  const { record, progress, outlook } = trial;
  if (isNoisy(progress) && outlook !== 'no_better') record.inconclusive = true;
  return reject(trial, noImprovement(progress, record));
}

/** Takes the candidate's gates and all else that an evaluation shows into its record. */
export function observe(trial: Trial, first: Measurement): void {
  const { gates, a, flaky, others, cases, wall_ms, elapsed_ms } = first;
  const guards = Object.fromEntries(Object.entries(first.guards).filter(([, value]) => value !== null));
  trial.first = first;
  Object.assign(trial.record, {
    gates,
    guards,
    others,
    cases,
    wall_ms,
    evaluation_ms: elapsed_ms,
    machine: trial.instruments.machine(),
  });
  trial.record.a ??= score(a);
  trial.record.flaky = [...new Set([...(trial.record.flaky ?? []), ...flaky])];
}

async function compareWithTip(trial: Trial, commit: string): Promise<unknown> {
  const { progress, instruments, record } = trial;
  const mustPass = progress.incumbent.gates.passed;
  const first = await instruments.measure({
    commit,
    label: 'candidate',
    pair: pairName('', 0),
    mustPass,
    reported: true,
  });
  trial.spent++;
  observe(trial, first);
  const fault = faultOf(first, mustPass);
  if (fault) return reject(trial, fault);
  if (await passesMoreGates(trial, commit, first)) return;
  trial.outlook = 'no_better';
  if (!progress.baseline.metric.scalar) return;

  const reference = tipOf(progress);
  const comparison = await compareIn(
    trial,
    { name: '', candidate: commit, reference, first },
    questionFor(trial, reference),
  );
  if (comparison.rejection) {
    record.a = null;
    return reject(trial, comparison.rejection);
  }
  restOn(trial, reference, comparison);
  return (trial.outlook = ({ yes: 'better', no: 'no_better', unsettled: 'unsettled' } as const)[
    comparison.answer
  ]);
}

/** Gates rank first: passing more of them is a gain whatever the metric does. True if that, or a fault, decides it. */
async function passesMoreGates(trial: Trial, commit: string, first: Measurement): Promise<boolean> {
  const { progress, record, rules } = trial;
  const { incumbent, baseline } = progress;
  const gates = first.gates.passed.filter((name) => !incumbent.gates.passed.includes(name));
  if (gates.length === 0) return false;

  const sides = {
    name: 'gates',
    candidate: commit,
    reference: incumbent.commit,
    first,
    retry: first.gates.passed,
  };
  // Every candidate gets this chance, so a gate that is known to flake must fail on the incumbent many times over.
  const isFlaky = gates.some((name) => progress.flaky.includes(name));
  const repeats = isFlaky ? 6 : gates.every((name) => rules.dearGates.includes(name)) ? 1 : 2;
  const comparison = await compareIn(trial, sides, {
    standard: 'gates',
    direction: baseline.metric.direction,
    gates,
    repeats,
  });
  if (comparison.rejection) return Boolean(reject(trial, comparison.rejection));

  // One that the incumbent passes after all had failed by chance. One that the candidate passes only at times fails.
  const passedAnyway = gates.filter((name) =>
    comparison.evidence.reference.some((run) => run.gates.passed.includes(name)),
  );
  const counted = [...incumbent.gates.passed, ...passedAnyway, ...gainedGates(gates, comparison.evidence)];
  record.gates = { ...first.gates, passed: first.gates.passed.filter((name) => counted.includes(name)) };
  record.incumbent_passed = passedAnyway;
  record.flaky = [...new Set([...(record.flaky ?? []), ...passedAnyway])];
  if (comparison.answer === 'yes') {
    restOn(trial, incumbent.commit, comparison);
    trial.outlook = 'gates';
  }
  if (!baseline.metric.scalar)
    Object.assign(record, { a: score(gateCompletion(record.gates)), from: null, gain: null });
  return comparison.answer === 'yes';
}

/** Whether the candidate is better than `reference`, by the standard that the metric's noise calls for. */
export function questionFor(
  { progress, instruments, effort, candidate }: Trial,
  reference: string,
): Question {
  const {
    metric: { direction },
    noise,
  } = progress.baseline;
  const { readings, gaps, age, effects } = gaugeOf(progress, instruments.machine());
  const known = readings[reference] ?? [];
  if (!isNoisy(progress))
    return {
      standard: 'once',
      direction,
      known,
      floor: noise.floor,
      repeats: noise.mode === 'deterministic' ? repeatsOf(effort) : 0,
    };
  return {
    standard: 'step',
    direction,
    known,
    age,
    gaps,
    effect: effects.length > 0 ? mean(effects) : 0,
    budget: candidate.budget ?? stepBudget(effort),
    earlier: candidate.earlier ?? null,
  };
}

/** Without noise, the same change on the same commit would only read the same again. */
function isDuplicate(trial: Trial): boolean {
  const { progress, candidate, record } = trial;
  const same = progress.judged.find(({ diff_hash }) => diff_hash === candidate.diff_hash);
  if (!same?.reject_gate || isNoisy(progress) || progress.baseline.noise.floor > 0 || candidate.groundwork)
    return false;
  const { iteration, reject_gate, reason, a, from, gain, gates } = same;
  Object.assign(record, { duplicate_of: iteration, a, from, gain, gates });
  reject(trial, {
    gate: reject_gate,
    reason: `it is the same change as iteration ${iteration}, where ${reason}`,
  });
  return true;
}

/** Measures, and lets the next agent start once it has waited long enough: on the candidate, if that is far ahead. */
function handingOver(trial: Trial, commit: string): Measure {
  const { progress, instruments, effort, rules } = trial;
  const tip = tipOf(progress);
  const seen: Record<string, number[]> = { [commit]: [], [tip]: [] };
  let taken = 0;
  const handOverIfDue = () => {
    if (taken !== effort.nextAgentAfter) return;
    const [own = [], fresh = []] = [seen[commit], seen[tip]];
    const known = fresh.length > 1 ? fresh : (gaugeOf(progress, instruments.machine()).readings[tip] ?? []);
    const lead =
      own.length > 0 && known.length > 0
        ? gain(progress.baseline.metric.direction, median(known), mean(own))
        : 0;
    const isFarAhead = lead > (2 * spreadIn(trial).deviation) / Math.sqrt(own.length);
    trial.record.overlapped = true;
    instruments.handOver(isFarAhead && rules.provisional ? commit : tip);
  };
  // A retry is measured while an agent thinks.
  trial.record.overlapped = typeof trial.candidate.retry_of === 'number';
  handOverIfDue();
  return async (order) => {
    const measurement = await instruments.measure(order);
    if (measurement.a !== null) seen[order.commit]?.push(measurement.a);
    taken++;
    // A candidate that broke something is about to be recorded, and the next agent should hear why.
    if (measurement.a !== null) handOverIfDue();
    return measurement;
  };
}
