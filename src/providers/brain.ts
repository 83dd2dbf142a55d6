import type { Brain, Endpoint, Failure } from '../core/model.ts';
import type { LiveProvider } from '../core/providers.ts';
import { type Address, resolveAddress } from './address.ts';
import { openMock } from './mock.ts';

type Opener = (endpoint: Endpoint, address: Address) => Brain;

/** An SDK is loaded only when a run first asks its provider. */
const OPENERS: Readonly<Record<LiveProvider, () => Promise<Opener>>> = {
  anthropic: async () => (await import('./anthropic.ts')).openAnthropic,
  'openai-responses': async () => (await import('./responses.ts')).openResponses,
  'openai-compat': async () => (await import('./openai.ts')).openCompatible,
};

/** `turnsTaken` is how many turns of a mock's shared queue an earlier process already used. */
export async function openBrain(
  endpoint: Endpoint,
  options: { env: NodeJS.ProcessEnv; turnsTaken?: number },
): Promise<Brain> {
  if (endpoint.provider === 'mock') return openMock(endpoint.script, options.turnsTaken ?? 0);
  const address = resolveAddress(endpoint, options.env);
  if (address.kind === 'failure') return { send: async (): Promise<Failure> => address };
  return (await OPENERS[endpoint.provider]())(endpoint, address);
}
