import type { Invocation, Preset, Surroundings } from './preset.ts';

export const claude: Preset = {
  program: 'claude',
  install: 'npm install --global @anthropic-ai/claude-code',
  speaks: ['anthropic'],
  litter: ['**/.claude/settings.local.json'],
  invoke: ({ url, key, modelId, contextWindow, maxTokens, effort }: Surroundings): Invocation => ({
    args: [
      ...['--print', '--no-session-persistence', '--dangerously-skip-permissions'],
      // No hooks, plugins or MCP servers, and no file of settings from the repository.
      ...['--bare', '--strict-mcp-config', '--setting-sources=user'],
      `--model=${modelId}`,
    ],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: key,
      CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(contextWindow),
      CLAUDE_CODE_AUTO_COMPACT_WINDOW: String(contextWindow),
      CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(maxTokens),
      CLAUDE_CODE_EFFORT_LEVEL: effort ?? 'auto',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    },
  }),
};
