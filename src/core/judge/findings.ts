import type { GuardBaseline, Noise } from '../ledger/records.js';
import { betterBy, type Direction } from '../metric/direction.js';
import { allEqual, measuredFloor } from '../noise/calibration.js';
import { boundsOf, plainEstimate, trimmedEstimate } from '../noise/estimate.js';
import { criticalT } from '../noise/student.js';
import {
  flakyIn,
  gainsOf,
  pairedFigure,
  type Evidence,
  type Figure,
  type Measurement,
  type Values,
} from './evidence.js';

/** What the night says of its last kept commit, which an audit puts to the test. */
export interface Claim {
  direction: Direction;
  /** False where the metric is the share of the gates that pass. */
  scalar: boolean;
  noise: Noise['mode'];
  /** The gain in A that the night recorded. */
  gain: number;
  /** The loss that each split is allowed. Null for a split that the goal lacks. */
  margins: Record<'b' | 'c', number | null>;
  guards: GuardBaseline[];
  /** Gates that were seen to flake on the base. */
  flakyAtBase: string[];
}

/** What fresh pairs show of one metric. */
export interface Finding extends Figure {
  pairs: number;
  /** `same`: no gain, and measured well enough to say so. `worse`: beyond the loss that it is allowed. */
  outcome: 'better' | 'worse' | 'same' | 'unsettled';
  /** How many pairs would likely settle it. */
  pairsNeeded: number;
}

export interface Findings {
  /** Null where no pair could be read. */
  a: Finding | null;
  b: Finding | null;
  c: Finding | null;
  guards: { guard: GuardBaseline; finding: Finding | null; isBroken: boolean }[];
  /** Gates that the tip always passes and the base never; that the tip never passes; that it is at fault for. */
  gates: { gained: string[]; failing: number; broken: string[]; madeFlaky: string[]; flaky: string[] };
}

/** Steady readings prove nothing until there are this many, as a coarse timer repeats itself too. */
export const STEADY_PAIRS = 5;
/** Of a false gain in A, at each of an audit's few looks. B, C and the guards only qualify a gain that A has shown. */
const CHANCE = { a: 0.002, others: 0.025, guard: 0.01 };

export function findingsOf(claim: Claim, evidence: Evidence): Findings {
  const { direction, margins } = claim;
  const a = find(
    direction,
    valuesOf(evidence, ({ a }) => a),
    { chance: CHANCE.a, claim, claimed: claim.gain },
  );
  const split = (name: 'b' | 'c') =>
    margins[name] === null
      ? null
      : find(
          direction,
          valuesOf(evidence, (reading) => reading[name]),
          { chance: CHANCE.others, claim, margin: margins[name] },
        );
  return {
    a,
    b: split('b'),
    c: split('c'),
    guards: claim.guards.map((guard) => findGuard(guard, claim, evidence)),
    gates: findGates(claim, evidence),
  };
}

/** The pairs in which both sides could be read. */
export function valuesOf(
  evidence: Evidence,
  pick: (measurement: Measurement) => number | null | undefined,
): Values {
  const values: Values = { candidate: [], reference: [] };
  for (const [index, reference] of evidence.reference.entries()) {
    const candidate = evidence.candidate[index];
    const [from, to] = [pick(reference), candidate && pick(candidate)];
    if (typeof from !== 'number' || typeof to !== 'number') continue;
    values.reference.push(from);
    values.candidate.push(to);
  }
  return values;
}

function find(
  direction: Direction,
  values: Values,
  { chance, claim, margin = 0, claimed }: { chance: number; claim: Claim; margin?: number; claimed?: number },
): Finding | null {
  const gains = gainsOf(direction, values);
  const pairs = gains.length;
  if (pairs === 0) return null;
  // Where the base is steady the machine adds no noise, so the tip's bad runs are its own and count in full.
  const estimate = allEqual(values.reference) ? plainEstimate(gains) : trimmedEstimate(gains);
  const figure = pairedFigure(direction, values, estimate);

  if (allEqual(gains)) {
    const isEnough = pairs >= { deterministic: 1, floor: 3, sampled: STEADY_PAIRS }[claim.noise];
    // Fewer pairs do where they give just what the night did.
    const isExact =
      pairs >= STEADY_PAIRS ||
      (isEnough && (claimed === undefined || estimate.mean <= 0 || agree(estimate.mean, claimed)));
    const isWorse = betterBy(direction, figure.to, figure.from, margin);
    const outcome = !isExact ? 'unsettled' : estimate.mean > 0 ? 'better' : isWorse ? 'worse' : 'same';
    return { ...figure, pairs, outcome, pairsNeeded: STEADY_PAIRS };
  }

  const [sure, likely] = [boundsOf(estimate, chance), boundsOf(estimate, 0.025)];
  const deviation = estimate.error * Math.sqrt(pairs);
  // The night's own figure is flattered by luck, so falling short of it is not enough: the pairs must also be many
  // enough to have seen a gain of one deviation or so.
  const isRefuted =
    estimate.mean < estimate.error &&
    likely.high < Math.min(claimed ?? Infinity, measuredFloor(values.reference) || deviation);
  const outcome =
    sure.low > 0
      ? 'better'
      : sure.high < -margin
        ? 'worse'
        : claimed !== undefined && isRefuted
          ? 'same'
          : 'unsettled';
  const size = estimate.mean > 0 ? estimate.mean : Math.abs(claimed ?? deviation) / 2;
  const needed = Math.ceil((((criticalT(chance, 30) + 1) * deviation) / size) ** 2);
  return {
    ...figure,
    pairs,
    outcome,
    pairsNeeded: Math.max(2 * pairs, 10, Number.isFinite(needed) ? needed : 0),
  };
}

const agree = (one: number, other: number) => Math.abs(one - other) <= 1e-9 * Math.abs(other);

function findGuard(guard: GuardBaseline, claim: Claim, evidence: Evidence): Findings['guards'][number] {
  const { name, direction, limit, tolerance } = guard;
  const values = valuesOf(evidence, ({ guards }) => guards[name]);
  const finding = find(direction, values, { chance: CHANCE.guard, claim, margin: tolerance });
  const judged =
    limit === null
      ? finding
      : find(
          direction,
          { ...values, reference: values.candidate.map(() => limit) },
          { chance: CHANCE.guard, claim },
        );
  return { guard, finding, isBroken: judged?.outcome === 'worse' };
}

function findGates({ flakyAtBase }: Claim, { candidate, reference }: Evidence): Findings['gates'] {
  const everPassed = (side: Measurement[]) => [...new Set(side.flatMap(({ gates }) => gates.passed))];
  const [atBase, atTip] = [everPassed(reference), everPassed(candidate)];
  const [baseFlaky, tipFlaky] = [[...flakyAtBase, ...flakyIn(reference)], flakyIn(candidate)];
  return {
    gained: atTip.filter(
      (name) => !atBase.includes(name) && !tipFlaky.includes(name) && !baseFlaky.includes(name),
    ),
    failing: (candidate[0]?.gates.total ?? 0) - atTip.length,
    broken: atBase.filter((name) => !atTip.includes(name)),
    madeFlaky: tipFlaky.filter((name) => !baseFlaky.includes(name)),
    flaky: [...new Set([...baseFlaky, ...tipFlaky])],
  };
}
