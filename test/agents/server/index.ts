import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { anthropic } from './anthropic.js';
import { chatCompletions } from './chat-completions.js';
import { google } from './google.js';
import { responses } from './responses.js';

const protocols = [anthropic, responses, google, chatCompletions];

/** Every reply claims to have used this much. */
export { TOKENS } from './wire.js';

/**
 * A stand-in for four model services, on loopback. `script` gets each request as
 * `{ protocol, text, tools, toolResults }` and returns one of:
 *
 * - `{ say }`, a final message; `{ answer }`, a reviewer's JSON in the form that the program asked for
 * - `{ shell }`, a call of the program's shell tool; `{ write: { path, content } }`, of its editing tool
 * - `{ status, message?, headers?, body? }`, an HTTP error; `{ limitUntil }`, a usage limit (epoch seconds)
 * - `{ hang: true }`, no reply
 *
 * Any reply may have `headers`.
 */
export async function startModelServer(script) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const protocol = protocols.find(({ path }) => path.test(incoming.url));
    if (!protocol || incoming.method !== 'POST') return void response.writeHead(404).end();
    const body = await json(incoming);
    const request = { protocol: protocol.name, text: JSON.stringify(body), body, ...protocol.read(body) };
    requests.push(request);
    const reply = await script(request);
    if (reply.hang) return;
    if (reply.status || reply.limitUntil) {
      const refusal = { ...reply, ...(reply.limitUntil && protocol.limit(reply.limitUntil)) };
      response.writeHead(refusal.status, { 'content-type': 'application/json', ...refusal.headers });
      return void response.end(
        JSON.stringify(refusal.body ?? protocol.error(refusal.status, refusal.message ?? 'Scripted refusal')),
      );
    }
    response.writeHead(200, { 'content-type': 'text/event-stream', ...reply.headers });
    response.end(protocol.stream(reply, request, `${requests.length}`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
