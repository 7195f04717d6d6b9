import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { NO_USAGE } from '../../core/usage.js';
import type { AgentCall, Engine, Invocation, Transcript } from './engine.js';
import { readEvent } from './events.js';
import { crashed } from './faults.js';

export const opencode: Engine = {
  program: 'opencode',
  install: 'npm install --global opencode-ai',
  defaultModel: null,
  reportsCost: true,
  interruptSignal: 'SIGINT',
  statePaths: () =>
    ['.local/share', '.local/state', '.config'].map((base) => join(homedir(), base, 'opencode')),
  invoke: (call) => Promise.resolve(invoke(call)),
  listen,
};

function invoke({ phase, model }: AgentCall): Invocation {
  return {
    args: [
      'run',
      '--format',
      'json',
      '--pure',
      '--title',
      'autoloop',
      '--print-logs',
      '--log-level',
      'ERROR',
      ...(model ? ['-m', model] : []),
    ],
    env: phase === 'ratchet' ? { OPENCODE_PERMISSION: '{"*":"deny"}' } : {},
  };
}

const eventSchema = z.object({ type: z.literal('text'), part: z.object({ text: z.string() }) });

function listen(): Transcript {
  let text = '';
  return {
    hear(line) {
      text = readEvent(eventSchema, line)?.part.text ?? text;
    },
    usage: () => NO_USAGE,
    settled: () => false,
    outcome: (exit) => (exit.code === 0 ? { kind: 'done', text } : crashed('opencode', exit)),
  };
}
