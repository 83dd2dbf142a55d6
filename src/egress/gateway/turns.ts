/** Takes an agent's vetted requests through `guard` to the provider, and keeps what one turn teaches the next. */

import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import type { Halt } from '../../core/halt.ts';
import type { Endpoint, Failure, Reply } from '../../core/model.ts';
import type { LiveProvider } from '../../core/providers.ts';
import { actorOf } from '../../policy/authority/grant.ts';
import { resolveAddress } from '../../providers/address.ts';
import { outputCap } from '../../providers/extra.ts';
import { fail, type WireFailure } from '../../providers/failure.ts';
import { asFields, type Fields } from '../../providers/json.ts';
import { type Relayed, relay } from '../../providers/relay.ts';
import { isPassing } from '../backoff.ts';
import type { Egress } from '../egress.ts';
import { giveUp, guard } from '../guard.ts';
import { meter } from '../meter.ts';
import type { Asker, TierEndpoint } from '../question.ts';
import type { CallLog } from './calls.ts';
import type { Vetted } from './request.ts';
import { openScreen, type ScreenedBody } from './screen.ts';
import { openScales } from './weigh.ts';
import type { Wire } from './wire.ts';

export interface Exchange extends Omit<Vetted, 'kind'> {
  readonly asker: Asker;
  readonly provider: LiveProvider;
  readonly wire: Wire;
  readonly headers: IncomingHttpHeaders;
  /** Events are written to it as they come. */
  readonly response: ServerResponse;
  /** Nobody waits for the reply, so nothing more is sent. What is on its way is still read, for its cost. */
  readonly unwanted: AbortSignal;
  /** What is on its way is cut off too. */
  readonly cut: AbortSignal;
  /** It has passed every guard, and goes out. */
  onSent(): void;
  /** The reply is whole. Its reservation is already in the log, so the agent need not wait for its charge to be. */
  onReply(text: string, document: string | undefined): void;
}

/** A failure that only the agent can deal with, and the halt for when it does not. */
interface Failed {
  readonly outcome: 'failed';
  readonly failure: Failure;
  readonly halt: Halt;
}

export type Passed = { readonly kind: 'answer' } & ({ readonly outcome: 'replied' } | Failed);

