import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

/** What `npm test` runs: every unit test, and from end to end the way of `do` with the guards on it. */
const CORE = [
  'src/**/*.test.ts',
  'test/crash/*.test.ts',
  'test/{do,do-*,saved-do,gate,exam,held-work,delegation,reporters,merge,resume}.test.ts',
  'test/{budget,dispatch,sandbox-files,canary,withheld}.test.ts',
  'test/{layers,import-circles,docs,help}.test.ts',
];

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: 'core', include: CORE } },
      { extends: true, test: { name: 'features', include: ['test/*.test.ts'], exclude: CORE } },
    ],
    // A run spends part of its time waiting for the disk, so one file for each core would leave cores idle.
    maxWorkers: availableParallelism() + 1,
    // Tests start real processes. The limit only catches hangs: no test asserts on speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
