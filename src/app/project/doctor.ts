/** Whether a run could start here, and how to mend what is in its way. It spends no tokens. */

import fs from 'node:fs';
import { join } from 'node:path';
import { loadWorkflow } from '../../config/workflow/workflow.ts';
import type { Endpoint, Failure } from '../../core/model.ts';
import { packagePath } from '../../core/package-path.ts';
import { OperatorError, type Problem } from '../../core/problem.ts';
import type { Models, Project } from '../../core/project.ts';
import { protocolOf } from '../../core/providers.ts';
import type { Launch } from '../../core/results/launch.ts';
import type { Phase } from '../../core/workflow.ts';
import { describeAgents } from '../../reports/agents.ts';
import { tryServers } from '../../run/mcp-servers.ts';
import { listAgentErrors, listPlacements, previewAgents, type Site } from '../../run/outside-agents.ts';
import { admitSandbox } from '../../sandbox/admit.ts';
import { listWorkflows, requireProject, validateProject } from './validate.ts';

export interface Finding {
  readonly check:
    | 'node'
    | 'sandbox'
    | 'config'
    | 'key'
    | 'endpoint'
    | 'mcp'
    | 'agent'
    | 'flags'
    | 'models'
    | 'suite'
    | 'packages'
    | 'files'
    | 'baseline';
  /** Only `fail` keeps the project from being ready. */
  readonly status: 'ok' | 'note' | 'fail';
  readonly detail: string;
  readonly remedy?: string;
  readonly problems?: readonly Problem[];
}

interface Examination {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
  /** For a project that was just written: no server is contacted, and a missing sandbox is only a note. */
  readonly fresh?: boolean;
}

interface Route {
  readonly label: string;
  readonly endpoint: Endpoint;
}

export async function examineProject({ root, env, fresh = false }: Examination): Promise<Finding[]> {
  const { finding, project } = examineConfig(root);
  const [machine, models, servers] = await Promise.all([
    examineMachine(env, fresh ? 'note' : 'fail'),
    examineModels(project?.models, env, fresh),
    project && !fresh ? examineServers(project, env) : [],
  ]);
  const agents = project
    ? await examineAgents({ project, env, workspace: join(root, 'workspace') }, listPhases(project))
    : [];
  return [...machine, finding, ...models, ...agents, ...servers];
}

export async function examineAgents(site: Site, phases: readonly Phase[], launch?: Launch): Promise<Finding[]> {
  const placements = listPlacements(site.project, phases);
  const obstacles = await listAgentErrors(placements, { site, launch });
  if (obstacles.length === 0)
    return describeAgents(previewAgents(placements)).map((detail) => ({ check: 'agent', status: 'ok', detail }));
  return obstacles.map((error) => describeError('agent', error));
}

function describeError(check: Finding['check'], { message, next }: OperatorError): Finding {
  const [detail = '', ...rest] = message.split('\n');
  return { check, status: 'fail', detail, remedy: [...rest, next ?? []].flat().join('\n') || undefined };
}

/** Of every workflow that is valid. */
function listPhases(project: Project): Phase[] {
  return listWorkflows(project.root).flatMap((path) => loadWorkflow(project, path).workflow?.phases ?? []);
}

export async function examineMachine(env: NodeJS.ProcessEnv, noSandbox: Finding['status']): Promise<Finding[]> {
  return [examineNode(), ...(await examineSandbox(env, noSandbox))];
}

export async function examineModels(
  models: Models | undefined,
  env: NodeJS.ProcessEnv,
  fresh = false,
): Promise<Finding[]> {
  const routes = listRoutes(models);
  const contacted = routes.filter(({ endpoint }) => endpoint.provider === 'mock' || (!fresh && hasKey(endpoint, env)));
  return [...examineKeys(routes, env), ...(await Promise.all(contacted.map((route) => examineEndpoint(route, env))))];
}

function examineNode(): Finding {
  const { engines } = JSON.parse(fs.readFileSync(packagePath('package.json'), 'utf8'));
  const oldest = engines.node.replace('>=', '');
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  const [leastMajor, leastMinor] = oldest.split('.').map(Number);
  const detail = process.versions.node;
  if (major > leastMajor || (major === leastMajor && minor >= leastMinor))
    return { check: 'node', status: 'ok', detail };
  return { check: 'node', status: 'fail', detail: `${detail} is too old`, remedy: `Install Node ${oldest} or later.` };
}

async function examineSandbox(env: NodeJS.ProcessEnv, missing: Finding['status']): Promise<Finding[]> {
  const admission = await admitSandbox(env);
  if (admission.kind === 'admitted') {
    const notes = admission.notes.map((detail): Finding => ({ check: 'sandbox', status: 'note', detail }));
    return [{ check: 'sandbox', status: 'ok', detail: `${admission.sandbox.name} confined a test command` }, ...notes];
  }
  const remedy = admission.rejections.map((each) => `${each.backend}: ${each.problem}. ${each.remedy}`).join('\n');
  return [{ check: 'sandbox', status: missing, detail: 'none works here, so commands and checks cannot run', remedy }];
}

