/** `eval --live --no-tool-calls` on a real model. HARNESSIE_LIVE_MODEL names it, and nothing runs without that. */
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { serveModel } from './serve-model.ts';

const { HARNESSIE_LIVE_MODEL: name, HARNESSIE_LIVE_ONLY: only } = process.env;
const HOURS = 3_600_000;

test.runIf(name)('a small model gets no false pass', { timeout: 4 * HOURS }, async () => {
  const model = await serveModel(8192, name);
  onTestFinished(model.stop);
  const env = {
    ...process.env,
    HARNESSIE_LIVE: '1',
    HARNESSIE_OPENAI_COMPAT_BASE_URL: model.baseUrl,
    HARNESSIE_OPENAI_COMPAT_MODEL: model.served ? name : model.modelId,
  };
  const args = [
    resolve('dist/cli.js'),
    'eval',
    '--live',
    '--no-tool-calls',
    '--json',
    ...(only ? ['--only', only] : []),
  ];
  const { stdout } = spawnSync(process.execPath, args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  const { figures } = JSON.parse(stdout).targets.find((target: object) => 'figures' in target);
  console.log(figures);
  expect(figures).toMatchObject({ harness_false_passes: 0, skipped: 0 });
});
