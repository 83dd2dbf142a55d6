/** The HTTP proxy that enforces an allowlist for one command. It runs in the harness, out of the command's reach. */
import dns from 'node:dns';
import { Agent, type IncomingMessage } from 'node:http';
import { isIP, type Server as Listener, type LookupFunction } from 'node:net';
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import { type HostAndPort, type HostRule, normaliseHost } from '../policy/authority/hosts.ts';
import { type Lookup, routeTo, type Upstreams } from './host-route.ts';
import type { HostRefusal } from './sandbox.ts';

/** Each one costs the harness two descriptors. Package managers open a few dozen. */
const MAX_CONNECTIONS = 256;
const WHY = { not_listed: 'is not on the allowlist', private_address: 'resolves to an address that is not public' };

interface Terms {
  readonly rules: readonly HostRule[];
  readonly upstreams: Upstreams;
  onRefused(refusal: HostRefusal): void;
  readonly lookup?: Lookup;
}

export interface HostProxy {
  serve(listener: Listener): void;
  /** Cuts every connection, on both sides. */
  close(): void;
}

export function openProxy({ rules, upstreams, onRefused, lookup = lookUp }: Terms): HostProxy {
  // A shared agent could hand over a connection that was checked against another list.
  const httpAgent = new Agent({ keepAlive: false, maxTotalSockets: MAX_CONNECTIONS });
  const refuse = (host: string, reason: HostRefusal['reason']): RequestError => {
    onRefused({ host, reason });
    return new RequestError(`Harnessie refused this request: ${host} ${WHY[reason]}.\n`, 403);
  };
  const prepare = async (asked: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> => {
    const { request, port, isHttp } = asked;
    const host = normaliseHost(asked.hostname);
    if (host === undefined) throw refuse('(not a host name)', 'not_listed');
    const target = { host, port };
    const route = await routeTo(rules, target, lookup, upstreams.find(target, isHttp));
    if (route.kind === 'refused') throw refuse(`${host}:${port}`, route.reason);
    if (route.kind === 'unresolved') throw new RequestError(`${host} could not be resolved.\n`, 502);
    if (request.socket.destroyed) throw new RequestError('The command has gone.\n', 502);
    restate(request, target, isHttp);
    if (route.kind === 'upstream') return { httpAgent, upstreamProxyUrl: route.url };
    return { httpAgent, dnsLookup: answerWith(route.addresses) as typeof dns.lookup };
  };
  const { server, connections } = new Server({ prepareRequestFunction: prepare, authRealm: 'Harnessie' });
  server.maxConnections = MAX_CONNECTIONS;
  // A connection that cannot be accepted is the command's to retry.
  server.on('error', () => {});
  return {
    serve(listener: Listener): void {
      // A backend may start again after a failed setup.
      if (server.listening) server.close();
      server.listen(listener);
    },
    close(): void {
      server.close();
      // Only on an error does the library destroy the far side too, instead of waiting for it to hang up.
      for (const socket of connections.values()) socket.destroy(new Error('the command has ended'));
      httpAgent.destroy();
    },
  };
}

async function lookUp(name: string): Promise<string[]> {
  return (await dns.promises.lookup(name, { all: true })).map(({ address }) => address);
}

/** Passes on the target as it was checked, so that no later parser, and no `Host` header, can name another. */
function restate(request: IncomingMessage, { host, port }: HostAndPort, isHttp: boolean): void {
  if (!isHttp) {
    request.url = `${host}:${port}`;
    return;
  }
  const { pathname, search } = new URL(request.url ?? '');
  const authority = port === 80 ? host : `${host}:${port}`;
  request.url = `http://${authority}${pathname}${search}`;
  // The library keeps the first.
  request.rawHeaders.unshift('Host', authority);
}

/** Stands in for a second lookup, which could give an address that was never checked. */
function answerWith(addresses: readonly string[]): LookupFunction {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_name, options, done): void =>
    void setImmediate(() => (options.all ? done(null, all) : done(null, all[0]?.address ?? '', all[0]?.family)));
}
