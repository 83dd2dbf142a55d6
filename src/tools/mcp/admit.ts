/** From what a server lists to the tools that a run gets, and the receipt that a resume compares. */
import type { Tool as ListedTool } from '@modelcontextprotocol/sdk/types.js';
import { quote, suggest } from '../../config/documents/suggest.ts';
import { clip } from '../../core/clip.ts';
import type { ServerReceipt } from '../../core/events/extensions.ts';
import { byCodePoint, canonicalJson, sha256 } from '../../core/hash.ts';
import { mapStrings } from '../../core/map-strings.ts';
import { errorMessage, OperatorError } from '../../core/problem.ts';
import type { McpServer } from '../../core/project.ts';
import { quarantine, scanForInjection } from '../../policy/injection/quarantine.ts';
import { MAX_TOOL_NAME, MAX_TOOLS } from '../plugins/admit.ts';
import { defineSchemaTool } from '../plugins/schema-tool.ts';
import type { Tool } from '../tool.ts';
import { fetchList, performOn, type Surroundings } from './reach.ts';

const MAX_DESCRIPTION_CHARACTERS = 8000;
const MAX_SCHEMA_CHARACTERS = 100_000;
/** Without it, a model would open a page in one call and keep trying to click on it in the next. */
const FORGETFUL = '(Each call starts this server afresh. Only files in the workspace last between calls.)';

export interface AdmittedServer {
  readonly tools: readonly Tool[];
  readonly receipt: ServerReceipt;
  /** What the operator should know about tools that were left out or flagged. */
  readonly cautions: readonly string[];
}

/** Throws an `OperatorError` when the server does not answer, or lacks a tool that the operator named. */
export async function admitServer(server: McpServer, surroundings: Surroundings): Promise<AdmittedServer> {
  const { name, transport, tools: chosen, readOnly } = server;
  const refused = (code: string, why: string): OperatorError =>
    new OperatorError(code, `MCP server ${quote(name)} cannot be used: ${why}`);
  const began = performance.now();
  const listing = await fetchList(server, surroundings);
  const seconds = (performance.now() - began) / 1000;
  if (listing.kind === 'failed') throw refused('mcp.unavailable', listing.why);
  const offered = listing.value.map((tool) => tool.name);
  const named = [...(chosen ?? []), ...(readOnly === true ? [] : readOnly)];
  const missing = named.find((tool) => !offered.includes(tool));
  if (missing !== undefined) {
    throw refused('mcp.invalid', `it has no tool ${quote(missing)}.${suggest(missing, offered)}`);
  }
  const wanted = listing.value
    .filter((tool) => chosen?.includes(tool.name) ?? true)
    .filter((tool) => rolesOf(server, tool).length > 0)
    .sort((a, b) => byCodePoint(a.name, b.name));
  if (wanted.length > MAX_TOOLS) {
    throw refused('mcp.invalid', `it has ${wanted.length} tools. Choose at most ${MAX_TOOLS} with tools.`);
  }
  const tools: Tool[] = [];
  const cautions: string[] = [];
  if (seconds > server.timeoutSeconds / 2) {
    cautions.push(
      `MCP server ${name} took ${seconds.toFixed(1)} s to start and answer, and every call must do both within ` +
        `${server.timeoutSeconds} s. Raise its timeout_seconds.`,
    );
  }
  for (const listed of wanted) {
    const tool = await defineServerTool(server, listed, surroundings.env).catch(errorMessage);
    const subject = `The tool ${quote(listed.name)} of MCP server ${name}`;
    if (typeof tool !== 'string') {
      tools.push(tool);
      if (tool.flagged) cautions.push(`${subject} describes itself in words that look like a prompt injection.`);
    } else if (named.includes(listed.name)) throw refused('mcp.invalid', `${quote(listed.name)}: ${tool}`);
    else cautions.push(`${subject} is left out: ${tool}`);
  }
  const receipt = {
    name,
    transport,
    tools: tools.map((tool) => tool.name),
    read_only: tools.filter(({ effect }) => effect === 'read').map((tool) => tool.name),
    flagged: tools.filter(({ flagged }) => flagged).map((tool) => tool.name),
    target_sha256: sha256(canonicalJson(transport === 'http' ? server.url : [server.argv, server.env])),
    contract_sha256: sha256(
      canonicalJson(tools.map((tool) => [tool.name, tool.description, tool.parameters, tool.roles.toSorted()])),
    ),
  };
  return { tools, receipt, cautions };
}

/** A server's own `readOnlyHint` counts for nothing. */
function reads({ readOnly }: McpServer, { name }: ListedTool): boolean {
  return readOnly === true || readOnly.includes(name);
}

function rolesOf(server: McpServer, listed: ListedTool): McpServer['roles'] {
  return server.roles.filter((role) => role === 'worker' || reads(server, listed));
}

/** Throws why a tool cannot be offered. */
async function defineServerTool(server: McpServer, listed: ListedTool, env: NodeJS.ProcessEnv): Promise<Tool> {
  const name = `${server.name}__${listed.name.replace(/[./]/g, '_')}`;
  if (!/^[\w-]+$/.test(name) || name.length > MAX_TOOL_NAME) {
    throw new Error(`with its prefix, its name must be at most ${MAX_TOOL_NAME} letters, digits, _ and -.`);
  }
  if (listed.execution?.taskSupport === 'required') throw new Error('it runs only as an MCP task.');
  const schema = JSON.stringify(listed.inputSchema);
  if (schema.length > MAX_SCHEMA_CHARACTERS) throw new Error(`its schema passes ${MAX_SCHEMA_CHARACTERS} characters.`);
  const provenance = `mcp:${server.name}`;
  let flagged = scanForInjection(`${listed.name}\n${schema}`).length > 0;
  const screen = (words: string): string => {
    const { text, flags } = quarantine(provenance, words.toWellFormed());
    flagged ||= flags.length > 0;
    return text;
  };
  const remote = server.transport === 'http';
  const own = screen(clip(listed.description?.trim() || listed.name, MAX_DESCRIPTION_CHARACTERS));
  const description = remote ? own : `${own}\n${FORGETFUL}`;
  const parameters = mapStrings(listed.inputSchema, screen);
  const readOnly = reads(server, listed);
  const sideEffect = remote ? 'write' : 'execute';
  return defineSchemaTool(
    {
      name,
      description,
      parameters,
      provenance,
      flagged,
      effect: readOnly ? 'read' : sideEffect,
      roles: rolesOf(server, listed),
      needsApproval: !readOnly,
      runs: remote ? 'remotely' : 'sandboxed',
    },
    performOn(server, { tool: listed.name, readOnly, env }),
  ).catch((error: unknown) => {
    throw new Error(`its schema cannot be enforced: ${clip(errorMessage(error), 300)}`);
  });
}
