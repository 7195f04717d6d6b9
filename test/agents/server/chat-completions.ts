import { data, finalText, TOKENS } from './wire.js';

/** The Chat Completions API, which opencode speaks to an OpenAI-compatible provider. */
export const chatCompletions = {
  name: 'chat-completions',
  path: /^\/v1\/chat\/completions$/,
  read: (body) => ({
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    toolResults: body.messages.filter(({ role }) => role === 'tool'),
  }),
  error: (status, message) => ({ error: { message } }),
  limit: (until) => ({ status: 429, headers: { 'retry-after': `${Math.round(until - Date.now() / 1000)}` } }),
  stream(reply, request, id) {
    const call = toolCall(reply);
    const delta = call
      ? { tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: call }] }
      : { content: finalText(reply) };
    const usage = {
      prompt_tokens: TOKENS.input + TOKENS.cached,
      prompt_tokens_details: { cached_tokens: TOKENS.cached },
      completion_tokens: TOKENS.output,
      total_tokens: TOKENS.total,
    };
    return [
      data({ id, choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] }),
      data({ id, choices: [{ index: 0, delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }], usage }),
      'data: [DONE]\n\n',
    ];
  },
};

function toolCall({ shell, write }) {
  const call = (name, input) => ({ name, arguments: JSON.stringify(input) });
  if (shell) return call('bash', { command: shell, description: 'Scripted command' });
  if (write) return call('write', { filePath: write.path, content: write.content });
}
