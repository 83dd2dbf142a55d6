import type { Endpoint, Failure } from '../core/model.ts';
import { protocolOf } from '../core/providers.ts';
import { resolveAddress } from './address.ts';
import { dialectOf } from './dialects.ts';
import { asFields, asList, asText, parseJson } from './json.ts';

const PROBE_SECONDS = 10;
const NAMES_SHOWN = 5;
/** What a server without a model list answers. */
const NO_ROUTE = new Set([404, 405, 501]);
/** Any other 400 is a refusal, which a request for a reply would meet too. */
const NO_ROUTE_WORDS =
  /no (such )?route|(unknown|unsupported|invalid) (route|path|endpoint|url)|method not (allowed|supported)/i;

interface Reachable {
  readonly kind: 'ok';
  readonly note?: string;
}

/** Checks an endpoint's address and key by listing its models, which spends no tokens. */
export async function probeEndpoint(endpoint: Endpoint, env: NodeJS.ProcessEnv): Promise<Reachable | Failure> {
  if (endpoint.provider === 'mock') return { kind: 'ok' };
  const address = resolveAddress(
    { ...endpoint, timeoutSeconds: Math.min(endpoint.timeoutSeconds, PROBE_SECONDS) },
    env,
  );
  if (address.kind === 'failure') return address;
  const { transmit } = await import('./transport.ts');
  const url = new URL(`${address.root}/models`);
  url.search = String(new URLSearchParams({ ...address.query, ...protocolOf(endpoint.provider)?.listQuery }));
  const outcome = await transmit(address, { maxTokens: 0, signal: new AbortController().signal }, async (line) => {
    const { keyRoute } = dialectOf(endpoint);
    if (keyRoute) await (await line.clientOptions.fetch(address.root + keyRoute)).text();
    const response = await line.clientOptions.fetch(url);
    return judgeList(parseJson(await response.text()), endpoint.modelId);
  });
  if (outcome.kind === 'ok') return outcome;
  const { status = 0, ...failure } = outcome;
  const lacksRoute = NO_ROUTE.has(status) || (status === 400 && NO_ROUTE_WORDS.test(failure.detail));
  // A maker's own server has a list, so there a 404 is a refusal.
  const isHome = url.origin === protocolOf(endpoint.provider)?.home?.origin;
  if (lacksRoute && !isHome && failure.cause !== 'auth' && !failure.remedy)
    return judgeList(undefined, endpoint.modelId);
  return { ...failure, billed: 'nothing' };
}

function judgeList(list: unknown, modelId: string): Reachable {
  const { data = list, has_more: partial } = asFields(list);
  if (!Array.isArray(data))
    return { kind: 'ok', note: 'the server has no model list, so the model id and key are unchecked' };
  const ids = asList(data).map((model) => asText(asFields(model).id));
  // Gemini prefixes its ids, Ollama tags them, and Anthropic lists the dated name behind an alias.
  const listed = ids.some((id) => id === modelId || id.replace(/^models\/|:latest$|-\d{8}$/g, '') === modelId);
  if (listed || partial === true) return { kind: 'ok' };
  const shown = ids.slice(0, NAMES_SHOWN).map((id) => id.replace(/[^ -~]/g, '?').slice(0, 80));
  const more = ids.length > NAMES_SHOWN ? ` and ${ids.length - NAMES_SHOWN} more` : '';
  return {
    kind: 'ok',
    note: `the server does not list ${modelId}; it lists ${shown.join(', ') || 'no models'}${more}`,
  };
}
