/**
 * The viewer's server. The page itself holds no data; all else needs the token. That travels in the address's
 * fragment and then in a header, never in a cookie, which browsers also send to every other port of a host.
 */

import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { followCluster } from '../cluster/follow.ts';
import { sha256 } from '../core/hash.ts';
import { errorMessage, OperatorError } from '../core/problem.ts';
import { withPasteable } from '../reports/pasteable.ts';
import type { RunRow } from '../reports/viewer/shapes.ts';
import { openViewer } from '../reports/viewer/viewer.ts';
import { routeActs } from './acts.ts';
import { renderPage } from './page.ts';
import type { Site } from './site.ts';

const MAX_BODY_BYTES = 1 << 20;

/** Port 0 takes a free one. */
export async function serveViewer(site: Site, port: number): Promise<{ url: string; close(): void }> {
  // A mistyped folder would otherwise look like a project with no runs.
  if (!fs.statSync(site.root, { throwIfNoEntry: false })?.isDirectory())
    throw new OperatorError('ui.no_root', `There is no folder ${site.root}. Check --root.`);
  const token = randomBytes(24).toString('base64url');
  const page = renderPage();
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error) => {
    throw new OperatorError('ui.no_port', `Cannot listen on port ${port}: ${errorMessage(error)}.`, {
      next: 'harnessie ui',
    });
  });
  const bound = (server.address() as AddressInfo).port;
  const app = new Hono();
  guard(app, {
    token,
    policy: page.policy,
    hosts: ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${bound}`).host),
  });
  app.get('/', (c) => c.html(page.html));
  route(app, site);
  // Providers and plugins in this process must keep Node's own Request and Response.
  server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  return { url: `http://127.0.0.1:${bound}/#token=${token}`, close: () => server.close().closeAllConnections() };
}

function refuse(c: Context, status: 400 | 401 | 403 | 404 | 409 | 413 | 500, message: string, next?: string): Response {
  return c.json({ error: { message, next } }, status);
}

function statusOf({ code }: OperatorError): 400 | 404 | 409 {
  if (code === 'ui.bad_request') return 400;
  return code.endsWith('.unknown') ? 404 : 409;
}

function guard(app: Hono, { token, policy, hosts }: { token: string; policy: string; hosts: string[] }): void {
  app.use(async (c, next) => {
    c.header('Content-Security-Policy', `${policy}; frame-ancestors 'none'`);
    c.header('Referrer-Policy', 'no-referrer');
    c.header('X-Content-Type-Options', 'nosniff');
    c.header('Cross-Origin-Opener-Policy', 'same-origin');
    c.header('Cross-Origin-Resource-Policy', 'same-origin');
    c.header('Cache-Control', 'no-store');
    const [host = '', origin] = [c.req.header('host'), c.req.header('origin')];
    if (!hosts.includes(host)) return refuse(c, 403, `This server answers only as ${hosts.join(' or ')}.`);
    if ((origin !== undefined || c.req.method === 'POST') && origin !== `http://${host}`)
      return refuse(c, 403, 'This server answers only its own page.');
    const digest = (text = ''): Buffer => Buffer.from(sha256(text));
    if (c.req.path !== '/' && !timingSafeEqual(digest(c.req.header('authorization')), digest(`Bearer ${token}`)))
      return refuse(
        c,
        401,
        'Each launch has its own token. Open the whole address that the command printed.',
        'harnessie ui',
      );
    return next();
  });
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (c) => refuse(c, 413, 'A request can hold at most 1 MiB.') }));
  app.notFound((c) => refuse(c, 404, 'There is nothing at this address.'));
}

function withPasteableHalt(run: RunRow, { pasteable }: Site): RunRow {
  const waiting = run.waiting.map((each) => {
    const { item } = each;
    if (item.kind !== 'halt') return each;
    return { ...each, item: { ...item, remedy: pasteable(item.remedy), next: pasteable(item.next) } };
  });
  return { ...run, waiting };
}

function route(app: Hono, site: Site): void {
  const viewer = openViewer(site.root, site.env, (id) => followCluster(site.root, id, site.env));
  const get = (path: string, read: (id: string, ...numbers: number[]) => Promise<object>): void => {
    app.get(`/api/runs/:id${path}`, async (c) => {
      const { id = '', a, b } = c.req.param() as Record<string, string>;
      return c.json(await read(id, ...[a, b].flatMap((text) => (text === undefined ? [] : Number(text)))));
    });
  };
  app.onError((error, c) => {
    if (!(error instanceof OperatorError)) return refuse(c, 500, errorMessage(error));
    const problems = error.problems.map(({ file, line, message }) => `${file}:${line}: ${message}`);
    return refuse(
      c,
      statusOf(error),
      [error.message, ...problems].join('\n'),
      error.next && site.pasteable(error.next),
    );
  });
  app.get('/api/runs', async (c) => c.json((await viewer.listRuns()).map((run) => withPasteableHalt(run, site))));
  get('', async (id) => withPasteable(await viewer.readRun(id), site));
  get('/steps/:a{[0-9]+}/:b{[0-9]+}', viewer.readSteps);
  get('/diff', viewer.readDiff);
  get('/diff/:a{[0-9]+}', viewer.readDiff);
  get('/timeline/:a{[0-9]+}', viewer.readTimeline);
  get('/event/:a{[0-9]+}', viewer.readEvent);
  routeActs(app, site, viewer);
}
