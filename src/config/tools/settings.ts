import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import type { Problem } from '../../core/problem.ts';
import type { ToolSettings } from '../../core/project.ts';
import { type DocumentKind, hasErrors, type Reporter, readDocument } from '../documents/document.ts';
import { schemaVersion, seconds, text, uniqueList } from '../documents/fields.ts';
import { deepFreeze } from '../documents/freeze.ts';
import { salvage } from '../documents/schema-issues.ts';
import { followLinks, isInside } from '../documents/source-file.ts';
import { mcpServers, resolveServers } from './mcp-servers.ts';

const program = z.string().regex(/^[^\s*]+$/, { error: 'Name one program, without arguments or wildcards.' });
const shellPolicy = z
  .union([z.literal('any'), uniqueList(program)], { error: 'Expected "any", or a list of programs such as [ls, git].' })
  .describe('"any" is a real shell. A list names the programs that may be started, with no shell around them.');

/** Litter escapes lanes, fences and limits, so a glob that matches every name would switch those off. */
const litterGlob = z.string().regex(/^(?!!)(?![*?./]*$)/, {
  error: 'Write a glob such as "*.log", without a leading `!` and with more than wildcards.',
});

const schema = z.strictObject({
  schema_version: schemaVersion,
  shell: z.strictObject({ worker: shellPolicy.optional(), verifier: shellPolicy.optional() }).optional(),
  timeouts: z
    .strictObject({
      command_seconds: seconds.positive().optional().describe('For run_shell. Default 300.'),
      check_seconds: seconds.positive().optional().describe('For each check of a gate. Default 600.'),
      agent_seconds: seconds.positive().optional().describe('For each start of an outside agent. Default 3600.'),
    })
    .optional(),
  setup: text.optional().describe('Installs the dependencies on each worker of a run on many machines.'),
  read_only_paths: uniqueList(text).default([]).describe('Paths outside the workspace that commands may read.'),
  litter: uniqueList(litterGlob).default([]).describe('Name globs of caches and build by-products.'),
  mcp_servers: mcpServers.optional().describe('By name. Their tools are offered as NAME__TOOL.'),
});

export const TOOLS: DocumentKind<z.output<typeof schema>> = {
  schema,
  isGuard: (path) => path[0] === 'shell' || path[0] === 'mcp_servers',
};

export const DEFAULT_TOOL_SETTINGS: ToolSettings = deepFreeze({
  shell: { worker: ['ls', 'cat', 'grep', 'pytest', 'python3', 'git'], verifier: ['ls', 'cat', 'grep', 'pytest'] },
  commandTimeoutSeconds: 300,
  checkTimeoutSeconds: 600,
  agentTimeoutSeconds: 3600,
  readOnlyPaths: [],
  litter: [],
  mcpServers: [],
});

function resolveReadOnly(report: Reporter, written: readonly string[], root: string): string[] {
  return written.flatMap((entry, index) => {
    const at = ['read_only_paths', index];
    const path = /^~(?:\/|$)/.test(entry) ? join(homedir(), entry.slice(1)) : resolve(root, entry);
    if (!existsSync(path)) {
      report.warn(at, 'tools.no_effect', 'This path does not exist, so it is left out.');
      return [];
    }
    if ([root, homedir()].some((hidden) => isInside(followLinks(path), followLinks(hidden)))) {
      const message = 'This would show commands all of the home folder or the project. Name the folder that they need.';
      report.error(at, 'tools.path_too_wide', message);
    }
    return [path];
  });
}

interface Loading {
  /** For each role that the file leaves out. */
  readonly shell?: ToolSettings['shell'];
  readonly optional?: boolean;
}

export function loadToolSettings(
  path: string,
  root: string,
  { shell = DEFAULT_TOOL_SETTINGS.shell, optional = true }: Loading = {},
): { tools?: ToolSettings; problems: Problem[] } {
  const document = readDocument(path, TOOLS, { root, optional });
  const { problems } = document;
  const written = document.value ?? salvage(schema, document.raw);
  if (!written) return { problems };
  for (const [role, policy] of Object.entries(written.shell ?? {})) {
    if (policy === 'any' || !policy.includes('any')) continue;
    document.warn(
      ['shell', role],
      'tools.no_effect',
      'In a list, "any" names a program. For a shell, drop the brackets.',
    );
  }
  const tools = {
    shell: { ...shell, ...written.shell },
    commandTimeoutSeconds: written.timeouts?.command_seconds ?? DEFAULT_TOOL_SETTINGS.commandTimeoutSeconds,
    checkTimeoutSeconds: written.timeouts?.check_seconds ?? DEFAULT_TOOL_SETTINGS.checkTimeoutSeconds,
    agentTimeoutSeconds: written.timeouts?.agent_seconds ?? DEFAULT_TOOL_SETTINGS.agentTimeoutSeconds,
    readOnlyPaths: resolveReadOnly(document, written.read_only_paths, root),
    litter: written.litter,
    setup: written.setup,
    mcpServers: resolveServers(document, document.value?.mcp_servers ?? new Map(), root),
  };
  return hasErrors(problems) ? { problems } : { tools, problems };
}
