import { sum } from 'simple-statistics';
import type { GuardBaseline } from '../../ledger/records.js';
import { gain } from '../../metric/direction.js';
import { allEqual, mean } from '../../noise/statistics.js';
import { gainsOf, hasPairs, nextInPair, type Evidence, type Measurement, type Move } from '../evidence.js';
import { findingsOf, STEADY_PAIRS, valuesOf, type Claim, type Finding, type Findings } from '../findings.js';

/** Is the tip better than the base, and by how much? Nothing that was read before counts. */
export interface AuditQuestion {
  standard: 'audit';
  claim: Claim;
  /** One pair is taken even if it takes longer. */
  budgetMs: number;
}

/** The numbers of pairs at which it may end early. They are few, because each look is a chance of a false gain. */
const LOOKS = [3, 5, 10, 20, 40, 80, 160];
const DEAR_PAIR_MS = 120_000;
/** The evaluations must fit in one workflow's history, and their readings in one of Temporal's payloads of 2 MB. */
const MOST = { pairs: 300, bytes: 1_400_000 };

export function judgeAudit({ claim, budgetMs }: AuditQuestion, evidence: Evidence): Move {
  if (!hasPairs(evidence, 1)) return nextInPair(evidence);
  const { candidate, reference } = evidence;
  const pairs = candidate.length;
  const pairMs = sum([...candidate, ...reference].map(({ elapsed_ms }) => elapsed_ms)) / pairs;
  const isOver = (pairs + 1) * pairMs > budgetMs || pairs >= mostPairs(candidate);
  if (!isOver && !LOOKS.includes(pairs)) return nextInPair(evidence);

  const gains = gainsOf(
    claim.direction,
    valuesOf(evidence, ({ a }) => a),
  );
  const isSteady = claim.noise !== 'sampled' && allEqual(gains);
  const least = isSteady ? STEADY_PAIRS : pairMs > DEAR_PAIR_MS ? 3 : 10;
  const findings = findingsOf(claim, evidence);
  if (!isOver && pairs < Math.max(least, pairsForDoubts(claim, findings, gains))) return nextInPair(evidence);
  const { a } = findings;
  return {
    answer: isGain(findings) ? 'yes' : a === null || a.outcome === 'unsettled' ? 'unsettled' : 'no',
    figure: a,
  };
}

/** The most pairs that an audit with readings like these takes, however long it may run. */
export function mostPairs([first]: Measurement[]): number {
  const bytes = 600 + JSON.stringify([first?.gates, first?.guards]).length;
  return Math.min(MOST.pairs, Math.floor(MOST.bytes / (2 * bytes)));
}

const isGain = ({ a, gates }: Findings) => a?.outcome === 'better' || gates.gained.length > 0;

/** What the verdict waits on is pursued while there is time. A mere suspicion is pursued only so far. */
function pairsForDoubts(claim: Claim, findings: Findings, gains: number[]): number {
  const { a, b, c, guards, gates } = findings;
  const deciding = isGain(findings) ? [b, c] : [a];
  if (deciding.some((finding) => finding?.outcome === 'unsettled')) return Infinity;
  // The runs that were passed over as stalls would undo much of the gain, so it matters whose they are.
  if (a?.outcome === 'better' && mean(gains) < a.gain.estimate / 2) return 40;

  // A gain may be real though much smaller than the night said, and STUCK would throw it away.
  const refuted = deciding.filter((finding) => finding?.outcome === 'same' && finding.error !== 0);
  if (refuted.length > 0) return refuted.some((finding) => finding && finding.gain.estimate > 0) ? 40 : 20;

  const mayBeHarmed =
    looksWorse(c, claim.margins.c ?? 0) ||
    guards.some(({ guard, finding, isBroken }) => !isBroken && looksPast(guard, finding));
  // A gate that has flaked only on the tip may yet flake on the base. One that flaked only at night may do so on either.
  const mayFlake =
    gates.madeFlaky.length > 0 || claim.night?.flaky.some((name) => !gates.flaky.includes(name));
  return isGain(findings) && (mayBeHarmed || mayFlake) ? 20 : 0;
}

const looksWorse = (finding: Finding | null, margin: number) =>
  finding !== null &&
  finding.outcome !== 'worse' &&
  finding.gain.estimate + margin < -(finding.error || Infinity);

const looksPast = ({ direction, limit, tolerance }: GuardBaseline, finding: Finding | null) =>
  finding !== null && limit !== null
    ? gain(direction, limit, finding.to) < 0
    : looksWorse(finding, tolerance);

/** The goal's `audit.max_minutes`, or else a tenth of the working time, and at least five minutes. */
export const auditBudgetMs = (maxMinutes: number | undefined, activeMs: number): number =>
  maxMinutes === undefined ? Math.max(5 * 60_000, activeMs / 10) : maxMinutes * 60_000;
