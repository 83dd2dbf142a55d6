/** The secrets that a project's settings name. They are withheld whatever their format. */
import { join } from 'node:path';
import { loadModels } from '../config/models.ts';
import { loadToolSettings } from '../config/tool-settings.ts';
import type { Project } from '../core/project.ts';
import { listServerSecrets } from '../tools/mcp/secrets.ts';

export function listKeys(
  { models, tools }: Partial<Pick<Project, 'models' | 'tools'>>,
  env: NodeJS.ProcessEnv,
): string[] {
  const keys = Object.values(models?.tiers ?? {})
    .flat()
    .flatMap(({ apiKeyEnv }) => env[apiKeyEnv]?.trim() || []);
  return [...new Set([...keys, ...listServerSecrets(tools?.mcpServers ?? [], env)])];
}

/** For a reader that has no loaded project. A file that is invalid names none. */
export function loadKeys(root: string, env: NodeJS.ProcessEnv): string[] {
  const { models } = loadModels(join(root, 'config/models.yaml'), root);
  const { tools } = loadToolSettings(join(root, 'config/tools.yaml'), root);
  return listKeys({ models, tools }, env);
}
