/** A streamable HTTP MCP server on loopback, made with the SDK. It closes when the test ends. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';

interface ServedTool {
  description?: string;
  inputSchema?: object;
  annotations?: object;
  execution?: object;
  /** A string is sent as text, and an object as the whole result. */
  run?: (args: Record<string, unknown>, headers: IncomingHttpHeaders) => unknown;
}

/** `tools` may be changed while it serves. */
export async function serveMcp(tools: Record<string, ServedTool>) {
  const sessions = new Map<string, StreamableHTTPServerTransport>();

  async function open(headers: IncomingHttpHeaders) {
    const server = new Server({ name: 'test', version: '1.0.0' }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
      const all = Object.entries(tools).map(([name, tool]) => ({ name, inputSchema: { type: 'object' }, ...tool }));
      const at = Number(params?.cursor ?? 0);
      const end = at + mcp.pageSize;
      return { tools: all.slice(at, end), nextCursor: end < all.length ? String(end) : undefined };
    });
    server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
      mcp.calls.push(params);
      const result = (await tools[params.name]?.run?.(params.arguments ?? {}, headers)) ?? 'ok';
      return typeof result === 'string' ? { content: [{ type: 'text', text: result }] } : result;
    });
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    await server.connect(transport);
    return transport;
  }

  const http = createServer(async (request, response) => {
    mcp.headers.push(request.headers);
    if (mcp.instead) return mcp.instead(response);
    const transport = sessions.get(String(request.headers['mcp-session-id'])) ?? (await open(request.headers));
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => http.close().closeAllConnections());
  const mcp = {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`,
    tools,
    sessions,
    pageSize: 1,
    calls: [] as { name: string; arguments?: object }[],
    /** Of every request. */
    headers: [] as IncomingHttpHeaders[],
    /** Answers every request in the server's place. */
    instead: undefined as ((response: ServerResponse) => unknown) | undefined,
    dropConnections: () => http.closeAllConnections(),
  };
  return mcp;
}
