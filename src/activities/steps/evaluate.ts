import { join } from 'node:path';
import { FinalError } from '../../core/errors.js';
import type { Gate } from '../../core/goal.js';
import { gateCompletion, type BaselineRecord, type Split } from '../../core/ledger.js';
import { LIMITS } from '../../core/limits.js';
import { readMetric, type Reading, type ReadingStyle } from '../../core/metric.js';
import type { Measurement } from '../../core/ratchet.js';
import { checkoutAt, type Checkout } from '../checkout/checkout.js';
import { watchFrozen } from '../checkout/rewrites.js';
import type { Site } from '../checkout/site.js';
import { checkDisk } from '../host/home.js';
import { memoized } from '../records/memo.js';
import { iterationDirectory, type EvalReport, type GateResult } from '../records/run-directory.js';
import { Tail } from '../shell/output.js';
import { inEvaluationSlot } from './evaluation-slots.js';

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
export function evaluate(site: Site, request: EvaluationRequest, signal: AbortSignal): Promise<Evaluation> {
  return memoized(memoPlace(site, request, 'a'), () =>
    inEvaluationSlot(signal, () => runEvaluation(site, request, signal)),
  );
}

export async function runEvaluation(
  site: Site,
  request: EvaluationRequest,
  signal: AbortSignal,
): Promise<Evaluation> {
  const { scalar, gates: locked } = site.spec.goal;
  const checkout = checkoutOf(site, request);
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
    const log = logPath(site, request, `gate-${index + 1}`);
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
  const { scalar } = checkout.site.spec.goal;
  if (!scalar) throw new FinalError('The goal has no scalar to read.');
  const stdout = new Tail(LIMITS.metricOutput);
  const { code, ending, output } = await checkout.run(
    command,
    {
      timeoutMs: scalar.extract_timeout_sec * 1000,
      log: logPath(checkout.site, request, `split-${split}`),
      onStdout: (chunk) => stdout.write(chunk),
      signal,
    },
    split === 'a' ? 'command' : 'holdout',
  );
  const reading: Reading =
    code === 0
      ? readMetric(stdout.text(), scalar, request.styles[split])
      : { failure: `the metric's command ${ending}.` };
  return { reading, output };
}

export const checkoutOf = (site: Site, { lane }: EvaluationRequest) => checkoutAt(site, `eval-${lane}`);

const logPath = (site: Site, { iteration, label }: EvaluationRequest, name: string) =>
  join(iterationDirectory(site.spec.records, iteration), `${label}-${name}.log`);

export const memoPlace = (
  site: Site,
  { iteration, label, commit, approved }: EvaluationRequest,
  what: string,
) => ({
  records: site.spec.records,
  iteration,
  name: `${label}-${what}-${commit.slice(0, 12)}-${approved.length}`,
});
