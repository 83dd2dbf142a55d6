/** Which real models the live scorecard may ask, and the identity of what it measures. */
import fs from 'node:fs';
import { join } from 'node:path';
import { requireProject } from '../app/project/validate.ts';
import { isAbsent } from '../config/documents/source-file.ts';
import { toEndpoint } from '../config/models/endpoint.ts';
import { loadRoles } from '../config/roles.ts';
import { byCodePoint, sha256 } from '../core/hash.ts';
import type { Endpoint } from '../core/model.ts';
import { packagePath } from '../core/package-path.ts';
import { OperatorError } from '../core/problem.ts';
import type { Ceiling, Project, Role } from '../core/project.ts';

const PARSER_VERSION = '1';
/** A tier that calls no tools is never shown the prompts in `agents/`. */
const PLAIN_PROMPTS = 'plain-text-1';
const DEFAULT_CEILING: Ceiling = { maxUsd: 10, maxTokens: 2_000_000 };

export interface Target {
  readonly name: string;
  readonly endpoint: Endpoint;
  readonly roles: ReadonlyMap<string, Role>;
  readonly bundle: {
    readonly id: string;
    readonly model: string;
    readonly provider: string;
    readonly endpoint: string;
    readonly prompts: string;
    readonly parser: string;
    readonly sampling: string;
  };
}

export interface Skip {
  readonly name: string;
  readonly reason: string;
}

export function findTargets(
  root: string,
  env: NodeJS.ProcessEnv,
  toolCalls = true,
): { targets: (Target | Skip)[]; ceiling: Ceiling } {
  const finders = Object.entries({ anthropic: findAnthropic, openai_compat: findCompatible });
  if (env.HARNESSIE_LIVE?.trim() !== '1') {
    const reason = 'set HARNESSIE_LIVE=1 to allow requests to real models';
    return { targets: finders.map(([name]) => ({ name, reason })), ceiling: DEFAULT_CEILING };
  }
  const project = isAbsent(join(root, 'config/models.yaml')) ? undefined : requireProject(root).project;
  const shipped = packagePath('templates/project');
  const roles = new Map(loadRoles(shipped).roles);
  for (const [name, role] of project?.roles ?? []) if (roles.get(name)?.kind === role.kind) roles.set(name, role);
  const prompts = hashPrompts(join(project?.roles.size ? project.root : shipped, 'agents'));
  const targets = finders.map(([name, find]): Target | Skip => {
    const found = find(project, env);
    if (typeof found === 'string') return { name, reason: found };
    const endpoint = toolCalls ? found : { ...found, supportsTools: false, supportsEffort: false };
    if (endpoint.apiKeyEnv && !env[endpoint.apiKeyEnv]?.trim())
      return { name, reason: `${endpoint.apiKeyEnv} is not set` };
    return { name, endpoint, roles, bundle: identify(endpoint, endpoint.supportsTools ? prompts : PLAIN_PROMPTS) };
  });
  return { targets, ceiling: project?.models.budget ?? DEFAULT_CEILING };
}

function pickTier(
  project: Project | undefined,
  preferred: string,
  provider: Endpoint['provider'],
): Endpoint | undefined {
  const tiers = Object.entries(project?.models.tiers ?? {}).filter(([, [first]]) => first.provider === provider);
  return (tiers.find(([name]) => name === preferred) ?? tiers[0])?.[1][0];
}

/** Each finder gives the endpoint, or the reason to skip. */
function findAnthropic(project: Project | undefined, env: NodeJS.ProcessEnv): Endpoint | string {
  const tier = pickTier(project, env.HARNESSIE_LIVE_ANTHROPIC_TIER?.trim() || 'mid', 'anthropic');
  if (!tier) return 'config/models.yaml has no tier with provider anthropic';
  return { ...tier, modelId: env.HARNESSIE_ANTHROPIC_MODEL?.trim() || tier.modelId };
}

function findCompatible(project: Project | undefined, env: NodeJS.ProcessEnv): Endpoint | string {
  const given = env.HARNESSIE_OPENAI_COMPAT_BASE_URL?.trim();
  if (!given && env.HARNESSIE_LIVE_OPENAI_COMPAT?.trim() !== '1') {
    return 'set HARNESSIE_OPENAI_COMPAT_BASE_URL, or HARNESSIE_LIVE_OPENAI_COMPAT=1 to use the configured tier';
  }
  const tier = pickTier(project, 'local', 'openai-compat');
  const modelId = env.HARNESSIE_OPENAI_COMPAT_MODEL?.trim() || tier?.modelId;
  if (!given)
    return tier && modelId ? { ...tier, modelId } : 'config/models.yaml has no tier with provider openai-compat';
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    const message = 'HARNESSIE_OPENAI_COMPAT_BASE_URL must be a full address without credentials';
    throw new OperatorError('usage', `${message}, such as http://localhost:11434/v1.`);
  }
  if (!modelId) return 'set HARNESSIE_OPENAI_COMPAT_MODEL to the name of the model on that server';
  if (!tier)
    return toEndpoint({ provider: 'openai-compat', model_id: modelId, base_url: given, supports_effort: false });
  // The tier's key and headers belong to the tier's server.
  const moved = { ...tier, modelId, baseUrl: given };
  return new URL(tier.baseUrl).origin === url.origin ? moved : { ...moved, apiKeyEnv: '', headers: {}, headerEnv: {} };
}

function hashPrompts(folder: string): string {
  const names = fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md') && fs.statSync(join(folder, name)).isFile())
    .sort((a, b) => byCodePoint(a.replaceAll('/', '\0'), b.replaceAll('/', '\0')));
  const parts = names.flatMap((name) => [Buffer.from(`${name}\0`), fs.readFileSync(join(folder, name))]);
  return sha256(Buffer.concat(parts)).slice(0, 12);
}

function identify({ modelId: model, provider, baseUrl }: Endpoint, prompts: string): Target['bundle'] {
  const endpoint = baseUrl || `${provider}:default`;
  const parts = { model, provider, endpoint, prompts, parser: PARSER_VERSION, sampling: 'effort=low' };
  return { id: sha256(Object.values(parts).join('|')).slice(0, 12), ...parts };
}
