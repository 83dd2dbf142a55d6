/** Each target runs in a process of its own, so that a hang or a full heap fails a test and not the runner. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { PARSERS } from './fuzz/parsers.ts';
import { writeConfig } from './support/config-files.ts';

const { FUZZ_SEED = '1', FUZZ_SCALE = '1' } = process.env;
const timeout = 100_000 * Number(FUZZ_SCALE);

const bundle = await build({
  entryPoints: [join(import.meta.dirname, 'fuzz/main.ts')],
  banner: {
    js: "import * as nodeModule from 'node:module'; const require = nodeModule.createRequire(import.meta.url);",
  },
  ...{ bundle: true, format: 'esm', platform: 'node', write: false },
});

async function fuzz(target: string) {
  const home = writeConfig({ 'fuzz.mjs': bundle.outputFiles[0]?.text });
  const args = ['--max-old-space-size=512', join(home, 'fuzz.mjs'), target, FUZZ_SEED, FUZZ_SCALE, home];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout });
  expect(Number(stdout)).toBeGreaterThan(0);
}

test.each([...Object.keys(PARSERS), 'log', 'fold'])('%s: no crash, hang or false pass', fuzz, timeout + 10_000);
