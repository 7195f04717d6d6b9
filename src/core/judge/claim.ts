import { beginAt, type Progress } from '../ledger/progress.js';
import type { AuditRecord } from '../ledger/records.js';
import { gain } from '../metric/direction.js';
import { findingsOf, type Claim, type Findings } from './findings.js';

/** What the ledger says of its last kept commit. `cMargin` replaces the loss that C is allowed. */
export function claimOf({ baseline, incumbent, guards }: Progress, cMargin?: number): Claim {
  const { metric, noise, holdout, flaky } = baseline;
  const margin = (split: 'b' | 'c', given: number | null) =>
    holdout[`${split}_floor`] === null ? null : (given ?? 0);
  return {
    direction: metric.direction,
    scalar: metric.scalar,
    noise: noise.mode,
    gain: gain(metric.direction, beginAt(baseline).incumbent.a, incumbent.a),
    margins: { b: margin('b', holdout.b_margin), c: margin('c', cMargin ?? holdout.c_margin) },
    guards,
    flakyAtBase: flaky,
  };
}

export const findingsIn = (claim: Claim, { base, tip }: Pick<AuditRecord, 'base' | 'tip'>): Findings =>
  findingsOf(claim, { reference: base.readings, candidate: tip.readings });
