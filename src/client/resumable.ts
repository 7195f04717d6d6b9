import { existingRun, readSteering } from '../records/run-directory.js';
import { capEnding, capsOf } from '../core/run/ending.js';
import { capsSchema, type Caps } from '../core/goal/goal.js';
import { readLoosely } from '../core/goal/loose-input.js';
import { hasEnded } from '../core/run/status.js';
import { readState } from '../records/state-file.js';

export const checkCaps = (caps: Caps): Caps => readLoosely(capsSchema, caps, 'The caps').value;

/** An ended run goes on after a stop or an error, with a raised cap, or to be amended. */
export function whyNotResumable(id: string, raised: Caps): string | null {
  const dir = existingRun(id);
  if (readSteering(dir)?.amending) return null;
  const state = readState(dir);
  if (!state || !hasEnded(state) || state.status !== 'completed') return null;
  const { signal, reason } = state.termination;
  const used = { cost_usd: state.cost_usd_so_far, tokens: state.tokens_so_far };
  const cap = capEnding(capsOf(state.caps, raised), state.iter - (state.retries ?? 0), used, state.active_ms);
  const isRaised = Object.values<number | undefined>(raised).some((value) => value !== undefined);
  if (signal === 'threshold') return `The run ${id} is complete: ${reason ?? ''}.`;
  if (!cap && isRaised) return null;
  return `The run ${id} has ended: ${cap?.reason ?? reason ?? ''}. To go on, raise a cap: --max-iters, --max-cost-usd, --max-minutes or --max-tokens.`;
}
