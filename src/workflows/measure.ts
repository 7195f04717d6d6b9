import type { Proposal } from '../activities/proposer.js';
import type { IterationRecord } from '../core/ledger/records.js';
import { nextMove, type Samples } from '../core/noise/index.js';
import { gaugeOf, machineKnowingIncumbent, type Progress } from '../core/ledger/progress.js';
import { judgeMeasurement, noImprovement, passesMoreGates, type Rejection } from '../core/judge/ratchet.js';
import type { Flight } from './scheduler.js';
import type { Run } from './run.js';

interface Findings extends Pick<IterationRecord, 'samples' | 'gain' | 'machine'> {
  tally: IterationRecord['gates'];
  value: number | null;
  rejection: Rejection | null;
}

/** A candidate, and how it compares with its parent. */
export type Trial = Proposal & Findings;

const UNMEASURED = { tally: null, value: null, samples: null, gain: null, machine: null };

/** Compares a candidate with the incumbent. One that was made from an earlier incumbent is rebased first. */
export async function measure(run: Run, flight: Flight, candidate: Proposal | Trial): Promise<Trial> {
  const { iteration, evaluator } = flight;
  const { hypothesis, commit, parent, rejection } = candidate;
  if (rejection || !commit) return { ...UNMEASURED, ...candidate };
  run.display.enter('EXECUTE', iteration);

  const against = run.past;
  const onto = against.incumbent.commit;
  const rebased =
    parent === onto
      ? null
      : await run.step(
          'rebase',
          { iteration, commit, hypothesis, parent: onto },
          `iter ${iteration}: onto iter ${against.incumbent.iteration}`,
        );
  const current = { ...candidate, ...UNMEASURED, ...rebased };
  if (current.rejection) return current;
  // All behind it wait for a candidate at the ratchet, so it skips the queue, for a machine that knows the incumbent.
  evaluator.machine = flight.stage === 'judging' ? machineKnowingIncumbent(against) : null;
  const findings = await evaluator.onOneMachine(() =>
    compare(run, flight, current.commit ?? commit, against),
  );
  return { ...current, ...findings };
}

async function compare(
  run: Run,
  { iteration, evaluator }: Flight,
  commit: string,
  against: Progress,
): Promise<Findings> {
  const { baseline, incumbent } = against;
  const mustPass = incumbent.gates.passed;
  const first = await evaluator.evaluate({ commit, label: 'candidate', mustPass }, true);
  run.display.enter('MEASURE', iteration);
  const found = { ...UNMEASURED, tally: first.gates, value: first.value, machine: evaluator.machine };
  const rejection = judgeMeasurement(incumbent, first);
  if (rejection || first.value === null) return { ...found, rejection };

  const samples: Samples = { first: first.value, candidate: [], incumbent: [] };
  if (passesMoreGates(incumbent, first.gates)) return { ...found, samples, rejection: null };
  if (!baseline.metric.scalar) return { ...found, rejection: noImprovement(baseline, first.value, null) };

  const gauge = gaugeOf(against, evaluator.machine);
  for (;;) {
    const move = nextMove(baseline.metric.direction, baseline.noise, gauge, samples);
    if ('improved' in move) {
      const { improved, value, gain } = move;
      return {
        ...found,
        value,
        samples,
        gain,
        rejection: improved ? null : noImprovement(baseline, value, gain),
      };
    }
    const side = move.measure;
    const label = `${side}-${samples[side].length + 1}`;
    const take = () =>
      evaluator.evaluate(
        side === 'candidate' ? { commit, label, mustPass } : { commit: incumbent.commit, label },
      );
    const isShared = side === 'incumbent' && baseline.noise.mode !== 'sampled';
    const reading = await (isShared ? run.readings.of(incumbent.commit, evaluator.machine, take) : take());
    const broken = side === 'candidate' ? judgeMeasurement(incumbent, reading) : null;
    if (broken)
      return {
        ...found,
        value: null,
        rejection: { ...broken, reason: `when it was measured again, ${broken.reason}` },
      };
    if (reading.value === null)
      return {
        ...found,
        rejection: {
          gate: 'metric_failed',
          reason: `the incumbent could not be measured again: ${reading.failure ?? ''}`,
        },
      };
    samples[side].push(reading.value);
  }
}
