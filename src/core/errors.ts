/** Bad input: the message names the cause and the mend. The CLI exits with 64. */
export class InputError extends Error {
  override name = 'InputError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
