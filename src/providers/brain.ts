import type { Brain, Endpoint, Failure } from '../core/model.ts';
import { resolveAddress } from './address.ts';
import { openMock } from './mock.ts';

/** `turnsTaken` is how many turns of a mock's shared queue an earlier process already used. */
export async function openBrain(
  endpoint: Endpoint,
  options: { env: NodeJS.ProcessEnv; turnsTaken?: number },
): Promise<Brain> {
  if (endpoint.provider === 'mock') return openMock(endpoint.script, options.turnsTaken ?? 0);
  const address = resolveAddress(endpoint, options.env);
  if (address.kind === 'failure') return { send: async (): Promise<Failure> => address };
  if (endpoint.provider === 'anthropic') return (await import('./anthropic.ts')).openAnthropic(endpoint, address);
  return (await import('./openai.ts')).openCompatible(endpoint, address);
}
