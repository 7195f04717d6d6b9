import { stripVTControlCharacters } from 'node:util';
import type { Outcome, ProgramExit } from './engine.js';

const MAX_REASON_CHARS = 600;

/** What the HTTP status of a model service's refusal means for the loop. */
export function httpFault(status: number, message: string, login: string): Outcome {
  if (status === 401 || status === 403) return fatal(message, login);
  if (status === 402) return fatal(message, ADD_CREDIT);
  if (status === 404) return fatal(message, CHOOSE_MODEL);
  if (status === 408 || status === 429 || status >= 500) return { kind: 'transient', reason: brief(message) };
  return { kind: 'failed', reason: brief(message) };
}

export const ADD_CREDIT = 'Add credit to the account, or choose another engine.';
export const CHOOSE_MODEL = 'Name a model that the account can use, with --model or --reviewer-model.';

export function fatal(message: string, mend: string): Outcome {
  return { kind: 'fatal', reason: `${brief(message).replace(/\.$/, '')}. ${mend}` };
}

/** For a program that is gone and whose events don't say why. */
export function crashed(program: string, { code, stderr }: ProgramExit): Outcome {
  const how = code === null ? 'was killed' : `exited with code ${code}`;
  const said = stripVTControlCharacters(stderr).trim().slice(-MAX_REASON_CHARS);
  return { kind: 'failed', reason: `${program} ${how} without an answer${said && `: ${said}`}` };
}

/** A proxy's error page can be the message, and a reason travels in workflow payloads. */
export function brief(message: string): string {
  return stripVTControlCharacters(message).replace(/\s+/g, ' ').trim().slice(0, MAX_REASON_CHARS);
}
