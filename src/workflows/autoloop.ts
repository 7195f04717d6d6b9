import { CancellationScope, continueAsNew } from '@temporalio/workflow';
import type { Continuation } from '../activities/open.js';
import type { Ending } from '../core/run/ending.js';
import type { RunStatus } from '../core/run/status.js';
import { lockApprovedGates } from './aspirational.js';
import { bootstrap, measureBaseline } from './bootstrap.js';
import { compress } from './compress.js';
import type { Flight } from './scheduler.js';
import { measure } from './measure.js';
import { openRun } from './open.js';
import { propose } from './propose.js';
import { ratchet } from './ratchet.js';
import { record } from './record.js';
import type { Run } from './run.js';
import { conclude, review, terminate } from './terminate.js';

/** One run, from its baseline to its verdict. `input` is checked by the step that opens the run. */
export async function autoloop(input: unknown, continuation?: Continuation): Promise<RunStatus> {
  const cancellation = CancellationScope.current();
  // Cancelling the workflow is a `stop` with `now`: the night is still concluded and reviewed.
  return CancellationScope.nonCancellable(async () => {
    const run = await openRun(input, continuation, cancellation);
    const ending = await conclude(run, await run.toItsEnd(() => loop(run)));
    if (!ending) return continueAsNew<typeof autoloop>(input, run.continuation());
    return terminate(run, ending, await review(run)); // REVIEW, TERMINATED
  });
}

/** Null when the run must go on in a new history. */
async function loop(run: Run): Promise<Ending | null> {
  await measureBaseline(run); // BOOTSTRAP
  await bootstrap(run);
  // A run that is opened again may owe this to its last iteration.
  await compress(run, { iteration: run.past.last.iteration, lane: 0 });
  for (;;) {
    await lockApprovedGates(run);
    const ending = run.ending();
    if (ending || run.needsNewHistory()) return ending;
    if (run.steering.paused) await run.idle();
    else await run.flights.fly((flight) => iterate(run, flight));
  }
}

/** One iteration. With `parallel`, several are in flight, and they take their turns at the ratchet in order. */
async function iterate(run: Run, flight: Flight): Promise<void> {
  const proposal = await propose(run, flight); // PROPOSE
  let trial = await measure(run, flight, proposal); // EXECUTE, MEASURE
  await run.flights.turnOf(flight);
  if (trial.parent !== run.past.incumbent.commit) trial = await measure(run, flight, trial);
  await record(run, flight, await ratchet(run, flight, trial)); // RATCHET
  await compress(run, flight); // COMPRESS
}
