import { ApplicationFailure, uuid4 } from '@temporalio/workflow';
import type { ReviewOptions } from '../review/review-run.js';
import type { Review } from '../core/review/review.js';
import { callStep, locateHome, reasonFor } from './steps.js';

/** The mechanical review of a run or a ledger. A parent names its `home`, which has the run directory. */
export async function morningReview(options?: ReviewOptions | null, home?: string): Promise<Review> {
  const taskQueue = typeof home === 'string' ? home : await locateHome();
  try {
    return (
      await callStep(
        'review',
        { run: '', key: uuid4(), args: options ?? {} },
        { summary: 'morning review', taskQueue },
      )
    ).value;
  } catch (error) {
    throw ApplicationFailure.nonRetryable(reasonFor(error), 'InputError');
  }
}
