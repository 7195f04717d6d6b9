import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { REVIEWER_ANSWER_SCHEMA } from '../../core/agent/reviewer-answer.js';
import { totalUsage } from '../../core/run/usage.js';
import type { AgentCall, Engine, Invocation, Outcome, Transcript } from './engine.js';
import { readEvent } from './events.js';
import { ADD_CREDIT, CHOOSE_MODEL, crashed, failed, fatal, httpFault, limited, transient } from './faults.js';
import { notACommand, noteFolders } from './program-input.js';

export const claude: Engine = {
  program: 'claude',
  install: 'npm install --global @anthropic-ai/claude-code',
  defaultModel: 'opus',
  reportsCost: true,
  interruptSignal: 'SIGINT',
  statePaths: () => [
    process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), '.claude'),
    join(homedir(), '.claude.json'),
  ],
  invoke: (call) => Promise.resolve(invoke(call)),
  listen,
};

const LOGIN = 'Log in with `claude auth login`, or set ANTHROPIC_API_KEY.';

function invoke({ phase, prompt, cwd, model, budgetUsd }: AgentCall): Invocation {
  const reviewer = ['--tools', '', '--safe-mode', '--json-schema', JSON.stringify(REVIEWER_ANSWER_SCHEMA)];
  const proposer = [
    // Unlike skipping permissions altogether, this also works as root.
    ...['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
    ...['--tools', 'Bash,Read,Edit,Write,Glob,Grep'],
    // An added folder gives its CLAUDE.md, and not its hooks.
    ...['--add-dir', ...noteFolders(cwd)],
  ];
  return {
    args: [
      ...['-p', '--output-format', 'stream-json', '--verbose', '--no-session-persistence'],
      ...['--permission-prompts', 'none', '--strict-mcp-config', '--disable-slash-commands'],
      // The repository's settings hold hooks. The user's may hold the login.
      ...['--setting-sources', 'user'],
      ...(model ? ['--model', model] : []),
      // claude refuses a cap of 0.
      ...(budgetUsd === null ? [] : ['--max-budget-usd', `${Math.max(budgetUsd, 0.0001)}`]),
      ...(phase === 'ratchet' ? reviewer : proposer),
    ],
    env: {
      // Otherwise `@path` in a diff or in a command's output attaches that file.
      CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
      CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1',
      // Each call starts afresh, and its first result is its last.
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      // About 8 s: enough that one dropped request doesn't lose a long proposal.
      CLAUDE_CODE_MAX_RETRIES: process.env.CLAUDE_CODE_MAX_RETRIES ?? '4',
    },
    stdin: notACommand(prompt),
  };
}

const count = z.number().catch(0);

const requestTokens = z
  .object({
    input_tokens: count,
    output_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
  })
  .transform(sum);

const modelTokens = z
  .object({
    inputTokens: count,
    outputTokens: count,
    cacheReadInputTokens: count,
    cacheCreationInputTokens: count,
  })
  .transform(sum);

const resultSchema = z.object({
  type: z.literal('result'),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).catch([]),
  structured_output: z.unknown().optional(),
  api_error: z.string().nullish(),
  api_error_status: z.number().nullish(),
  total_cost_usd: z.number().nullish(),
  // The result's `usage` leaves out the request that crossed the budget.
  modelUsage: z.record(z.string(), modelTokens).nullish(),
});

const eventSchema = z.discriminatedUnion('type', [
  resultSchema,
  z.object({
    type: z.literal('assistant'),
    error: z.string().nullish(),
    message: z.object({ id: z.string(), usage: requestTokens }),
  }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().nullish() }),
  }),
]);

type Result = z.infer<typeof resultSchema>;

function listen(): Transcript {
  // A reply with several blocks is printed once for each, with the same id and usage.
  const replies = new Map<string, number>();
  let result: Result | undefined;
  let errorKind: string | null = null;
  let resetsAt: number | null = null;
  return {
    hear(line) {
      const event = readEvent(eventSchema, line);
      if (event?.type === 'result') result = event;
      if (event?.type === 'assistant') {
        replies.set(event.message.id, event.message.usage);
        errorKind = event.error ?? null;
      }
      if (event?.type === 'rate_limit_event') {
        const limit = event.rate_limit_info;
        resetsAt = limit.status === 'rejected' && limit.resetsAt ? limit.resetsAt * 1000 : null;
      }
    },
    usage() {
      const counts = result?.modelUsage ? [sum(result.modelUsage)] : [...replies.values()];
      return totalUsage([
        { cost_usd: result?.total_cost_usd ?? null },
        ...counts.map((tokens) => ({ tokens })),
      ]);
    },
    settled: () => result !== undefined,
    outcome: (exit) => (result ? judge(result, errorKind, resetsAt) : crashed('claude', exit)),
  };
}

function judge(result: Result, errorKind: string | null, resetsAt: number | null): Outcome {
  const { structured_output: answer, api_error_status: status } = result;
  // An answer that was paid for stands, even if its request crossed the budget.
  if (answer) return { kind: 'done', text: JSON.stringify(answer) };
  if (!result.is_error) return { kind: 'done', text: result.result ?? '' };
  const message = `claude: ${result.result ?? result.errors.join(' ')}`;
  if (result.api_error === 'usage_limit_reached' || (status === 429 && resetsAt))
    return limited(message, resetsAt);
  if (errorKind === 'authentication_failed') return fatal(message, LOGIN);
  if (errorKind === 'billing_error') return fatal(message, ADD_CREDIT);
  if (errorKind === 'model_not_found') return fatal(message, CHOOSE_MODEL);
  if (errorKind === 'server_error') return transient(message);
  return status ? httpFault(status, message, LOGIN) : failed(message);
}

function sum(counts: Record<string, number>): number {
  return Object.values(counts).reduce((total, tokens) => total + tokens, 0);
}
