/** The official SDK's client, joined to `harnessie mcp` over real standard input and output. */
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished } from 'vitest';
import type { Json } from './model-wire.ts';
import { CLI, type TestProject } from './project.ts';

export async function connect({ root, home, env }: TestProject, ...flags: string[]) {
  const client = new Client({ name: 'test', version: '1.0.0' });
  const faults: Error[] = [];
  // Any line of standard output that is not a protocol message arrives here.
  client.onerror = (error) => faults.push(error);
  const args = [CLI, '--root', root, 'mcp', ...flags];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: home, env: env as Json, stderr: 'ignore' }),
  );
  onTestFinished(async () => {
    await client.close();
    expect(faults).toEqual([]);
  });

  /** The answer's data. The SDK's own refusals, which are plain text, come as `refused`. */
  async function ask(name: string, fields: object = {}): Promise<Json> {
    const result: Json = await client.callTool({ name, arguments: { ...fields } });
    expect(result.isError).toBe(result.structuredContent?.error !== undefined || !result.structuredContent);
    return result.structuredContent ?? { refused: result.content[0].text };
  }

  async function finish({ run_id }: Json): Promise<Json> {
    await ask('follow_run', { run_id, wait_seconds: 55 });
    return ask('read_report', { run_id });
  }

  return { client, ask, finish };
}
