/** What a run withholds stays withheld from whoever reads it later. The models are scripted. */
import fs from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { launchSchema } from '../src/core/results/launch.ts';
import { keys } from '../src/core/steps.ts';
import { resume, runGoal } from '../src/index.ts';
import { REDACTION } from '../src/policy/secrets/find.ts';
import { readDiff } from '../src/reports/diff.ts';
import { takeSnapshot } from '../src/reports/viewer/snapshot.ts';
import { withRecord } from '../src/run/record.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, call, done, type Play, read, serveModel, shell, verdict } from './support/model-server.ts';
import { exits, makeFolder, modelsFor } from './support/project.ts';
import { serve } from './support/viewer.ts';

const [KEY, NEXT_KEY, PASSWORD] = ['gateway-0123456789abcdef', 'rotated-fedcba9876543210', 'Xk29fq81'];

async function setUp(worker: Play, files: Record<string, string>) {
  const writes = ['a.ini', 'moved.ini', 'near.ini', 'far.ini'];
  const packet = { id: 'a', task: 'Edit', acceptance: ['a'], writes, out_of_scope: [], needs: [], checks: [] };
  const orchestrator = call('submit_packets', { packets: [packet] });
  const model = await serveModel({ orchestrator, worker, verifier: verdict('met') });
  const folder = makeFolder();
  initRepository(folder.root, files);
  folder.write({ '../models.yaml': modelsFor(model.url, { api_key_env: 'LLM_CRED' }) });
  const [root, env] = [folder.root, { ...folder.env, LLM_CRED: KEY }];
  const options = { root, env, goal: 'Edit', checks: ['true'], models: folder.path('../models.yaml') };
  return { folder, model, options };
}

test('every key that a run had is withheld once its variable is gone', async () => {
  const files = { 'near.ini': `${KEY}\n${NEXT_KEY}\n`, 'far.ini': `${KEY}\n${'line\n'.repeat(9)}` };
  const { folder, model, options } = await setUp(
    [accept, read('near.ini'), shell("sed -i '$a more' *.ini"), done()],
    files,
  );
  const { root, env } = folder;
  const { runId } = await runGoal({ ...options, maxTokens: 1 });
  const resumed = await resume({ root, runId, env: { ...env, LLM_CRED: NEXT_KEY }, maxTokens: 1_000_000 });
  expect(resumed.status).toBe('passed');
  expect(model.of('worker').at(-1)?.results[1]).not.toMatch(/gateway|rotated/);
  fs.rmSync(options.models);

  const [{ files: [far, near] = [] } = {}] = await readDiff(root, runId, { showSecrets: false, env });
  expect(far).toMatchObject({ inexact: null, patch: expect.stringContaining('+more') });
  expect(near).toMatchObject({ added: 1, inexact: expect.stringContaining('--show-secrets') });
  const page = JSON.stringify(await takeSnapshot(root, runId, { ...env, LLM_CRED: 'some-other-value-altogether' }));
  for (const shown of [page, await (await serve(folder)).everything(runId), JSON.stringify(near)]) {
    expect(shown).toContain(String.raw`${REDACTION}\n+more`);
    expect(shown).not.toMatch(/gateway-|rotated-/);
  }
  expect(exits(await folder.cli('diff', runId, '--show-secrets'), 0).stdout).toContain(` ${NEXT_KEY}\n+more`);

  const home = folder.path('.git/harnessie');
  await withRecord({ root: home, runId, env }, async (record) => {
    expect(record.boundary.sieve.sift(KEY).text).toBe(REDACTION);
    expect(JSON.stringify(await record.recall(keys.launch(), launchSchema))).not.toMatch(/gateway-|rotated-/);
  });
});

test('a run that kept no prints needs its variable, or shows nothing that could hold the key', async () => {
  const { folder, options } = await setUp([accept, read('a.ini'), shell('echo more >> a.ini'), done()], {
    'a.ini': `${KEY}\n`,
  });
  const { root, env } = options;
  const { runId } = await runGoal(options);
  await withRecord({ root: folder.path('.git/harnessie'), runId, env }, async ({ put, recall }) =>
    put(keys.launch(), z.unknown(), { ...(await recall(keys.launch(), launchSchema)), keyPrints: undefined }, []),
  );
  for (const value of [KEY, NEXT_KEY, undefined]) {
    const later = { ...env, LLM_CRED: value };
    const diff = await readDiff(root, runId, { showSecrets: false, env: later });
    for (const shown of [JSON.stringify(await takeSnapshot(root, runId, later)), JSON.stringify(diff)]) {
      expect(shown).not.toContain(KEY);
      expect(shown).toContain(value === KEY ? '+more' : 'no longer holds that key');
    }
  }
});

test('a worker edits around a password that it never sees, and cannot leave a mark for it', async () => {
  const url = (password: string, rest = 'old') => `url=postgres://app:${password}@db.corp.net/${rest}\n`;
  const worker = [
    accept,
    read('a.ini'),
    call('write_file', { path: 'a.ini', content: `[db]\n${url(REDACTION)}` }),
    call('edit_file', { path: 'a.ini', old_text: url(REDACTION), new_text: url(REDACTION, 'new') }),
    call('write_file', { path: 'moved.ini', content: url(REDACTION) }),
    shell(`echo '${url(REDACTION)}' > a.ini`),
    done(),
  ];
  const { folder, model, options } = await setUp(worker, { 'a.ini': url(PASSWORD) });
  const { runId, status } = await runGoal(options);
  expect(status).toBe('passed');
  expect(model.of('worker').at(-1)?.results.slice(4).join()).toMatch(/only stands for a secret.*mark in place/s);
  const [{ files = [] } = {}] = await readDiff(folder.root, runId, { showSecrets: true, env: {} });
  expect(files).toMatchObject([{ patch: expect.stringContaining(`+[db]\n+${url(PASSWORD, 'new')}`) }]);
  expect(JSON.stringify([model.requests, await takeSnapshot(folder.root, runId, {})])).not.toContain(PASSWORD);
});
