import { groundworkIn } from '../ledger/line.js';
import { isNoisy, tipOf, type Progress } from '../ledger/progress.js';
import type { Draft, IterationRecord } from '../ledger/records.js';
import { gain, improvedBy } from '../metric/direction.js';
import { oneLine } from '../text.js';
import { confirmLine, confirmSimpler } from './confirm.js';
import type { Rules } from './effort.js';
import { checkGuards, checkValidation } from './limits.js';
import { beginTrial, rejectAsNoGain } from './screen.js';
import { drop, reject, type Instruments, type Trial } from './trial.js';
import { describeMerit } from './words.js';

/**
 * The second half of judging a candidate, after `screen`: whether it goes on the branch, on the working line, or
 * nowhere. `progress` must have the tip that it was screened against. Each rule is paid for only if all before it pass.
 */
export async function ratchet(screened: Trial, progress: Progress): Promise<Draft<IterationRecord>> {
  const trial = { ...screened, progress, record: { ...screened.record } };
  if (trial.outlook !== null) await decide(trial);
  giveUpGroundwork(trial);
  const { record } = trial;
  // The agent's word that the work is done counts only if the work stands.
  return {
    ...record,
    claims_done: record.claims_done && (record.verdict === 'accept' || record.reject_gate === 'no_change'),
  };
}

/** The steps that get a last test when the run ends: those short of any groundwork, which has had its chance. */
export function stepsToSettle(progress: Progress): Progress['line']['steps'] {
  const { line } = progress;
  return line.isSettled || !isNoisy(progress)
    ? []
    : line.steps.slice(0, line.steps.length - groundworkIn(line).length);
}

/** That test, as a retry of the last of them. */
export async function settleLine(
  progress: Progress,
  rules: Rules,
  instruments: Instruments,
  iteration: number,
): Promise<Draft<IterationRecord>> {
  const steps = stepsToSettle(progress);
  const last = steps.at(-1);
  if (!last) throw new Error('The working line has no step to settle.');
  const { hypothesis, commit } = last;
  const candidate = {
    iteration,
    hypothesis,
    commit,
    parent: progress.incumbent.commit,
    diff_hash: null,
    rejection: null,
    retry_of: last.iteration,
  };
  const trial = beginTrial(progress, rules, instruments, candidate);
  trial.outlook = 'unsettled';
  const isConfirmed = await confirmLine(trial, { steps, isLast: true });
  // The groundwork was built on the steps as they were.
  if (isConfirmed || trial.record.dropped?.length) drop(trial, groundworkIn(progress.line));
  if (isConfirmed) await vouch(trial, 'metric');
  else if (!trial.record.reject_gate) rejectAsNoGain(trial);
  return { ...trial.record, inconclusive: false };
}

async function decide(trial: Trial): Promise<unknown> {
  const { progress, candidate, record, outlook, rules } = trial;
  const broken = await checkGuards(trial);
  if (broken) return reject(trial, broken);

  const { steps } = progress.line;
  if (outlook === 'gates') {
    record.steps = steps.map(({ iteration }) => iteration);
    return vouch(trial, 'gates');
  }
  if (await confirmLine(trial, { steps, isLast: false })) return vouch(trial, 'metric');
  if (record.reject_gate) return;
  if (candidate.simpler && rules.keep_simpler && (await confirmSimpler(trial)))
    return vouch(trial, 'simpler');
  if (!mayBeStep(trial)) return rejectAsNoGain(trial);

  Object.assign(record, { provisional: true, groundwork: candidate.groundwork ?? null });
  return reject(trial, { gate: 'no_improvement', reason: describeMerit(progress, record) });
}

function mayBeStep({ progress, candidate, outlook, rules }: Trial): boolean {
  const laid = groundworkIn(progress.line).length;
  if (!rules.provisional) return false;
  if (!candidate.groundwork && laid === 0) return outlook === 'better' && isNoisy(progress);
  return laid < rules.max_groundwork && (Boolean(candidate.groundwork) || outlook === 'better');
}

/** The rules that can only veto: split B, then the reviewer. They judge all that would go on the branch together. */
async function vouch(trial: Trial, kept_for: IterationRecord['kept_for']): Promise<unknown> {
  const { progress, instruments, record } = trial;
  const { steps = [], commit } = record;
  const refuse = (rejection: Parameters<typeof reject>[1]) => {
    // Nothing says which of the steps is at fault.
    drop(
      trial,
      steps.map((iteration) => ({ iteration })),
    );
    Object.assign(record, { steps: [], step_commits: [], kept_for: null });
    return reject(trial, rejection);
  };
  record.kept_for = kept_for;
  const failed = await checkValidation(trial);
  if (failed) return refuse(failed);

  const merit = describeMerit(progress, record);
  const answer = await instruments.askReviewer({
    commit: commit ?? '',
    steps,
    gain: merit,
    measured: record,
  });
  if (answer) Object.assign(record, { reviewed: true, push_user: answer.push_user });
  if (answer?.veto) return refuse({ gate: 'reviewer', reason: answer.reason || 'the reviewer said reset' });

  const builtOn = kept_for === 'simpler' ? progress.incumbent.commit : tipOf(progress);
  return Object.assign(record, {
    verdict: 'accept',
    reject_gate: null,
    reason: oneLine(answer?.reason ? `${merit}. The reviewer: ${answer.reason}` : merit, 1000),
    built_on: builtOn === record.parent || record.retry_of ? undefined : builtOn,
    level: levelOf(trial),
  });
}

/** Machines differ, so on another than the baseline's only the change counts, as a share where that has a meaning. */
function levelOf({ progress: { baseline, incumbent }, record }: Trial): number | undefined {
  const { machine = null, from, a, kept_for } = record;
  const known = kept_for === 'simpler' ? incumbent.best.a : incumbent.a;
  if (machine === baseline.machine || !a || typeof from !== 'number' || from === known) return undefined;
  const { direction } = baseline.metric;
  const scale = from > 0 && known > 0 ? known / from : 1;
  return improvedBy(direction, known, scale * gain(direction, from, a.value));
}

/** Groundwork gets so many steps to pay off, and as many rejections. */
function giveUpGroundwork(trial: Trial): void {
  const {
    progress: { line },
    record,
    rules,
    first,
  } = trial;
  const laid = groundworkIn(line);
  if (
    laid.length === 0 ||
    record.verdict === 'accept' ||
    record.provisional ||
    record.retry_of ||
    record.interrupted
  )
    return;
  const isUsedUp =
    (laid.length >= rules.max_groundwork && first !== null) || line.setbacks + 1 >= rules.max_groundwork;
  if (!isUsedUp) return;
  drop(trial, laid);
  record.reason = `${record.reason ?? ''}. The groundwork since iteration ${laid[0]?.iteration ?? 0} has not paid off, and is given up`;
}
