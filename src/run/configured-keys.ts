/** The secrets that a project's settings name. They are withheld whatever their format. */

import { isAbsolute, join } from 'node:path';
import { loadModels } from '../config/models/models.ts';
import { resolveModels } from '../config/models/user-models.ts';
import { loadToolSettings } from '../config/tools/settings.ts';
import { listHeaderSecrets } from '../core/header-secrets.ts';
import { OperatorError } from '../core/problem.ts';
import type { Project } from '../core/project.ts';
import type { DoLaunch } from '../core/results/launch.ts';
import { keyPrintsSchema, launchSchema } from '../core/results/launch.ts';
import { keys } from '../core/steps.ts';
import type { KeyPrint } from '../policy/secrets/prints.ts';
import type { Recorder } from '../store/recorder.ts';
import { listServerSecrets } from '../tools/mcp/secrets.ts';

type Results = Pick<Recorder, 'state' | 'recall'>;

export function listKeys(
  { models, tools }: Partial<Pick<Project, 'models' | 'tools'>>,
  env: NodeJS.ProcessEnv,
): string[] {
  const ofModels = Object.values(models?.tiers ?? {})
    .flat()
    .flatMap(({ apiKeyEnv, headerEnv }) =>
      [env[apiKeyEnv]?.trim() || [], listHeaderSecrets(Object.values(headerEnv), env)].flat(),
    );
  return [...new Set([...ofModels, ...listServerSecrets(tools?.mcpServers ?? [], env)])];
}

/** For a reader that has no loaded project. A file that is invalid names none. */
export function loadKeys(root: string, env: NodeJS.ProcessEnv): string[] {
  const { models } = loadModels(join(root, 'config/models.yaml'), root);
  const { tools } = loadToolSettings(join(root, 'config/tools.yaml'), root);
  return listKeys({ models, tools }, env);
}

/** What a run withheld, for whoever opens it later. A launch without prints can only say where its keys were. */
export async function findRunKeys(
  home: string,
  record: Results,
  env: NodeJS.ProcessEnv,
): Promise<{ keys: string[]; prints: readonly KeyPrint[] }> {
  const launch = await record.recall(keys.launch(), launchSchema);
  const chosen = launch?.kind === 'do' ? loadChosenKeys(launch, env) : [];
  return { keys: [...loadKeys(home, env), ...chosen], prints: await recallPrints(record) };
}

/** The fingerprints of every key that the run has had, on its client or on a worker. */
export async function recallPrints({ state, recall }: Results): Promise<KeyPrint[]> {
  const prints = [...((await recall(keys.launch(), launchSchema))?.keyPrints ?? [])];
  for (const step of state.cluster?.workerKeys ?? []) prints.push(...((await recall(step, keyPrintsSchema)) ?? []));
  return [...new Map(prints.map((print) => [print.salt, print])).values()];
}

function loadChosenKeys(launch: DoLaunch, env: NodeJS.ProcessEnv): string[] {
  const { models: choice, modelSource, tools: file, root } = launch;
  const tools = file === undefined ? undefined : loadToolSettings(file, root).tools;
  try {
    const { models } = resolveModels(isAbsolute(modelSource) ? { file: modelSource } : choice, env);
    return listKeys({ models, tools }, env);
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    return listKeys({ tools }, env);
  }
}
