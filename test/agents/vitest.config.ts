import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/agents/*.test.ts'],
    globalSetup: 'test/agents/install.ts',
    testTimeout: 300_000,
  },
});
