import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/cluster/*.test.ts'],
    // Each file has its own servers and workers. While one waits for them, another can work.
    maxWorkers: 2,
    // The limit only catches hangs: no test asserts on speed.
    testTimeout: 400_000,
    hookTimeout: 400_000,
  },
});
