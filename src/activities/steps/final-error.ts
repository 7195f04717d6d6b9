/** A failure that trying again won't mend. It ends the run with its message. */
export class FinalError extends Error {}