function examineConfig(root: string): { finding: Finding; project?: Project } {
  const fail = (detail: string, remedy: string, problems: readonly Problem[]): Finding => {
    return { check: 'config', status: 'fail', detail, remedy, problems };
  };
  const invalid = (problems: readonly Problem[]): Finding =>
    fail('it has errors', 'Mend them, then: harnessie validate', problems);
  const { ok, files, problems } = validateProject({ root, paths: [] });
  try {
    const { project } = requireProject(root);
    if (!ok) return { finding: invalid(problems), project };
    const status = problems.length > 0 ? 'note' : 'ok';
    return { finding: { check: 'config', status, detail: `valid (${files.join(', ')})`, problems }, project };
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    if (error.code !== 'project_missing') return { finding: invalid(problems) };
    return { finding: fail(error.message, 'To write one: harnessie init', []) };
  }
}

function listRoutes(models: Models | undefined): Route[] {
  return Object.entries(models?.tiers ?? {}).flatMap(([tier, endpoints]) =>
    endpoints.map((endpoint, at) => ({ label: at === 0 ? tier : `${tier}, fallback ${at}`, endpoint })),
  );
}

function hasKey({ provider, apiKeyEnv }: Endpoint, env: NodeJS.ProcessEnv): boolean {
  return provider === 'mock' || apiKeyEnv === '' || Boolean(env[apiKeyEnv]?.trim());
}

function examineKeys(routes: readonly Route[], env: NodeJS.ProcessEnv): Finding[] {
  const keyed = routes.filter(({ endpoint }) => endpoint.provider !== 'mock' && endpoint.apiKeyEnv !== '');
  return [...new Map(keyed.map(({ endpoint }) => [endpoint.apiKeyEnv, hasKey(endpoint, env)]))].map(([name, set]) =>
    set
      ? { check: 'key', status: 'ok', detail: `${name} is set` }
      : { check: 'key', status: 'fail', detail: `${name} is not set`, remedy: `Set it: export ${name}=YOUR_KEY` },
  );
}

async function examineEndpoint({ label, endpoint }: Route, env: NodeJS.ProcessEnv): Promise<Finding> {
  if (endpoint.provider === 'mock') {
    return { check: 'endpoint', status: 'note', detail: `${label} is a scripted mock, which does no real work` };
  }
  const { probeEndpoint } = await import('../../egress/probe.ts');
  const outcome = await probeEndpoint(endpoint, env);
  const name = `${label} (${endpoint.modelId})`;
  if (outcome.kind === 'failure') {
    const remedy = outcome.remedy ?? suggestRemedy(outcome, endpoint);
    return { check: 'endpoint', status: 'fail', detail: `${name}: ${outcome.detail}`, remedy };
  }
  const unpriced = !endpoint.priced && endpoint.price.input === 0 && endpoint.price.output === 0;
  const notes = [
    outcome.note ?? [],
    listUnsentHeaders(endpoint, env),
    unpriced ? 'it has no price, so only the token ceiling binds it' : [],
  ].flat();
  return {
    check: 'endpoint',
    status: notes.length > 0 ? 'note' : 'ok',
    detail: [`${name} answers`, ...notes].join('; '),
  };
}

/** A header that the provider reads unasked is missed only when the server says so. */
function listUnsentHeaders({ provider, headerEnv }: Endpoint, env: NodeJS.ProcessEnv): string[] {
  const optional = protocolOf(provider)?.home?.headerVariables ?? {};
  return Object.entries(headerEnv)
    .filter(([name, variable]) => optional[name] !== variable && !env[variable]?.trim())
    .map(([name, variable]) => `${variable} is not set, so the header ${name} is not sent`);
}

async function examineServers(project: Project, env: NodeJS.ProcessEnv): Promise<Finding[]> {
  const tried = await tryServers(project, project.tools.mcpServers, { env });
  return tried.flatMap((server): Finding[] => {
    if (server instanceof OperatorError) return [describeError('mcp', server)];
    const { name, tools, read_only } = server.receipt;
    const listed = tools.map((tool) => (read_only.includes(tool) ? `${tool} (read-only)` : tool));
    return [
      {
        check: 'mcp',
        status: tools.length > 0 ? 'ok' : 'note',
        detail: `${name} offers ${listed.join(', ') || 'no tools'}`,
      },
      ...server.cautions.map((detail): Finding => ({ check: 'mcp', status: 'note', detail })),
    ];
  });
}

function suggestRemedy({ cause }: Failure, { apiKeyEnv }: Endpoint): string {
  switch (cause) {
    case 'auth':
      return apiKeyEnv
        ? `Put a key that this server accepts in ${apiKeyEnv}.`
        : 'The server wants a key. Name its variable with api_key_env in config/models.yaml.';
    case 'unreachable':
    case 'timeout':
      return 'Start the server, or mend base_url in config/models.yaml.';
    case 'rate_limit':
    case 'outage':
      return 'The server is there, but cannot serve now. Try again later.';
    default:
      return 'Check provider, base_url and model_id in config/models.yaml.';
  }
}
