import { sum } from 'simple-statistics';
import { allEqual } from '../../noise/calibration.js';
import { hasPairs, nextInPair, type Evidence, type Move } from '../evidence.js';
import { findingsOf, STEADY_PAIRS, type Claim, type Findings } from '../findings.js';

/** Is the tip better than the base, and by how much? Nothing that was read before counts. */
export interface AuditQuestion {
  standard: 'audit';
  claim: Claim;
  /** One pair is taken even if it takes longer. */
  budgetMs: number;
}

/** The numbers of pairs at which it may end. They are few, because each look is a chance of a false gain. */
const LOOKS = [3, 5, 10, 20, 40, 80];
/** Doubts that can't change whether there is a gain are pursued only so far. */
const MOST_FOR_DOUBTS = 20;

export function judgeAudit({ claim, budgetMs }: AuditQuestion, evidence: Evidence): Move {
  if (!hasPairs(evidence, 1)) return nextInPair(evidence);
  const { candidate, reference } = evidence;
  const pairs = candidate.length;
  const pairMs = sum([...candidate, ...reference].map(({ elapsed_ms }) => elapsed_ms)) / pairs;
  const isOver = (pairs + 1) * pairMs > budgetMs || pairs >= Math.max(...LOOKS);
  const isSteady =
    claim.noise !== 'sampled' &&
    [candidate, reference].every((side) => allEqual(side.map(({ a }) => a ?? 0)));
  const least = pairMs > 120_000 ? 3 : isSteady || pairMs > 20_000 ? STEADY_PAIRS : 10;
  if (!isOver && (pairs < least || !LOOKS.includes(pairs))) return nextInPair(evidence);

  const findings = findingsOf(claim, evidence);
  const { a, gates } = findings;
  const isGain = a?.outcome === 'better' || gates.gained.length > 0;
  const isOpen = isGain ? pairs < MOST_FOR_DOUBTS && hasDoubts(findings) : a?.outcome === 'unsettled';
  if (isOpen && !isOver) return nextInPair(evidence);
  return { answer: isGain ? 'yes' : a === null || a.outcome === 'unsettled' ? 'unsettled' : 'no', figure: a };
}

/** A gate that has flaked only on the tip may yet flake on the base, which would clear the tip. */
function hasDoubts({ b, c, guards, gates }: Findings): boolean {
  const looksBroken = guards.some(
    ({ guard, finding }) =>
      finding?.outcome === 'unsettled' &&
      finding.gain.estimate + guard.tolerance < -(finding.error ?? 0) &&
      guard.limit === null,
  );
  return (
    looksBroken || gates.madeFlaky.length > 0 || [b, c].some((finding) => finding?.outcome === 'unsettled')
  );
}

/** The goal's `audit.max_minutes`, or else a tenth of the working time, and at least five minutes. */
export const auditBudgetMs = (maxMinutes: number | undefined, activeMs: number): number =>
  maxMinutes === undefined ? Math.max(5 * 60_000, activeMs / 10) : maxMinutes * 60_000;
