import { event, finalText, TOKENS } from './wire.js';

const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

/** The Messages API, which claude speaks. */
export const anthropic = {
  name: 'anthropic',
  path: /^\/v1\/messages(\?|$)/,
  read: (body) => ({
    tools: (body.tools ?? []).map(({ name }) => name),
    toolResults: body.messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result'),
  }),
  error: (status, message) => ({
    type: 'error',
    error: { type: ERROR_TYPES[status] ?? 'api_error', message },
  }),
  limit: (until) => ({
    status: 429,
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': `${until}`,
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    },
  }),
  stream(reply, request, id) {
    const call = toolCall(reply);
    const usage = { input_tokens: TOKENS.input, cache_read_input_tokens: TOKENS.cached, output_tokens: 1 };
    const [block, delta] = call
      ? [
          { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: finalText(reply) },
        ];
    const { model } = request.body;
    return [
      event('message_start', {
        message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
      }),
      event('content_block_start', { index: 0, content_block: block }),
      event('content_block_delta', { index: 0, delta }),
      event('content_block_stop', { index: 0 }),
      event('message_delta', {
        delta: { stop_reason: call ? 'tool_use' : 'end_turn' },
        usage: { output_tokens: TOKENS.output },
      }),
      event('message_stop'),
    ];
  },
};

function toolCall({ shell, write, answer }) {
  if (shell) return { name: 'Bash', input: { command: shell } };
  if (write) return { name: 'Write', input: { file_path: write.path, content: write.content } };
  if (answer) return { name: 'StructuredOutput', input: answer };
}
