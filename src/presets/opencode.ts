import type { LiveProvider } from '../core/providers.ts';
import type { Invocation, Preset, Surroundings } from './preset.ts';

/** Each is built into it, so none is downloaded. */
const CLIENTS: Record<LiveProvider, string> = {
  anthropic: '@ai-sdk/anthropic',
  'openai-responses': '@ai-sdk/openai',
  'openai-compat': '@ai-sdk/openai-compatible',
};

export const opencode: Preset = {
  program: 'opencode',
  install: 'npm install --global opencode-ai',
  speaks: ['openai-compat', 'anthropic', 'openai-responses'],
  litter: [],
  // One of its two readers of settings loads the plugins in these, despite --pure and the variables below.
  hidden: ['.opencode', 'opencode.json', 'opencode.jsonc'],
  invoke: (surroundings: Surroundings): Invocation => ({
    // Without a title it asks the model for one.
    args: ['run', '--pure', '--auto', '--title=task'],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(configure(surroundings)),
      OPENCODE_DISABLE_PROJECT_CONFIG: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
    },
  }),
};

function configure({ url, key, provider, modelId, contextWindow, maxTokens, effort }: Surroundings): object {
  const options = provider === 'anthropic' ? { effort } : { reasoningEffort: effort };
  const model = { id: modelId, options, limit: { context: contextWindow, output: maxTokens } };
  return {
    model: 'harnessie/tier',
    enabled_providers: ['harnessie'],
    provider: {
      harnessie: { npm: CLIENTS[provider], options: { baseURL: `${url}/v1`, apiKey: key }, models: { tier: model } },
    },
    // Both would run programs that the repository chooses.
    lsp: false,
    formatter: false,
    snapshot: false,
    share: 'disabled',
    permission: { webfetch: 'deny', websearch: 'deny' },
  };
}
