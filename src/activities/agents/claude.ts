import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { REVIEWER_ANSWER_SCHEMA } from '../../core/reviewer-answer.js';
import type { AgentCall, Engine, Invocation, Transcript } from './engine.js';
import { readEvent } from './events.js';
import { crashed } from './faults.js';

export const claude: Engine = {
  program: 'claude',
  install: 'npm install --global @anthropic-ai/claude-code',
  defaultModel: 'opus',
  reportsCost: true,
  interruptSignal: 'SIGINT',
  statePaths: () => [join(homedir(), '.claude'), join(homedir(), '.claude.json')],
  invoke: (call) => Promise.resolve(invoke(call)),
  listen,
};

function invoke({ phase, model, budgetUsd }: AgentCall): Invocation {
  return {
    args: [
      ...['-p', '--output-format', 'stream-json', '--verbose', '--include-partial-messages'],
      ...[
        '--strict-mcp-config',
        '--no-session-persistence',
        '--disable-slash-commands',
        '--permission-prompts',
        'none',
      ],
      ...['--setting-sources', 'user'],
      ...(model ? ['--model', model] : []),
      ...(budgetUsd === null ? [] : ['--max-budget-usd', `${budgetUsd}`]),
      ...(phase === 'ratchet'
        ? ['--tools', '', '--safe-mode', '--json-schema', JSON.stringify(REVIEWER_ANSWER_SCHEMA)]
        : [
            '--permission-mode',
            'acceptEdits',
            '--tools',
            'Bash,Read,Edit,Write,Glob,Grep',
            '--allowedTools',
            'Bash',
            '--add-dir',
            '.',
          ]),
    ],
    env: {
      CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
      CLAUDE_CODE_MAX_RETRIES: '2',
      CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1',
    },
  };
}

const eventSchema = z.object({ type: z.literal('result'), result: z.string(), total_cost_usd: z.number() });

function listen(): Transcript {
  let result: z.infer<typeof eventSchema> | undefined;
  return {
    hear(line) {
      result = readEvent(eventSchema, line) ?? result;
    },
    usage: () => ({ cost_usd: result?.total_cost_usd ?? null, tokens: null }),
    settled: () => result !== undefined,
    outcome: (exit) => (result ? { kind: 'done', text: result.result } : crashed('claude', exit)),
  };
}