export function openTurns(egress: Egress, calls: CallLog): (exchange: Exchange) => Promise<Passed | Halt> {
  const screen = openScreen();
  const weigh = openScales(screen);
  /** The mends that each endpoint has needed. */
  const learnt = new Map<number, ReadonlySet<string>>();
  let lastAlt: number | undefined;

  /** Sends it again at once while the server only objects, for free, to something that the gateway added. */
  async function sendMending(
    exchange: Exchange,
    body: Fields,
    { endpoint, alt }: TierEndpoint,
    cap: number,
  ): Promise<Relayed | WireFailure> {
    const { wire } = exchange;
    const mends = new Set(learnt.get(alt));
    const fit = (more: string[] = []): Fields => ({
      ...wire.fit(body, { endpoint, cap, mends: new Set([...mends, ...more]) }),
      model: endpoint.modelId,
    });
    for (;;) {
      const outcome = await sendOnce(egress, exchange, endpoint, fit(), cap);
      if (outcome.kind === 'relayed') {
        learnt.set(alt, mends);
        const repairs = [...mends, ...exchange.dropped.map((name) => `field_dropped:${name}`)];
        return { ...outcome, reply: { ...outcome.reply, repairs } };
      }
      const helps = ([name, complaint]: Wire['mends'][number]): boolean =>
        complaint.test(outcome.detail) && JSON.stringify(fit([name])) !== JSON.stringify(fit());
      const mend = isComplaint(outcome) && wire.mends.find(helps);
      if (!mend) return outcome;
      mends.add(mend[0]);
    }
  }

  async function send(
    exchange: Exchange,
    body: Fields,
    target: TierEndpoint,
    onSent: () => void,
  ): Promise<Passed | Halt | Failure> {
    const { asker, response, unwanted } = exchange;
    unwanted.throwIfAborted();
    const maxTokens = outputCap(outputCap(target.endpoint.maxTokens, target.endpoint.extra), body);
    const endpoint = { ...target.endpoint, maxTokens };
    const weight = weigh(body, target.alt);
    let relayed: Relayed | undefined;
    const result = await meter({ ...egress, signal: unwanted }, asker, {
      endpoint,
      bytes: weight.bytes,
      inputTokens: weight.mostTokens,
      uncounted: 'reservation',
      async send(cap): Promise<Reply | Failure> {
        onSent();
        exchange.onSent();
        const outcome = await sendMending(exchange, body, target, cap);
        if (outcome.kind === 'failure') return outcome;
        relayed = outcome;
        return outcome.reply;
      },
      async record(priced): Promise<Passed | Halt> {
        lastAlt = target.alt;
        screen.learn(relayed?.said, priced.event.output_tokens);
        if (priced.promptTokens) weight.learn(priced.promptTokens);
        if (!priced.cutByBudget) exchange.onReply(priced.reply.turn.text, relayed?.document);
        await calls.recordTurn(asker.key, target.alt, priced);
        return priced.cutByBudget?.() ?? { kind: 'answer', outcome: 'replied' };
      },
    });
    if (result.kind !== 'failure') return result;
    unwanted.throwIfAborted();
    // An agent can shorten or mend its request, and only it can ask again for a reply that had begun.
    const isAgents = result.cause === 'overflow' || isComplaint(result) || (response.headersSent && isPassing(result));
    if (!isAgents) return result;
    const halt = giveUp(asker.route.tier, endpoint, result, Boolean(body.tools));
    return { kind: 'answer', outcome: 'failed', failure: result, halt };
  }

  return async (exchange) => {
    const { asker, wire, provider, unwanted } = exchange;
    let screened: ScreenedBody | undefined;
    let logging: Promise<unknown> | undefined;
    // This runs beside the request, which need not wait for it.
    const logRequest = (): void => {
      if (!screened || logging) return;
      const { body, secrets } = screened;
      logging = Promise.all([calls.recordResults(wire.listResults(body)), noteRedaction(egress, asker, secrets)]);
      logging.catch(() => {});
    };
    try {
      return await guard<ScreenedBody, Passed>({ ...egress, signal: unwanted }, asker, {
        from: lastAlt,
        speaks: [provider],
        hasTools: Boolean(exchange.body.tools),
        screen(sieve): ScreenedBody {
          screened = screen.screen(sieve, exchange.body);
          return screened;
        },
        send: ({ body }, target) => send(exchange, body, target, logRequest),
      });
    } finally {
      logRequest();
      await logging;
    }
  };
}

/** The server read the request, and objects to something in it. */
function isComplaint({ status, cause, remedy }: WireFailure): boolean {
  return (status === 400 || status === 422) && cause === 'rejected' && !remedy;
}

/** With the boundary on, `guard` has halted instead. */
async function noteRedaction({ record }: Egress, { key, caller }: Asker, secrets: readonly string[]): Promise<void> {
  if (secrets.length === 0 || record.boundary.sieve.strict) return;
  const kinds = [...new Set(secrets)];
  await record.emit({ kind: 'secret_redacted', key, ...actorOf(caller), tool: 'a model request', kinds });
}

async function sendOnce(
  { env }: Egress,
  { provider, wire, body: asked, headers, response, unwanted, cut }: Exchange,
  endpoint: Endpoint,
  body: Fields,
  maxTokens: number,
): Promise<Relayed | WireFailure> {
  const address = resolveAddress(endpoint, env);
  if (address.kind === 'failure') return address;
  if (unwanted.aborted) return fail('outage', 'the agent was gone before the request was sent', 'nothing');
  const onEvent = (text: string, event: unknown): void => {
    if (wire.isUnasked?.(asked, asFields(event))) return;
    if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(text);
  };
  try {
    const withAgents = { ...address, headers: { ...address.headers, ...wire.headers?.(headers, endpoint) } };
    return await relay(withAgents, { provider, body, maxTokens, signal: cut, onEvent });
  } catch (error) {
    if (!cut.aborted) throw error;
    return fail('outage', 'the request was cut off when the agent was ended', 'all');
  }
}
