import type { LiveProvider } from '../core/providers.ts';
import type { Invocation, Preset, Surroundings } from './preset.ts';

const APIS: Record<LiveProvider, { api: string; path: string; compat: object }> = {
  anthropic: { api: 'anthropic-messages', path: '', compat: { forceAdaptiveThinking: true } },
  'openai-responses': { api: 'openai-responses', path: '/v1', compat: {} },
  'openai-compat': { api: 'openai-completions', path: '/v1', compat: { supportsStore: false } },
};

export const pi: Preset = {
  program: 'pi',
  install: 'npm install --global @earendil-works/pi-coding-agent',
  speaks: ['openai-compat', 'anthropic', 'openai-responses'],
  litter: [],
  invoke: (surroundings: Surroundings): Invocation => ({
    args: [
      ...['--print', '--no-session', '--offline'],
      // Nothing in the repository's .pi folder is trusted.
      ...['--no-approve', '--no-extensions'],
      ...['--provider', 'harnessie', '--model', surroundings.modelId, '--thinking', surroundings.effort ?? 'off'],
    ],
    env: {},
    homeFiles: { '.pi/agent/models.json': JSON.stringify(listModels(surroundings)) },
  }),
};

function listModels({ url, key, provider, modelId, contextWindow, maxTokens, effort }: Surroundings): object {
  const { api, path, compat } = APIS[provider];
  const models = [{ id: modelId, contextWindow, maxTokens, reasoning: effort !== undefined }];
  return { providers: { harnessie: { baseUrl: url + path, apiKey: key, api, compat, models } } };
}
