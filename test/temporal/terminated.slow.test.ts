import { Client, Connection } from '@temporalio/client';
import { once } from 'node:events';
import { connect, createServer } from 'node:http2';
import { afterAll, expect, inject, test } from 'vitest';
import { relay } from '../support/grpc-proxy.js';
import { makeHome } from '../support/home.js';
import { hold, isHeld, makeProject } from '../support/project.js';

// `run` asks Temporal two questions about its workflow at a time. A proxy on loopback terminates it just before either.

const { address } = inject('shared');
const connection = Connection.lazy({ address });
const client = new Client({ connection });
afterAll(() => connection.close());

test.concurrent.for([1, 2])(
  'a termination just before question %d ends `run` with an error, and reaches the run directory',
  async (question, { onTestFinished }) => {
    const project = makeProject({ steps: [hold('agent')] });
    const upstream = connect(`http://${address}`);
    let asked = 0;
    const proxy = createServer().on('stream', async (stream, headers) => {
      stream.on('error', () => undefined);
      const counts = headers[':path'].endsWith('/DescribeWorkflowExecution') && isHeld(project, 'agent');
      if (counts && ++asked === question) await client.workflow.getHandle(project.id).terminate();
      relay(upstream, stream, headers);
    });
    onTestFinished(() => {
      upstream.destroy();
      proxy.close();
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');

    const { cli, records } = makeHome({ env: { TEMPORAL_ADDRESS: `127.0.0.1:${proxy.address().port}` } });
    const { exitCode, stderr } = await cli('run', ...project.flags);
    expect(records(project.id).state).toMatchObject({ status: 'stopped', terminated: true });
    expect(exitCode).toBe(70);
    expect(stderr).toContain(`was terminated. To go on from its directory: autoloop resume ${project.id}`);
  },
);
