import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { inRepository } from '../core/scope/scope.js';
import { listOf } from '../core/text.js';
import type { Checkout } from '../checkout/checkout.js';
import { withHiddenPaths } from '../checkout/hidden.js';
import { watchFrozen } from '../checkout/rewrites.js';
import type { CheckoutPool } from '../checkout/pool.js';
import { copyPath, removePath } from '../system/copy.js';
import { checkDisk } from '../system/home.js';
import { memoized } from '../records/memo.js';
import { iterationDirectory } from '../records/run-directory.js';
import {
  checkoutOf,
  memoPlace,
  readSplit,
  runEvaluation,
  type Evaluation,
  type EvaluationRequest,
} from './evaluate.js';
import { inEvaluationSlot } from './slots.js';

// The steps that go on in the folder which an evaluation has left.

export interface HiddenReading extends Pick<Evaluation, 'value' | 'style' | 'rewrote'> {
  /** With the command's output, and only for the baseline: this is never shown to an agent. */
  failure: string | null;
}

/** Split B or C, in the folder of the commit's evaluation, with the hidden paths in place. */
export function measureHidden(
  pool: CheckoutPool,
  request: EvaluationRequest & { split: 'b' | 'c' },
  signal: AbortSignal,
): Promise<HiddenReading> {
  const { validation_cmd, test_cmd } = pool.spec.goal.holdout;
  const command = (request.split === 'b' ? validation_cmd : test_cmd) ?? '';
  return memoized(memoPlace(pool, request, request.split), () =>
    afterEvaluation(pool, request, signal, async (checkout, earlier) => {
      const rewritten = await watchFrozen(checkout, request.rewrites);
      const { reading, output } = await withHiddenPaths(checkout, () =>
        readSplit(checkout, request, request.split, command, signal),
      );
      checkDisk();
      const rewrote = [...earlier, ...(await rewritten())];
      if ('value' in reading) return { value: reading.value, style: reading.style, rewrote, failure: null };
      return {
        value: null,
        style: null,
        rewrote,
        failure: request.iteration === 0 ? `${reading.failure}\n${output}`.trim() : null,
      };
    }),
  );
}

/** Saves what `checkout.keep` names. The result is a warning if the evaluation did not produce it all. */
export function keepProducts(
  pool: CheckoutPool,
  request: EvaluationRequest,
  signal: AbortSignal,
): Promise<string> {
  const { goal, scope, records } = pool.spec;
  const folder = join(iterationDirectory(records, request.iteration), 'kept');
  return memoized(memoPlace(pool, request, 'keep'), () =>
    afterEvaluation(pool, request, signal, async (checkout) => {
      const isThere = (path: string) =>
        checkout.holds(inRepository(path, scope.prefix)) && existsSync(join(checkout.workspace, path));
      for (const stale of [folder, `${folder}.draft`]) await removePath(stale);
      mkdirSync(`${folder}.draft`, { recursive: true });
      const found = goal.checkout.keep.filter(isThere);
      for (const path of found)
        await copyPath(
          join(checkout.workspace, path),
          join(`${folder}.draft`, inRepository(join('/', path), '')),
        );
      renameSync(`${folder}.draft`, folder);
      const missing = goal.checkout.keep.filter((path) => !found.includes(path));
      return missing.length > 0
        ? `checkout.keep names ${listOf(missing)}, which the evaluation did not produce.`
        : '';
    }),
  );
}

/** A gate may have trained what comes next. If the folder has been used since, it is evaluated again. */
function afterEvaluation<T>(
  pool: CheckoutPool,
  request: EvaluationRequest,
  signal: AbortSignal,
  work: (checkout: Checkout, rewrote: string[]) => Promise<T>,
) {
  return inEvaluationSlot(signal, async () => {
    const checkout = checkoutOf(pool, request);
    const again = checkout.evaluated === request.commit ? null : await runEvaluation(pool, request, signal);
    return work(checkout, again?.rewrote ?? []);
  });
}
