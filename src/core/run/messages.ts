import { InputError } from '../errors.js';
import { gatherCaps } from '../goal/caps.js';
import type { Caps } from '../goal/goal.js';
import { isObject } from '../goal/loose-input.js';
import { listOf, oneLine } from '../text.js';
import { hintProblem } from './steering.js';

/** What a run can be told, as a signal or as an update. Temporal shows these words beside each name. */
export const MESSAGES = {
  inject: { effect: 'Gives the agents a hint', takes: '"text" or {"text": "..."}' },
  stop: { effect: 'Ends the run, and has it reviewed', takes: 'nothing, or {"now": true}' },
  pause: { effect: 'Pauses between iterations', takes: 'nothing' },
  resume: { effect: 'Ends a pause', takes: 'nothing, or new caps such as {"max_cost_usd": 50}' },
  approve: { effect: 'Locks a gate that the agent proposed', takes: '"name" or ["name"]' },
  reject: { effect: 'Turns down a gate that the agent proposed', takes: '"name" or ["name"]' },
  amend: { effect: 'Reads the plan and the goal again, between iterations', takes: 'nothing' },
} as const;

export type Message =
  | { name: 'inject'; text: string }
  | { name: 'stop'; now: boolean }
  | { name: 'pause' | 'amend' }
  | { name: 'resume'; caps: Caps }
  | { name: 'approve' | 'reject'; gates: string[] };

/** With both, the message is the part that can be followed. An update is refused for any problem. */
export interface Reading {
  message: Message | null;
  problem: string | null;
}

/**
 * Reads a message as someone may have typed it into Temporal's CLI or Web UI. `pending` has the gates that wait for
 * approval, where they are known.
 */
export function readMessage(name: string, payload: unknown, pending?: string[]): Reading {
  switch (name) {
    case 'inject':
      return readHint(payload);
    case 'stop':
      return readStop(payload);
    case 'pause':
    case 'amend':
      return { message: { name }, problem: null };
    case 'resume':
      return readResume(payload);
    case 'approve':
    case 'reject':
      return readDecision(name, payload, pending);
    default:
      return refuse(`There is no such message. A run takes ${Object.keys(MESSAGES).join(', ')}.`);
  }
}

function readHint(payload: unknown): Reading {
  const fields = fieldsOf(payload);
  const text = typeof payload === 'string' ? payload : (fields.text ?? fields.hint ?? fields.message);
  if (typeof text !== 'string') return unreadable('inject', payload);
  const problem = hintProblem(text);
  return problem ? refuse(`${problem}.`) : { message: { name: 'inject', text }, problem: null };
}

const MEANS_NOW: Record<string, boolean> = { now: true, true: true, soon: false, false: false, '': false };

function readStop(payload: unknown): Reading {
  const { now: field, ...rest } = fieldsOf(payload);
  const typed = (isObject(payload) ? field : payload) ?? '';
  const word =
    typeof typed === 'string' || typeof typed === 'boolean' ? `${typed}`.trim().toLowerCase() : '?';
  if (!Object.hasOwn(MEANS_NOW, word)) return unreadable('stop', payload);
  return { message: { name: 'stop', now: MEANS_NOW[word] === true }, problem: leftOver('stop', rest) };
}

/** A cap that can't be read leaves the run paused, as it would otherwise spend past the cap that was meant. */
function readResume(payload: unknown): Reading {
  const isBare = !isObject(payload) && payload !== undefined && payload !== null;
  if (isBare && /\d/.test(JSON.stringify(payload))) return unreadable('resume', payload);
  try {
    const { caps, rest } = gatherCaps(isObject(payload) ? payload : {}, 'Its input');
    const problem = leftOver('resume', rest);
    const hasNumber = /\d/.test(JSON.stringify(Object.values(rest)));
    return { message: hasNumber ? null : { name: 'resume', caps }, problem };
  } catch (error) {
    if (error instanceof InputError) return refuse(error.message);
    throw error;
  }
}

function readDecision(name: 'approve' | 'reject', payload: unknown, pending?: string[]): Reading {
  const fields = fieldsOf(payload);
  const gates = [
    isObject(payload) ? (fields.name ?? fields.names ?? fields.gate ?? fields.gates) : payload,
  ].flat();
  if (!gates.every((gate) => typeof gate === 'string')) return unreadable(name, payload);
  const unknown = pending && gates.find((gate) => !pending.includes(gate));
  const problem =
    pending && unknown !== undefined
      ? `No gate "${oneLine(unknown)}" waits for approval. Those that do: ${listOf(pending, 20) || 'none'}.`
      : null;
  return { message: { name, gates }, problem };
}

const refuse = (problem: string): Reading => ({ message: null, problem });

const unreadable = (name: keyof typeof MESSAGES, payload: unknown) =>
  refuse(
    `${usageOf(name)} It got ${payload === undefined ? 'nothing' : oneLine(JSON.stringify(payload), 80)}.`,
  );

function leftOver(name: keyof typeof MESSAGES, rest: object): string | null {
  const keys = Object.keys(rest).map((key) => `"${oneLine(key, 40)}"`);
  return keys.length > 0 ? `${usageOf(name)} It has no use for ${listOf(keys)}.` : null;
}

const usageOf = (name: keyof typeof MESSAGES) => `It takes ${MESSAGES[name].takes}.`;

const fieldsOf = (payload: unknown): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(isObject(payload) ? payload : {}).map(([key, value]) => [key.trim().toLowerCase(), value]),
  );
