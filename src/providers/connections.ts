/**
 * Connections to a model's server. A request has one to itself, and a hosted server's is kept for the next, to save a
 * TLS handshake. Nothing is ever sent again here: no failure can tell whether the server had read the request.
 */

import { Agent, type Dispatcher, ProxyAgent } from 'undici';
import type { Address } from './address.ts';

const CONNECT_MS = 15_000;
/** Far less than a hosted server or a router lets a connection idle, so none closes under a request. */
const IDLE_MS = 4000;

export interface Connection {
  readonly dispatcher: Dispatcher;
  /** After a whole reply. `drained` settles once the server has sent what follows its last event. */
  release(drained: Promise<void>): Promise<void>;
  /** After a failure. A server that `brokeOff` on a kept connection gets no other. */
  discard(brokeOff: boolean): Promise<void>;
}

interface Idle {
  readonly server: string;
  readonly dispatcher: Dispatcher;
  /** A busy process runs its timers late. */
  readonly until: number;
  readonly timer: NodeJS.Timeout;
}

const idle = new Set<Idle>();
const unreliable = new Set<string>();

export function takeConnection({ root, proxy, isHosted }: Address, silenceMs: number): Connection {
  const server = JSON.stringify([new URL(root).origin, proxy, silenceMs]);
  const mayKeep = (): boolean => isHosted && !unreliable.has(server);
  const kept = mayKeep() ? takeIdle(server) : undefined;
  const limits = { connectTimeout: CONNECT_MS, headersTimeout: silenceMs, bodyTimeout: silenceMs };
  const dispatcher = kept ?? (proxy ? new ProxyAgent({ ...limits, uri: proxy }) : new Agent(limits));
  return {
    dispatcher,
    release: async (drained) => (mayKeep() ? keep(server, dispatcher, drained) : dispatcher.destroy()),
    discard(brokeOff): Promise<void> {
      if (kept && brokeOff) unreliable.add(server);
      return dispatcher.destroy();
    },
  };
}

function takeIdle(server: string): Dispatcher | undefined {
  const found = [...idle].findLast((each) => each.server === server && Date.now() < each.until);
  if (!found) return undefined;
  idle.delete(found);
  clearTimeout(found.timer);
  return found.dispatcher;
}

function keep(server: string, dispatcher: Dispatcher, drained: Promise<void>): void {
  const close = (): void => {
    idle.delete(entry);
    void dispatcher.destroy();
  };
  const entry = { server, dispatcher, until: Date.now() + IDLE_MS, timer: setTimeout(close, IDLE_MS).unref() };
  drained.then(() => Date.now() < entry.until && idle.add(entry), close);
}
