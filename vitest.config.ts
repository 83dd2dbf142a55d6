import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.ts', 'test/*.test.ts', 'test/crash/*.test.ts'],
    // Tests mostly wait for other processes, so no core need be kept free.
    maxWorkers: '100%',
    // Tests start real processes. The limit only catches hangs: no test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
