/** Lookups are injected, and every connection goes to a loopback server that the test started. */
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serveWeb } from '../../test/support/web-server.ts';
import { compileHosts } from '../policy/authority/hosts.ts';
import { openProxy } from './host-proxy.ts';
import { readUpstreams, routeTo } from './host-route.ts';

const PRIVATE = { kind: 'refused', reason: 'private_address' };

test.each([
  [['10.0.0.1'], undefined, PRIVATE],
  [['127.0.0.1', '::1'], undefined, PRIVATE],
  [['10.0.0.1', '11.0.0.1'], undefined, { kind: 'direct', addresses: ['11.0.0.1'] }],
  [[], undefined, { kind: 'unresolved' }],
  [['10.0.0.1', '11.0.0.1'], 'upstream', PRIVATE],
  [['11.0.0.1'], 'upstream', { kind: 'upstream', url: 'upstream' }],
  [[], 'upstream', { kind: 'upstream', url: 'upstream' }],
])('the route to a listed name with the addresses %j and the proxy %s', async (found, upstream, route) => {
  const target = { host: 'a.test', port: 443 };
  expect(await routeTo(compileHosts(['a.test']), target, async () => found, upstream)).toEqual(route);
});

test("the operator's proxy is chosen by scheme, skipped by NO_PROXY, and never printed", () => {
  const { find } = readUpstreams({ http_proxy: 'one.test:1', HTTPS_PROXY: 'http://two.test:2', NO_PROXY: '.in.test' });
  const via = (host: string, isHttp = false) => find({ host, port: 443 }, isHttp);
  expect([via('a.test', true), via('a.test')]).toEqual(['http://one.test:1/', 'http://two.test:2/']);
  expect([via('a.in.test'), via('localhost')]).toEqual([undefined, undefined]);
  expect(readUpstreams({ HTTPS_PROXY: 'ftp://me:word@a.test' })).toEqual({
    kind: 'not_started',
    detail: 'HTTPS_PROXY is not an http:// or https:// URL',
  });
});

async function start(hosts: string[], env = {}, found = ['127.0.0.1']) {
  const [lookup, onRefused] = [vi.fn(async () => found), vi.fn()];
  const proxy = openProxy({ rules: compileHosts(hosts), upstreams: readUpstreams(env), onRefused, lookup });
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  proxy.serve(listener);
  onTestFinished(proxy.close);
  const open = () => connect(port, '127.0.0.1').on('error', () => {});
  async function send(text: string) {
    const socket = open();
    socket.write(text);
    return (await socket.toArray()).join('');
  }
  return { ...proxy, lookup, onRefused, open, send };
}
const get = (url: string) => `GET ${url} HTTP/1.1\r\nHost: other.test\r\nConnection: close\r\n\r\n`;
const tunnel = (host: string) => `CONNECT ${host} HTTP/1.1\r\n\r\n`;

test('a request goes to the address that was checked, under the name that was checked', async () => {
  const web = await serveWeb();
  const proxy = await start([`a.test:${web.port}`, web.host]);
  expect(await proxy.send(get(`http://me:%zz@A.test.:${web.port}/x?y`))).toContain('REACHED');
  expect(web.requests[0]).toMatchObject({ url: '/x?y', headers: { host: `a.test:${web.port}` } });
  expect(await proxy.send(tunnel(`A.test.:${web.port}`) + get('/'))).toContain('REACHED');
  expect(proxy.lookup.mock.calls).toEqual([['a.test'], ['a.test']]);
});

test('an unlisted name is not looked up, and a listed one does not lead to loopback', async () => {
  const web = await serveWeb();
  const proxy = await start([`a.test:${web.port}`]);
  expect(await proxy.send(get(`http://b.test:${web.port}/`))).toMatch(/^HTTP\/1.1 403.*not on the allowlist/s);
  expect(await proxy.send(tunnel(web.host))).toMatch(/^HTTP\/1.1 403/);
  expect(await proxy.send(tunnel(`a%00.test:${web.port}`))).toMatch(/^HTTP\/1.1 403/);
  expect(await proxy.send('nonsense\r\n\r\n')).toMatch(/^HTTP\/1.1 400/);
  expect(proxy.lookup).not.toHaveBeenCalled();
  expect(await proxy.send(tunnel(`a.test:${web.port}`))).toMatch(/^HTTP\/1.1 403.*not public/s);
  expect(proxy.onRefused.mock.calls.flat()).toEqual([
    { host: `b.test:${web.port}`, reason: 'not_listed' },
    { host: web.host, reason: 'not_listed' },
    { host: '(not a host name)', reason: 'not_listed' },
    { host: `a.test:${web.port}`, reason: 'private_address' },
  ]);
  expect(web.requests).toEqual([]);
});

test("only listed hosts go on to the operator's proxy, with its login", async () => {
  const upstream = await serveWeb();
  upstream.server.on('connect', (request, socket) => {
    upstream.requests.push(request);
    socket.end('HTTP/1.1 200 OK\r\n\r\nTUNNELLED');
  });
  const url = `http://me:word@${upstream.host}`;
  const proxy = await start(['a.test'], { HTTP_PROXY: url, HTTPS_PROXY: url }, []);
  expect(await proxy.send(get('http://b.test@A.test./x'))).toContain('REACHED');
  expect(await proxy.send(tunnel('A.test.:443'))).toContain('TUNNELLED');
  expect(await proxy.send(tunnel('b.test:443'))).toMatch(/^HTTP\/1.1 403/);
  expect(upstream.requests.map(({ url, headers }) => [url, headers['proxy-authorization']])).toEqual([
    ['http://a.test/x', `Basic ${btoa('me:word')}`],
    ['a.test:443', `Basic ${btoa('me:word')}`],
  ]);
});

test('closing cuts a tunnel whose server never hangs up', async () => {
  const server = createServer({ allowHalfOpen: true }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const proxy = await start([host]);
  proxy.open().write(tunnel(host));
  const [far] = await once(server, 'connection');
  far.on('error', () => {});
  proxy.close();
  await vi.waitFor(() => expect(far.write('x') || !far.destroyed).toBe(false), 5000);
});
