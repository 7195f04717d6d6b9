import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { streamSSE } from 'hono/streaming';
import { runDirectory, runExists } from '../records/run-directory.js';
import { list } from '../client/status.js';
import { page } from '../report/page.js';
import { readRun } from '../report/read-run.js';
import { report } from '../report/report.js';
import { streamEvents } from './events.js';
import { runList } from './run-list.js';

// Any port will do, since a tunnel may change it.
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/** Three routes, none of which serves a file. */
export const app = new Hono()
  .use(secureHeaders({ xFrameOptions: 'DENY', strictTransportSecurity: false }))
  .use(async (c, next) => {
    // A web site can point its own name at loopback, and would then be allowed to read the answers.
    if (!LOOPBACK.test(c.req.header('Host') ?? ''))
      return c.text('autoloop answers only as localhost or 127.0.0.1.', 403);
    if (!['GET', 'HEAD'].includes(c.req.method))
      return c.text('autoloop serve is read-only.', 405, { Allow: 'GET, HEAD' });
    c.header('Cache-Control', 'no-store');
    return next();
  })
  .use('/autoloop/:id/*', async (c, next) => (runExists(c.req.param('id')) ? next() : c.notFound()))
  .get('/', (c) => c.html(page(runList(list()), { live: true })))
  .get('/autoloop/:id', async (c) => {
    const id = c.req.param('id');
    const content = report(await readRun(runDirectory(id)), { events: `/autoloop/${id}/events` });
    return c.html(page(content, { live: true }));
  })
  .get('/autoloop/:id/events', (c) =>
    streamSSE(c, (stream) => streamEvents(stream, c.req.param('id'), c.req.header('Last-Event-ID'))),
  )
  .notFound((c) => c.text('There is no such run or page. The runs are listed at /.', 404))
  .onError((error, c) => c.text(error.message, 500));
