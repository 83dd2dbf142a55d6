/**
 * A session lasts for one request. Nothing of a server outlives the diff that judges it, no agent meets another's
 * state, and a resume has nothing to rebuild.
 */

import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  type CallToolResult,
  CallToolResultSchema,
  type ContentBlock,
  type Tool as ListedTool,
  ListToolsResultSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { dropColour } from '../../core/colour.ts';
import { mapStrings } from '../../core/map-strings.ts';
import { packagePath } from '../../core/package-path.ts';
import { errorMessage } from '../../core/problem.ts';

/** All that a server may send in one session. */
export const MAX_SESSION_BYTES = 10 * 1024 * 1024;
export const TOO_LARGE = 'it sent more than 10 MiB';
const { version } = JSON.parse(fs.readFileSync(packagePath('package.json'), 'utf8'));
const MAX_PAGES = 100;
/** The SDK's own limit must never come first. */
const NEVER_MS = 2 ** 31 - 1;

export type Ask<T> = (client: Client, options: RequestOptions) => Promise<T>;
export type ServerOutcome<T> =
  { readonly kind: 'answer'; readonly value: T } | { readonly kind: 'failed'; readonly why: string };

export interface ServerReply {
  readonly isError: boolean;
  readonly text: string;
}

/**
 * The client offers no sampling, elicitation or roots, so a server can ask nothing of a model or a person.
 * `signal` ends the session, and its reason says why. The caller closes the transport.
 */
export async function holdSession<T>(
  transport: Transport,
  ask: Ask<T>,
  signal: AbortSignal,
): Promise<ServerOutcome<T>> {
  const client = new Client({ name: 'harnessie', version });
  const options = { signal, timeout: NEVER_MS };
  try {
    await client.connect(transport, options);
    return { kind: 'answer', value: await ask(client, options) };
  } catch (error) {
    return { kind: 'failed', why: errorMessage(signal.aborted ? signal.reason : error) };
  }
}

export const listTools: Ask<ListedTool[]> = async (client, { signal, timeout }) => {
  let tools: ListedTool[] = [];
  let cursor: string | undefined;
  for (let page = 0; page < MAX_PAGES; page++) {
    // The SDK never removes its listener, so each page gets a signal of its own.
    const options = { signal: signal && AbortSignal.any([signal]), timeout };
    const listed = await client.request({ method: 'tools/list', params: { cursor } }, ListToolsResultSchema, options);
    tools = tools.concat(listed.tools);
    cursor = listed.nextCursor;
    if (!cursor) return tools;
  }
  throw new Error(`its list of tools runs past ${MAX_PAGES} pages`);
};

export function callTool(name: string, args: unknown): Ask<ServerReply> {
  const params = { name, arguments: args as Record<string, unknown> };
  return async (client, options) =>
    toReply(await client.request({ method: 'tools/call', params }, CallToolResultSchema, options));
}

function toReply({ content, structuredContent, isError = false }: CallToolResult): ServerReply {
  const hasText = content.some(({ type }) => type === 'text');
  const structured =
    !hasText && structuredContent ? [JSON.stringify(mapStrings(structuredContent, dropColour), leaveOutData)] : [];
  return { isError, text: [...content.map(renderBlock), ...structured].join('\n') };
}

/** Servers repeat their media blocks in the structured result. */
function leaveOutData(_: string, value: unknown): unknown {
  const { type, mimeType } = Object(value);
  return type === 'image' || type === 'audio' ? { type, mimeType } : value;
}

/** Only text can be screened, so nothing else reaches a model. */
function renderBlock(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource':
      return 'text' in block.resource ? block.resource.text : `[binary resource left out: ${block.resource.uri}]`;
    case 'resource_link':
      return `[resource ${block.name}: ${block.uri}]`;
    default:
      return `[${block.type} left out: ${block.mimeType}]`;
  }
}
