import { diskProblem } from '../host/home.js';

/** A failure that trying again won't mend. It ends the run with its message. */
export class FinalError extends Error {}

export function checkDisk(): void {
  const full = diskProblem();
  if (full) throw new FinalError(full);
}
