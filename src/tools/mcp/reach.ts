/** The two things that are asked of a server, by either transport: its list of tools, and one call. */

import fs from 'node:fs';
import { join } from 'node:path';
import type { Tool as ListedTool } from '@modelcontextprotocol/sdk/types.js';
import { clip } from '../../core/clip.ts';
import type { McpServer, StdioServer } from '../../core/project.ts';
import { type Refusal, refuse } from '../../core/refusal.ts';
import { withScratch } from '../../sandbox/backend.ts';
import type { Profile } from '../../sandbox/sandbox.ts';
import { lendTools } from '../../toolchains/ecosystems.ts';
import { MAX_ERROR_CHARACTERS, type Perform, toOutput } from '../plugins/schema-tool.ts';
import type { ToolOutput } from '../tool.ts';
import type { Toolbox } from '../toolbox.ts';
import { askRemote } from './http.ts';
import { callTool, listTools, type ServerOutcome, type ServerReply } from './session.ts';
import { prepareExchange } from './stdio.ts';

/** A first start is the slowest, and its failure refuses the whole run. */
const MIN_LISTING_SECONDS = 30;
const SANDBOX_HINT =
  'It lists its tools in an empty folder of the sandbox, with no network. Install it first, and if it lies outside ' +
  "the system's folders and toolchains, add its folder to read_only_paths.";

export interface Surroundings extends Pick<Toolbox, 'sandbox' | 'signal'>, Pick<Profile, 'extraReadOnly' | 'private'> {
  readonly env: NodeJS.ProcessEnv;
}

export async function fetchList(declared: McpServer, surroundings: Surroundings): Promise<ServerOutcome<ListedTool[]>> {
  const server = { ...declared, timeoutSeconds: Math.max(declared.timeoutSeconds, MIN_LISTING_SECONDS) };
  const outcome = await (server.transport === 'http'
    ? askRemote(server, listTools, surroundings)
    : listConfined(server, surroundings));
  return outcome.kind === 'failed' ? { ...outcome, why: clip(outcome.why, MAX_ERROR_CHARACTERS) } : outcome;
}

/** Descriptions go to every model, so the server is shown no file that it could copy into them. */
async function listConfined(server: StdioServer, surroundings: Surroundings): Promise<ServerOutcome<ListedTool[]>> {
  const { sandbox, signal, extraReadOnly } = surroundings;
  const admission = await sandbox();
  if (admission.kind === 'unavailable') {
    return { kind: 'failed', why: 'no sandbox works here, and a stdio server never runs without one.' };
  }
  return withScratch(async (scratch) => {
    const workspace = join(scratch(), 'empty');
    fs.mkdirSync(workspace);
    const bare = { workspace, mountAt: workspace, readOnly: [], hidden: [], shared: [], network: false };
    const { command, conclude } = prepareExchange(server, listTools);
    const ran = await admission.sandbox.run(
      { ...bare, lend: lendTools, extraReadOnly, private: surroundings.private },
      command,
      signal,
    );
    if (ran.kind === 'not_started') return { kind: 'failed', why: ran.detail };
    const outcome = await conclude(ran);
    return outcome.kind === 'failed' ? { ...outcome, why: `${outcome.why}\n${SANDBOX_HINT}` } : outcome;
  });
}

interface Target {
  /** By the server's own name. */
  readonly tool: string;
  readonly readOnly: boolean;
  readonly env: NodeJS.ProcessEnv;
}

export function performOn(server: McpServer, { tool, readOnly, env }: Target): Perform {
  function toResult(outcome: ServerOutcome<ServerReply>, notice?: string): ToolOutput | Refusal {
    const note = notice ? `\n[${notice}]` : '';
    if (outcome.kind === 'answer' && !outcome.value.isError) return toOutput(outcome.value.text + note);
    const doubt = readOnly ? '' : ' The call may have partly taken effect.';
    const detail =
      outcome.kind === 'answer'
        ? outcome.value.text
        : `MCP server ${server.name} failed.${doubt} Cause: ${outcome.why}`;
    return refuse('tool_exception', clip(detail, MAX_ERROR_CHARACTERS).toWellFormed() + note);
  }

  return async (args, { external, serve, signal }, sideEffect) => {
    const ask = callTool(tool, args);
    if (server.transport === 'http') {
      return external({ sideEffect, work: async () => toResult(await askRemote(server, ask, { env, signal })) });
    }
    const { command, conclude } = prepareExchange(server, ask);
    const ran = await serve(command, { readOnly });
    return ran.kind === 'refusal' ? ran : toResult(await conclude(ran), ran.notice);
  };
}
