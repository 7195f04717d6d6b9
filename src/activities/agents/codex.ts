import { writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { REVIEWER_ANSWER_SCHEMA } from '../../core/reviewer-answer.js';
import { NO_USAGE } from '../../core/usage.js';
import type { AgentCall, Engine, Invocation, Transcript } from './engine.js';
import { readEvent } from './events.js';
import { crashed } from './faults.js';

export const codex: Engine = {
  program: 'codex',
  install: 'npm install --global @openai/codex',
  defaultModel: null,
  reportsCost: false,
  interruptSignal: 'SIGINT',
  statePaths: () => [process.env.CODEX_HOME ?? join(homedir(), '.codex')],
  invoke,
  listen,
};

async function invoke({ phase, model, scratch, confined }: AgentCall): Promise<Invocation> {
  const schema = join(scratch, 'answer.schema.json');
  await writeFile(schema, JSON.stringify(REVIEWER_ANSWER_SCHEMA));
  return {
    args: [
      ...[
        'exec',
        '--json',
        '--ephemeral',
        '--skip-git-repo-check',
        '-c',
        'approval_policy="never"',
        '-c',
        'features.unbounded_connection_retries=false',
      ],
      ...(model ? ['-m', model] : []),
      ...(phase === 'ratchet'
        ? [
            '-s',
            'read-only',
            '--ignore-rules',
            '--output-schema',
            schema,
            '-c',
            'project_doc_max_bytes=0',
            '--disable',
            'shell_tool',
            '--disable',
            'unified_exec',
          ]
        : [
            '-s',
            confined ? 'danger-full-access' : 'workspace-write',
            '-c',
            'sandbox_workspace_write.network_access=true',
          ]),
      '-',
    ],
    env: { TZ: 'UTC' },
  };
}

const eventSchema = z.object({ item: z.object({ type: z.literal('agent_message'), text: z.string() }) });

function listen(): Transcript {
  let text: string | undefined;
  return {
    hear(line) {
      text = readEvent(eventSchema, line)?.item.text ?? text;
    },
    usage: () => NO_USAGE,
    settled: () => false,
    outcome: (exit) => (text === undefined ? crashed('codex', exit) : { kind: 'done', text }),
  };
}
