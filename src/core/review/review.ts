import { betterBy, type Direction } from '../metric/direction.js';
import type { StopSignal } from '../ledger/records.js';
import type { Ledger, Row } from '../ledger/parse.js';
import { caseOfOurRun, caseOfRalphLoop, type Case, type RalphClaims } from './case.js';
import { count, formatChange, formatNumber, listOf } from '../text.js';

export const EXIT_CODES = { SHIPPED: 0, PARTIAL: 1, STUCK: 2, DRIFTED: 3 } as const;
export type Verdict = keyof typeof EXIT_CODES;

export interface ScopeCheck {
  checked: boolean;
  violation: boolean;
  detail: string;
}

/** What was found outside the ledger. */
export interface Evidence {
  scope: ScopeCheck;
  warnings?: string[];
  claims?: RalphClaims;
  cTolerance?: number;
}

export interface Review {
  verdict: Verdict;
  exit_code: number;
  reasons: string[];
  /** Worth a look, and without effect on the verdict. */
  warnings: string[];
  not_checked: string[];
  /** Null for a run that has not ended. */
  done_signal: StopSignal | null;
  metric: { name: string; direction: Direction } | null;
  /** Split A stands in where `split` says so. */
  b: {
    split: 'A' | 'B';
    baseline: number | null;
    best: number | null;
    best_iteration: number | null;
    floor: number | null;
    improved: boolean;
  };
  c: {
    baseline: number | null;
    at_best: number | null;
    delta: number | null;
    tolerance: number | null;
    goodhart_ok: boolean | null;
  };
  tokens_total: number | null;
  cost_usd: number | null;
  confined: boolean | null;
  scope: ScopeCheck;
  malformed: string[];
  iterations: Case['rows'];
}

/** The rubric: exactly one verdict, by strict priority, for any ledger. */
export function review(ledger: Ledger, evidence: Evidence): Review {
  const facts =
    ledger.dialect === 'autoloop' ? caseOfOurRun(ledger) : caseOfRalphLoop(ledger, evidence.claims);
  const { scope } = evidence;
  // No number is drawn from a malformed ledger.
  const best = ledger.malformed.length > 0 ? undefined : facts.best;
  const b = weighB(facts, best);
  const { c, problems } = weighC(facts, best, b, evidence.cTolerance);
  const drift = [...ledger.malformed, ...(scope.violation ? [scope.detail] : []), ...facts.unsupported];
  const [verdict, reasons] = decide(facts, b, c, drift, [
    ...signalProblem(facts),
    ...problems,
    ...facts.shortfalls,
  ]);

  return {
    verdict,
    exit_code: EXIT_CODES[verdict],
    reasons,
    warnings: [...(evidence.warnings ?? []), ...facts.warnings],
    not_checked: [...(scope.checked ? [] : [`scope: ${scope.detail}`]), ...facts.notChecked],
    done_signal: facts.signal,
    metric: facts.metric,
    b,
    c,
    tokens_total: facts.usage.tokens,
    cost_usd: facts.usage.cost_usd,
    confined: facts.confined,
    scope,
    malformed: ledger.malformed,
    iterations: facts.rows,
  };
}

function decide(
  facts: Case,
  b: Review['b'],
  c: Review['c'],
  drift: string[],
  shortfalls: string[],
): [Verdict, string[]] {
  if (drift.length > 0) return ['DRIFTED', drift];
  if (!b.improved) return ['STUCK', [stuckReason(facts.rows, b)]];
  const movement = `${b.split} went ${fromTo(b.baseline, b.best)}`;
  const gained = facts.gatesGained
    ? `more gates pass, and ${movement}`
    : `${movement} (noise floor ${formatNumber(b.floor)})`;
  if (shortfalls.length > 0) return ['PARTIAL', [...shortfalls, gained]];
  const held = c.delta === null ? [] : [`C went ${fromTo(c.baseline, c.at_best)}`];
  return ['SHIPPED', [gained, ...held, `the run ended cleanly, with the signal ${describeSignal(facts)}`]];
}

function weighB(facts: Case, best: Row | undefined): Review['b'] {
  const key = facts.split === 'B' ? 'b' : 'a';
  const [from = null, to = null] = best ? [facts.rows[0]?.[key], best[key]] : [];
  return {
    split: facts.split,
    baseline: from,
    best: to,
    best_iteration: best?.iteration ?? null,
    floor: facts.bFloor,
    improved: best !== undefined && (facts.gatesGained || gainExceeds(facts, from, to, facts.bFloor)),
  };
}

function weighC(
  facts: Case,
  best: Row | undefined,
  b: Review['b'],
  given: number | undefined,
): { c: Review['c']; problems: string[] } {
  const { cFloor: floor } = facts;
  const tolerance = floor === null ? null : (given ?? facts.cTolerance ?? floor);
  const [from = null, to = null] = best ? [facts.rows[0]?.c, best.c] : [];
  if (from === null || to === null || floor === null || tolerance === null)
    return { c: { baseline: null, at_best: null, delta: null, tolerance, goodhart_ok: null }, problems: [] };

  const delta = Number((to - from).toPrecision(12));
  const problems = [];
  if (gainExceeds(facts, to, from, tolerance))
    problems.push(
      `C fell: it got worse by ${formatNumber(Math.abs(delta))}, past the tolerance of ${formatNumber(tolerance)}`,
    );
  if (b.improved && !gainExceeds(facts, from, to, floor) && !gainExceeds(facts, to, from, floor)) {
    const alarm = gainExceeds(facts, b.baseline, b.best, facts.bFloor)
      ? ` while ${b.split} improved, which suggests a defect that A and B share`
      : '';
    problems.push(`C is flat (${formatChange(delta)}, noise floor ${formatNumber(floor)})${alarm}`);
  }
  return {
    c: { baseline: from, at_best: to, delta, tolerance, goodhart_ok: problems.length === 0 },
    problems,
  };
}

const gainExceeds = ({ metric }: Case, from: number | null, to: number | null, margin: number) =>
  metric !== null && from !== null && to !== null && betterBy(metric.direction, from, to, margin);

const fromTo = (from: number | null, to: number | null) =>
  `from ${formatNumber(from)} to ${formatNumber(to)}`;

function signalProblem(facts: Case): string[] {
  if (facts.signal === 'threshold' || facts.signal === 'plateau') return [];
  if (facts.signal === null) return ['the run is unfinished: no stop record follows its last iteration'];
  return [`the run was cut short, with the signal ${describeSignal(facts)}`];
}

const describeSignal = ({ signal, signalDetail }: Case) =>
  `${signal ?? 'nothing'}${signalDetail ? ` (${signalDetail})` : ''}`;

function stuckReason(rows: Row[], b: Review['b']): string {
  if (rows.length <= 1) return 'no iteration was made';
  if (!rows.some(({ verdict }) => verdict === 'accept')) return 'every iteration was rejected';
  return `${b.split} went ${fromTo(b.baseline, b.best)}, which is no gain beyond the noise floor of ${formatNumber(b.floor)}`;
}

export const unchecked = (detail: string): ScopeCheck => ({ checked: false, violation: false, detail });

export const scopeCheck = (strays: string[], changed: number): ScopeCheck => ({
  checked: true,
  violation: strays.length > 0,
  detail:
    strays.length > 0
      ? `changes outside the declared scope: ${listOf(strays, 20)}`
      : `${count(changed, 'changed file')}, none outside the scope`,
});
