import type { Invocation, Preset, Surroundings } from './preset.ts';

export const codex: Preset = {
  program: 'codex',
  install: 'npm install --global @openai/codex',
  speaks: ['openai-responses'],
  litter: [],
  invoke: (surroundings: Surroundings): Invocation => ({
    // Its own sandbox cannot start inside ours, and nobody is there to approve a command.
    args: ['exec', '--ephemeral', '--skip-git-repo-check', '--dangerously-bypass-approvals-and-sandbox', '-'],
    env: { OPENAI_API_KEY: surroundings.key },
    homeFiles: { '.codex/config.toml': configure(surroundings) },
  }),
};

/** A string of JSON is one of TOML too. Codex reads nothing in the .codex folder of a project that is untrusted. */
function configure({ url, modelId, contextWindow, effort, workspace }: Surroundings): string {
  return `model = ${JSON.stringify(modelId)}
model_provider = "harnessie"
model_context_window = ${contextWindow}
${effort ? `model_reasoning_effort = "${effort}"` : ''}
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { hooks = false, plugins = false, apps = false }

[model_providers.harnessie]
name = "Harnessie"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"

[projects.${JSON.stringify(workspace)}]
trust_level = "untrusted"
`;
}
