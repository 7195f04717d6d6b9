import { beginAt, type Progress } from '../ledger/progress.js';
import type { AuditRecord } from '../ledger/records.js';
import { gain } from '../metric/direction.js';
import { findingsOf, type Claim, type Findings } from './findings.js';

/** What the ledger says of its last kept commit. `cMargin` replaces the loss that C is allowed. */
export function claimOf({ baseline, incumbent, guards, flaky }: Progress, cMargin?: number): Claim {
  const { metric, noise, holdout } = baseline;
  const margin = (split: 'b' | 'c', given: number | null) =>
    holdout[`${split}_floor`] === null ? null : (given ?? 0);
  return {
    direction: metric.direction,
    scalar: metric.scalar,
    noise: noise.mode,
    // A night that only simplified claims no gain, whatever its last value was.
    gain:
      incumbent.best.commit === baseline.commit && noise.mode === 'sampled'
        ? 0
        : gain(metric.direction, beginAt(baseline).incumbent.a, incumbent.a),
    margins: { b: margin('b', holdout.b_margin), c: margin('c', cMargin ?? holdout.c_margin) },
    guards,
    flakyAtBase: baseline.flaky,
    night: {
      passedAtBase: baseline.gates.passed,
      flaky,
      noisySplits: (['b', 'c'] as const).filter((split) => holdout[`${split}_floor`]),
    },
  };
}

export const findingsIn = (claim: Claim, { base, tip }: Pick<AuditRecord, 'base' | 'tip'>): Findings =>
  findingsOf(claim, { reference: base.readings, candidate: tip.readings });
