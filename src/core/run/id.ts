import { InputError } from '../errors.js';
import { oneLine } from '../text.js';

const MAX_LENGTH = 100;

export const branchOf = (id: string): string => `autoloop/${id}`;

/** An id names a folder and a branch, so it must be safe as both. */
export const isRunId = (id: string): boolean =>
  id.length <= MAX_LENGTH && /^[A-Za-z0-9][\w.-]*$/.test(id) && !/\.\.|\.lock$|\.$/.test(id);

export function checkRunId(id: string): string {
  if (isRunId(id)) return id;
  throw new InputError(
    `The id "${oneLine(id, 120)}" is not safe as a folder and branch name. Use up to ${MAX_LENGTH} letters, ` +
      'digits, "-", "_" and single dots, starting with a letter or digit.',
  );
}

/** A Schedule appends a time, with colons, to the workflow id. The end is kept, as it is what differs. */
export function safeRunId(text: string): string {
  if (isRunId(text)) return text;
  const slug = text.normalize('NFKD').replace(/\p{M}/gu, '').replace(/\W+/g, '-');
  return slug.slice(-MAX_LENGTH).replace(/^[-_]+|-+$/g, '') || 'run';
}

export function newRunId(folder: string, now: Date, suffix: string): string {
  const stamp = now.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${safeRunId(folder).slice(0, 30)}-${stamp}-${suffix}`;
}
