import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/live/*.test.ts'],
    // The first run downloads a model, and a CPU serves it slowly.
    testTimeout: 1_800_000,
    hookTimeout: 1_800_000,
    fileParallelism: false,
    disableConsoleIntercept: true,
  },
});
