import { betterBy, type Direction } from './direction.js';
import type { StopSignal } from './ledger.js';
import type { Ledger, Row } from './ledger-parse.js';
import { caseOfOurRun, caseOfRalphLoop, type Case, type RalphClaims } from './review-case.js';
import { count, formatChange, formatNumber, listOf } from './text.js';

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
  const { b, c, cProblem } = weigh(
    facts,
    ledger.malformed.length > 0 ? undefined : facts.best,
    evidence.cTolerance,
  );
  const { scope } = evidence;

  const drift = [...ledger.malformed, ...(scope.violation ? [scope.detail] : []), ...facts.unsupported];
  const shortfalls = [...signalProblem(facts), ...cProblem, ...facts.shortfalls];
  const movement = `${b.split} went from ${formatNumber(b.baseline)} to ${formatNumber(b.best)}`;
  const gained = facts.gatesGained
    ? `more gates pass, and ${movement}`
    : `${movement} (noise floor ${formatNumber(b.floor)})`;
  const held =
    c.delta === null ? [] : [`C went from ${formatNumber(c.baseline)} to ${formatNumber(c.at_best)}`];

  const [verdict, reasons]: [Verdict, string[]] =
    drift.length > 0
      ? ['DRIFTED', drift]
      : !b.improved
        ? ['STUCK', [stuckReason(facts.rows, b)]]
        : shortfalls.length > 0
          ? ['PARTIAL', [...shortfalls, gained]]
          : ['SHIPPED', [gained, ...held, `the run ended on ${describeSignal(facts)}`]];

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

function weigh(facts: Case, best: Row | undefined, cTolerance: number | undefined) {
  const direction = facts.metric?.direction ?? 'max';
  const baseline = best && facts.rows[0];
  const key = facts.split === 'B' ? 'b' : 'a';
  const [from = null, to = null] = [baseline?.[key], best?.[key]];
  const rose = from !== null && to !== null && betterBy(direction, from, to, facts.bFloor);
  const improved = best !== undefined && (rose || facts.gatesGained);
  const b = {
    split: facts.split,
    baseline: from,
    best: to,
    best_iteration: best?.iteration ?? null,
    floor: facts.bFloor,
    improved,
  };

  const [cFrom = null, cTo = null] = [baseline?.c, best?.c];
  const tolerance = facts.cFloor === null ? null : (cTolerance ?? facts.cTolerance ?? facts.cFloor);
  if (cFrom === null || cTo === null || facts.cFloor === null || tolerance === null) {
    return {
      b,
      c: { baseline: null, at_best: null, delta: null, tolerance, goodhart_ok: null },
      cProblem: [],
    };
  }
  const delta = Number((cTo - cFrom).toPrecision(12));
  const fell = betterBy(direction, cTo, cFrom, tolerance);
  const flat =
    improved && !betterBy('max', cFrom, cTo, facts.cFloor) && !betterBy('min', cFrom, cTo, facts.cFloor);
  const alarm = rose ? ` while ${facts.split} improved, which suggests a defect that A and B share` : '';
  const cProblem = [
    ...(fell
      ? [
          `C fell: it got worse by ${formatNumber(Math.abs(delta))}, past the tolerance of ${formatNumber(tolerance)}`,
        ]
      : []),
    ...(flat
      ? [`C is flat (${formatChange(delta)}, noise floor ${formatNumber(facts.cFloor)})${alarm}`]
      : []),
  ];
  return { b, c: { baseline: cFrom, at_best: cTo, delta, tolerance, goodhart_ok: !fell && !flat }, cProblem };
}

function signalProblem(facts: Case): string[] {
  if (facts.signal === 'threshold' || facts.signal === 'plateau') return [];
  if (facts.signal === null) return ['the run is unfinished: no stop record follows its last iteration'];
  return [`the run ended on ${describeSignal(facts)}, not on a threshold or a plateau`];
}

const describeSignal = ({ signal, signalDetail }: Case) =>
  `${signal ?? 'nothing'}${signalDetail ? ` (${signalDetail})` : ''}`;

function stuckReason(rows: Row[], b: Review['b']): string {
  if (rows.length <= 1) return 'no iteration was made';
  if (!rows.some(({ verdict }) => verdict === 'accept')) return 'every iteration was rejected';
  const movement = `from ${formatNumber(b.baseline)} to ${formatNumber(b.best)}`;
  return `no kept iteration improved ${b.split} by more than the noise floor of ${formatNumber(b.floor)}: it went ${movement}`;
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
