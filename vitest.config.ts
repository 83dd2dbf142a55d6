import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'test/*.test.ts', 'test/crash/*.test.ts'],
    // A run spends part of its time waiting for the disk, so one file for each core would leave cores idle.
    maxWorkers: availableParallelism() + 1,
    // Tests start real processes. The limit only catches hangs: no test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
