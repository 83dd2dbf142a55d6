/** A scripted model on loopback that plays to any agent: it calls whichever shell tool the request offers. */
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { sendStream, verdict } from '../support/model-server.ts';
import { type Json, streamAnthropic, streamOpenai, streamResponses } from '../support/model-wire.ts';

const SHELLS: Record<string, (command: string) => object | string> = {
  Bash: (command) => ({ command }),
  bash: (command) => ({ command, description: 'Works on the task' }),
  exec_command: (cmd) => ({ cmd }),
  exec: (cmd) => `text((await tools.exec_command(${JSON.stringify({ cmd })})).output);`,
};

interface Asked {
  headers: IncomingHttpHeaders;
  body: Json;
  raw: string;
}

/** `command` gives the agent's nth command, or nothing once it should finish. Each reply bills `output` tokens. */
export async function serveUpstream(command: (nth: number) => string | undefined, output = 20) {
  const upstream = { url: '', asked: [] as Asked[], billed: 0 };
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const body = JSON.parse(raw);
    const tools: string[] = [body, ...(body.input ?? [])].flatMap(listTools);
    const judges = tools.includes('submit_verdict');
    const shell = tools.find((name) => Object.hasOwn(SHELLS, name));
    const line = shell && command(new Set(raw.match(/call_scripted_\d+/g)).size);
    if (!judges) upstream.asked.push({ headers: request.headers, body, raw });
    const calls = judges ? verdict().calls : line && [{ name: shell, args: SHELLS[shell](line) }];
    const cap = body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens ?? Infinity;
    const usage = { input: 100, output: Math.min(output, cap), cached: 0 };
    upstream.billed += usage.output;
    const id = `call_scripted_${upstream.asked.length}`;
    const turn = calls
      ? {
          calls: calls.map(({ name, args }) => ({ id, name, args: name === 'exec' ? args : JSON.stringify(args) })),
          usage,
        }
      : { text: 'It is done.', calls: [], usage };
    if (request.url?.includes('/messages')) sendStream(response, streamAnthropic(turn));
    else
      sendStream(response, request.url?.includes('/responses') ? announce(streamResponses(turn)) : streamOpenai(turn));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  upstream.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return upstream;
}

/** Adds what only other makers' clients read: ids, places, totals, and the start of each item. */
function announce([created, ...events]: Json[]): Json[] {
  const { response } = events.pop();
  const output = response.output.map(asCalled);
  const named = { id: 'resp_1', created_at: 1, model: 'scripted' };
  const { input_tokens, output_tokens } = response.usage;
  const usage = { ...response.usage, total_tokens: input_tokens + output_tokens };
  return [
    { ...created, response: { ...created.response, ...named } },
    ...output.flatMap((item: Json, output_index: number) => [
      { type: 'response.output_item.added', output_index, item },
      { type: 'response.output_item.done', output_index, item: { ...item, status: 'completed' } },
    ]),
    { type: 'response.completed', response: { ...response, ...named, output, incomplete_details: null, usage } },
  ];
}

/** Codex's `exec` takes JavaScript as it is. */
function asCalled({ arguments: input, ...item }: Json): Json {
  return item.name === 'exec' ? { ...item, type: 'custom_tool_call', input } : { ...item, arguments: input };
}

function listTools({ tools = [] }: Json): string[] {
  return tools.flatMap((tool: Json) => [(tool.function ?? tool).name, ...listTools(tool)]);
}
