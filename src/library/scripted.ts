/** Puts a script in place of every endpoint, as mocks, so that the record says that the run was scripted. */
import { loadScript } from '../config/models/script.ts';
import type { Endpoint } from '../core/model.ts';
import { packagePath } from '../core/package-path.ts';
import type { Models } from '../core/project.ts';
import { HarnessieError } from './public-error.ts';
import type { ScriptedModel } from './public-script.ts';
import { withTemporaryFile } from './temporary-file.ts';

/** Routes, prices and ceilings stay, and so does the difference between two models, which a panel looks for. */
export async function playScript({ scripted }: ScriptedModel): Promise<(models: Models) => Models> {
  const text = JSON.stringify({ schema_version: 1, ...scripted });
  const { script, problems } = await withTemporaryFile('script.yaml', text, (path) => loadScript(path, path));
  if (!script) {
    const faults = problems.map(({ path, message }) => `${path}: ${message}`);
    throw new HarnessieError('usage', `scriptedModel: ${faults.join(' ')}`);
  }
  const toMock = (endpoint: Endpoint): Endpoint => ({
    ...endpoint,
    provider: 'mock',
    modelId: endpoint.provider === 'mock' ? endpoint.modelId : `scripted-${endpoint.modelId}`,
    baseUrl: '',
    script,
  });
  return (models) => ({
    ...models,
    tiers: Object.fromEntries(Object.entries(models.tiers).map(([name, all]) => [name, all.map(toMock)])),
  });
}

/** Work without a project needs a models file even for a script, or it would look for a key. */
export function modelsFile(models: string | ScriptedModel | undefined): string | undefined {
  return typeof models === 'object' ? packagePath('templates/scripted-models.yaml') : models;
}
