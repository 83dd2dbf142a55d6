/** A repository whose goals are started from the viewer, on a scripted model. */
import fs from 'node:fs';
import { onTestFinished } from 'vitest';
import { stopRun } from '../../src/library/stop.ts';
import { listRunHomes } from '../../src/run/homes.ts';
import { setUpRepository } from './mcp-roots.ts';
import type { Json } from './model-wire.ts';
import { modelsFor } from './project.ts';

export async function setUpGoals(script = {}) {
  const { model, folder, git } = await setUpRepository(script);
  const models = `${folder.home}/.config/harnessie/models.yaml`;
  // Such runs outlive the viewer, and would outlive the test.
  onTestFinished(async () => {
    const stops = listRunHomes(folder.root).map(({ home, runId }) => stopRun({ root: home, runId }));
    await Promise.allSettled(stops);
  });
  const changeModels = (change: (file: Json) => void) => {
    const file = JSON.parse(fs.readFileSync(models, 'utf8'));
    change(file);
    folder.write({ [models]: file });
  };
  folder.write({ [models]: modelsFor(model.url, { cost_per_mtok_in: 1, cost_per_mtok_out: 2 }) });
  return { model, folder, git, changeModels };
}
