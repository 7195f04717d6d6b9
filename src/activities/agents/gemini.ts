import { writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { NO_USAGE } from '../../core/usage.js';
import type { AgentCall, Engine, Invocation, Transcript } from './engine.js';
import { readEvent } from './events.js';
import { crashed } from './faults.js';

export const gemini: Engine = {
  program: 'gemini',
  install: 'npm install --global @google/gemini-cli',
  defaultModel: null,
  reportsCost: false,
  interruptSignal: 'SIGTERM',
  statePaths: () => [join(homedir(), '.gemini')],
  invoke,
  listen,
};

async function invoke({ phase, model, scratch }: AgentCall): Promise<Invocation> {
  const policy = join(scratch, 'no-tools.toml');
  await writeFile(policy, '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n');
  return {
    args: [
      ...['--skip-trust', '-o', 'stream-json'],
      ...(model ? ['-m', model] : []),
      ...(phase === 'ratchet' ? ['--policy', policy] : ['--approval-mode', 'yolo']),
    ],
  };
}

const eventSchema = z.object({ role: z.literal('assistant'), content: z.string() });

function listen(): Transcript {
  let text = '';
  return {
    hear(line) {
      text += readEvent(eventSchema, line)?.content ?? '';
    },
    usage: () => NO_USAGE,
    settled: () => false,
    outcome: (exit) => (exit.code === 0 ? { kind: 'done', text } : crashed('gemini', exit)),
  };
}
