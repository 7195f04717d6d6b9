import { join } from 'node:path';
import { FinalError } from '../core/errors.js';
import type { Gate } from '../core/goal/goal.js';
import { gateCompletion, type BaselineRecord, type Split } from '../core/ledger/records.js';
import type { ReadingStyle } from '../core/metric/source.js';
import type { Measurement } from '../core/judge/ratchet.js';
import { checkoutAt, type Checkout } from '../checkout/checkout.js';
import { watchFrozen } from '../checkout/rewrites.js';
import type { CheckoutPool } from '../checkout/pool.js';
import { checkDisk } from '../system/home.js';
import { memoized } from '../records/memo.js';
import { iterationDirectory, type EvalReport, type GateResult } from '../records/run-directory.js';
import { runMetricCommand } from './metric-command.js';
import { inEvaluationSlot } from './slots.js';

export interface EvaluationRequest {
  iteration: number;
  lane: number;
  commit: string;
  /** Tells this from the iteration's other evaluations. */
  label: string;
  /** The gates approved since the start. They run after the goal's. */
  approved: Gate[];
  /** Once one of these gates fails, nothing more is paid for. */
  mustPass: string[];
  gatesOnly?: boolean;
  styles: BaselineRecord['styles'];
  /** Frozen files that may be rewritten. Null: any, as the code is the user's own. */
  rewrites: string[] | null;
}

export interface Evaluation extends Measurement {
  style: ReadingStyle | null;
  duration_ms: number;
  report: EvalReport;
}

/** The gates and then the scalar, in a checkout that holds exactly the commit. */
export function evaluate(
  pool: CheckoutPool,
  request: EvaluationRequest,
  signal: AbortSignal,
): Promise<Evaluation> {
  return memoized(memoPlace(pool, request, 'a'), () =>
    inEvaluationSlot(signal, () => runEvaluation(pool, request, signal)),
  );
}

export async function runEvaluation(
  pool: CheckoutPool,
  request: EvaluationRequest,
  signal: AbortSignal,
): Promise<Evaluation> {
  const { scalar, gates: locked } = pool.spec.goal;
  const checkout = checkoutOf(pool, request);
  await checkout.reset(request.commit, signal);
  const began = performance.now();

  const gates: GateResult[] = [];
  // Asked after each command, or one could put back the evaluator that the one before it had swapped.
  const rewritten = await watchFrozen(checkout, request.rewrites);
  let rewrote: string[] = [];
  const isLost = () =>
    (request.rewrites !== null && rewrote.length > 0) ||
    gates.some(({ name, passed }) => !passed && request.mustPass.includes(name));

  for (const [index, { name, cmd, timeout_sec }] of [...locked, ...request.approved].entries()) {
    if (isLost()) {
      gates.push({ name, passed: false, exit_code: null, duration_ms: 0, output_tail: '', skipped: true });
      continue;
    }
    const log = logPath(pool, request, `gate-${index + 1}`);
    const { code, durationMs, output, ending } = await checkout.run(cmd, {
      timeoutMs: timeout_sec * 1000,
      log,
      signal,
    });
    gates.push({
      name,
      passed: code === 0,
      exit_code: code,
      duration_ms: durationMs,
      output_tail: code === null ? `${output}\n[${ending}]` : output,
    });
    rewrote = await rewritten();
  }

  const measured =
    scalar && !request.gatesOnly && !isLost()
      ? await readSplit(checkout, request, 'a', scalar.extract_cmd, signal)
      : null;
  if (measured) rewrote = await rewritten();
  // A command that failed for want of disk has shown nothing about the candidate.
  checkDisk();
  if (measured ?? !scalar) checkout.markEvaluated(request.commit);

  const tally = { passed: gates.filter(({ passed }) => passed).map(({ name }) => name), total: gates.length };
  const found = measured && 'value' in measured.reading ? measured.reading : null;
  const failure = measured && 'failure' in measured.reading ? measured.reading.failure : null;
  return {
    gates: tally,
    value: scalar ? (found?.value ?? null) : gateCompletion(tally),
    failure,
    rewrote,
    style: found?.style ?? null,
    duration_ms: Math.round(performance.now() - began),
    report: {
      iter: request.iteration,
      ts: new Date().toISOString(),
      gates,
      scalar: found?.value ?? null,
      scalar_line: found?.line ?? null,
      scalar_failure: failure,
      scalar_output_tail: measured?.output ?? null,
      gate_completion: gateCompletion(tally),
      all_gates_passed: tally.passed.length === tally.total,
    },
  };
}

export async function readSplit(
  checkout: Checkout,
  request: EvaluationRequest,
  split: Split,
  command: string,
  signal: AbortSignal,
) {
  const { scalar } = checkout.pool.spec.goal;
  if (!scalar) throw new FinalError('The goal has no scalar to read.');
  const {
    readings: [reading = { failure: '' }],
    output,
  } = await runMetricCommand(
    checkout,
    {
      cmd: command,
      metrics: [{ source: scalar, style: request.styles[split] }],
      hidden: split !== 'a',
      env: {},
      timeoutMs: scalar.extract_timeout_sec * 1000,
      log: logPath(checkout.pool, request, `split-${split}`),
    },
    signal,
  );
  return { reading, output };
}

export const checkoutOf = (pool: CheckoutPool, { lane }: EvaluationRequest) =>
  checkoutAt(pool, `eval-${lane}`);

const logPath = (pool: CheckoutPool, { iteration, label }: EvaluationRequest, name: string) =>
  join(iterationDirectory(pool.spec.records, iteration), `${label}-${name}.log`);

export const memoPlace = (
  pool: CheckoutPool,
  { iteration, label, commit, approved }: EvaluationRequest,
  what: string,
) => ({
  records: pool.spec.records,
  iteration,
  name: `${label}-${what}-${commit.slice(0, 12)}-${approved.length}`,
});
