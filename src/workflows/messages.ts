import { defineQuery, defineSignal, log, setHandler } from '@temporalio/workflow';
import type { Caps } from '../core/goal/goal.js';
import type { RunStatus } from '../core/run/status.js';
import { hintProblem, withCaps, withDecision, withHint } from '../core/run/steering.js';
import { steer, stop, type Run } from './state.js';

// Payloads are unknown, because anyone can type one into the Temporal CLI.
export const injectSignal = defineSignal<unknown[]>('inject');
export const stopSignal = defineSignal<unknown[]>('stop');
export const pauseSignal = defineSignal('pause');
export const resumeSignal = defineSignal<unknown[]>('resume');
export const approveSignal = defineSignal<unknown[]>('approve');
export const rejectSignal = defineSignal<unknown[]>('reject');
export const statusQuery = defineQuery<RunStatus>('status');

/** Temporal holds back the signals that came earlier, and delivers them now. No handler waits, so none needs draining. */
export function handleSignals(run: Run): void {
  setHandler(injectSignal, (payload) => {
    const text = typeof payload === 'string' ? payload : field(payload, 'text');
    if (typeof text !== 'string') return ignore('inject', 'It takes "text" or {"text": "..."}');
    const problem = hintProblem(text);
    if (problem) return ignore('inject', problem);
    steer(run, withHint(run.steering, text), text);
  });

  setHandler(stopSignal, (payload) => {
    const now = field(payload, 'now') ?? false;
    if (typeof now !== 'boolean' || typeof (payload ?? {}) !== 'object' || Array.isArray(payload)) {
      return ignore('stop', 'It takes nothing, or {"now": true}');
    }
    stop(run, now ? 'now' : 'soon', 'the user stopped it');
  });

  setHandler(defineSignal('amend'), () => steer(run, { ...run.steering, amending: true }));
  setHandler(pauseSignal, () => steer(run, { ...run.steering, paused: true }));
  setHandler(resumeSignal, (payload) =>
    steer(run, withCaps({ ...run.steering, paused: false }, capsIn(payload))),
  );

  for (const [decision, signal] of [
    ['approve', approveSignal],
    ['reject', rejectSignal],
  ] as const) {
    setHandler(signal, (payload) => {
      const names: unknown[] = [payload].flat();
      if (!names.every((name) => typeof name === 'string'))
        return ignore(decision, 'It takes "name" or ["name"]');
      if (!names.every((name) => run.steering.pending.some((gate) => gate.name === name)))
        ignore(decision, 'A gate that it names is not pending');
      steer(run, withDecision(run.steering, names, decision));
    });
  }
}

const ignore = (signal: string, problem: string) =>
  log.warn(`Ignored a malformed ${signal} signal. ${problem}.`);

const field = (payload: unknown, key: string): unknown =>
  (payload as Record<string, unknown> | null | undefined)?.[key];

function capsIn(payload: unknown): Caps {
  const isValid = {
    max_iters: (cap: number) => Number.isInteger(cap) && cap >= 0,
    max_cost_usd: (cap: number) => cap >= 0,
    max_minutes: (cap: number) => cap > 0,
    max_tokens: (cap: number) => Number.isInteger(cap) && cap > 0,
  };
  return Object.fromEntries(
    Object.entries(isValid).flatMap(([key, check]) => {
      const cap = field(payload, key);
      return typeof cap === 'number' && check(cap) ? [[key, cap]] : [];
    }),
  );
}
