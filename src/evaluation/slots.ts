import pLimit from 'p-limit';

// Timings disturb each other, so the default is one evaluation at a time, across all of a worker's runs.
const slots = pLimit(1);

export function setEvaluationSlots(count: number): void {
  slots.concurrency = count;
}

/** A call that is aborted while it waits gives up at once, not when its turn comes. */
export function inEvaluationSlot<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(signal.reason as Error);
    signal.addEventListener('abort', giveUp);
    slots(() => {
      signal.removeEventListener('abort', giveUp);
      signal.throwIfAborted();
      return work();
    }).then(resolve, reject);
  });
}
