import { data, finalText, TOKENS } from './wire.js';

const STATUSES = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
};

/** The Gemini API. */
export const google = {
  name: 'google',
  path: /:streamGenerateContent/,
  read: (body) => ({
    tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
    toolResults: body.contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse),
  }),
  error: (code, message) => ({ error: { code, message, status: STATUSES[code] ?? 'INTERNAL' } }),
  limit(until) {
    const retryDelay = `${Math.round(until - Date.now() / 1000)}s`;
    const details = [
      { '@type': 'type.googleapis.com/google.rpc.QuotaFailure', violations: [{ quotaId: 'RequestsPerDay' }] },
      { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay },
    ];
    return { status: 429, body: { error: { ...google.error(429, 'Quota used up').error, details } } };
  },
  stream: (reply) => [
    data({
      candidates: [{ content: { role: 'model', parts: [part(reply)] }, finishReason: 'STOP' }],
      usageMetadata: {
        promptTokenCount: TOKENS.input + TOKENS.cached,
        cachedContentTokenCount: TOKENS.cached,
        candidatesTokenCount: TOKENS.output,
        totalTokenCount: TOKENS.total,
      },
    }),
  ],
};

function part(reply) {
  const { shell, write } = reply;
  if (shell) return { functionCall: { name: 'run_shell_command', args: { command: shell } } };
  if (write)
    return { functionCall: { name: 'write_file', args: { file_path: write.path, content: write.content } } };
  return { text: finalText(reply) };
}
