import { Client, Connection } from '@temporalio/client';
import { execaSync } from 'execa';
import { once } from 'node:events';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { read, scratchFolder } from '../support/files.js';
import { relay } from '../support/grpc-proxy.js';
import { makeHome, until } from '../support/home.js';
import { hold, isHeld, makeProject, release, setScore } from '../support/project.js';

// The dev server behind a proxy on loopback that wants TLS and an API key, and keeps the operator's service closed.

const KEY = 'dummy-key';
const NAMESPACE = 'night.account';
const GRPC = { permissionDenied: 7, unauthenticated: 16 };

const { address } = inject('shared');
const folder = scratchFolder('tls');
const connection = Connection.lazy({ address });
const calls = [];
let proxy, upstream;

function forward(stream, headers) {
  const refuse = (status) =>
    stream.respond(
      { ':status': 200, 'content-type': 'application/grpc', 'grpc-status': status },
      { endStream: true },
    );
  stream.on('error', () => undefined);
  if (headers.authorization !== `Bearer ${KEY}`) return refuse(GRPC.unauthenticated);
  if (headers[':path'].includes('OperatorService')) return refuse(GRPC.permissionDenied);
  calls.push(headers[':path'].split('/').at(-1));
  relay(upstream, stream, headers);
}

beforeAll(async () => {
  const request = 'req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost';
  const extensions =
    '-addext subjectAltName=DNS:localhost,IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE';
  execaSync('openssl', `${request} ${extensions}`.split(' '), { cwd: folder });
  upstream = connect(`http://${address}`);
  proxy = createSecureServer({ key: read(folder, 'key.pem'), cert: read(folder, 'cert.pem') });
  await once(proxy.on('stream', forward).listen(0, '127.0.0.1'), 'listening');

  const { workflowService, operatorService } = connection;
  await workflowService.registerNamespace({
    namespace: NAMESPACE,
    workflowExecutionRetentionPeriod: { seconds: 86_400 },
  });
  const KEYWORD = 2;
  await until(() =>
    operatorService.addSearchAttributes({
      namespace: NAMESPACE,
      searchAttributes: { AutoloopVerdict: KEYWORD },
    }),
  );
});

afterAll(async () => {
  upstream.destroy();
  proxy.close();
  await connection.close();
});

const homeWith = (key) =>
  makeHome({
    env: {
      TEMPORAL_ADDRESS: `127.0.0.1:${proxy.address().port}`,
      TEMPORAL_NAMESPACE: NAMESPACE,
      TEMPORAL_API_KEY: key,
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(folder, 'cert.pem'),
      TEMPORAL_TLS_SERVER_NAME: 'localhost',
    },
  });

test('a run goes through TLS with an API key, heartbeats seldom, and sets the search attributes that exist', async () => {
  const home = homeWith(KEY);
  const project = makeProject({ steps: [`${hold('agent')}; ${setScore(11)}`] });
  const running = home.cli('run', ...project.flags);
  await Promise.race([
    until(() => isHeld(project, 'agent')),
    running.then(({ all }) => Promise.reject(new Error(all))),
  ]);
  calls.length = 0;
  await sleep(10_000);
  expect(calls.filter((name) => name === 'RecordActivityTaskHeartbeat').length).toBeLessThanOrEqual(2);
  expect((await home.cli('inject', project.id, 'Use the cache')).exitCode).toBe(0);
  expect(calls).toContain('UpdateWorkflowExecution');
  release(project, 'agent');

  const { exitCode, all } = await running;
  expect(exitCode, all).toBe(1);
  expect(read(home.records(project.id).dir, 'inbox.md')).toContain('Use the cache');
  const { searchAttributes } = await new Client({ connection, namespace: NAMESPACE }).workflow
    .getHandle(project.id)
    .describe();
  expect(Object.entries(searchAttributes).filter(([name]) => name.startsWith('Autoloop'))).toEqual([
    ['AutoloopVerdict', ['PARTIAL']],
  ]);
});

test('a wrong key is named as the cause', async () => {
  const { exitCode, stderr } = await homeWith('wrong').cli('run', ...makeProject().flags);
  expect(exitCode).toBe(70);
  expect(stderr).toContain('Check TEMPORAL_API_KEY');
});
