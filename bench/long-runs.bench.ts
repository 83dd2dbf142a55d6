/** What long conversations send. These rows are sizes, not times, so they are printed and judged here. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import type { Row } from './support/measure.ts';

const FILES = 200;
const WINDOW = 32_768;

interface Tally {
  reads: number;
  sent: number;
  repeated: number;
  overflows: number;
  summaries: number;
}

export async function measure(): Promise<Row[]> {
  const short = await converse(200, Infinity, {});
  show('200 reads of 8 KB', short, short.sent <= 35e6 && short.repeated / short.sent >= 0.85);
  for (const [name, tier] of Object.entries({ declared: { context_window: WINDOW }, 'not declared': {} })) {
    const long = await converse(1000, WINDOW, tier);
    show(`1,000 reads in a 32k window, ${name}`, long, long.reads === 1000);
  }
  return [];
}

function show(work: string, { sent, repeated, overflows, summaries }: Tally, met: boolean): void {
  if (!met) process.exitCode = 1;
  const size = `${(sent / 1e6).toFixed(1)} MB, ${((100 * repeated) / sent).toFixed(0)}% repeated`;
  console.log(`  ${met ? 'met' : 'MISSED'}  ${work}: ${size}, ${overflows} overflows, ${summaries} summaries`);
}

/** The scripted server counts four bytes a token, and refuses a prompt and output cap that pass `window`. */
async function converse(reads: number, window: number, tier: object): Promise<Tally> {
  const tally: Tally = { reads: 0, sent: 0, repeated: 0, overflows: 0, summaries: 0 };
  let before: string[] = [];
  const server = createServer(async (request, response) => {
    const { tools = [], messages, max_tokens } = JSON.parse(await text(request));
    const parts = [tools, ...messages].map((part) => JSON.stringify(part));
    const size = parts.join('').length;
    const changed = parts.findIndex((part, at) => part !== before[at]);
    tally.sent += size;
    const tokens = Math.ceil(size / 4);
    if (tokens + max_tokens > window) {
      tally.overflows++;
      return void response.writeHead(400).end('{"error":{"code":"context_length_exceeded"}}');
    }
    tally.repeated += parts.slice(0, changed < 0 ? undefined : changed).join('').length;
    before = parts;
    if (tools.length === 0) tally.summaries++;
    const delta = tools.length === 0 ? { content: 'Files were read.' } : { tool_calls: [nextCall(tally, reads)] };
    const usage = { prompt_tokens: tokens, completion_tokens: 20 };
    const chunk = JSON.stringify({ choices: [{ delta, finish_reason: 'stop' }], usage });
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const base = fs.realpathSync(fs.mkdtempSync('/var/tmp/harnessie-bench-'));
  try {
    const cwd = join(base, 'project');
    writeProject(cwd, { ...tier, base_url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
    const args = [resolve('dist/cli.js'), 'run', 'workflow.yaml', '--goal', 'Read the files.'];
    await promisify(execFile)(process.execPath, args, { cwd, env: { PATH: process.env.PATH, HOME: base } });
    return tally;
  } finally {
    server.close().closeAllConnections();
    fs.rmSync(base, { recursive: true, force: true });
  }
}

function nextCall(tally: Tally, reads: number): object {
  const [name, args] =
    tally.reads < reads
      ? ['read_file', { path: `f${tally.reads++ % FILES}.txt` }]
      : ['task_complete', { report: 'Read.' }];
  return { index: 0, id: `call_${tally.reads}`, function: { name, arguments: JSON.stringify(args) } };
}

function writeProject(root: string, tier: object): void {
  const yaml = (value: object): string => JSON.stringify({ schema_version: 1, ...value });
  const files: Record<string, string> = {
    'agents/orchestrator.md': 'You plan.\n',
    'agents/workers/worker.md': 'You work.\n',
    'config/models.yaml': yaml({
      tiers: { mid: { provider: 'openai-compat', model_id: 'scripted', api_key_env: '', max_tokens: 4000, ...tier } },
      routing: { default: { tier: 'mid', effort: 'medium' } },
      budget: { max_usd: 1, max_tokens: 1e8 },
    }),
    'workflow.yaml': yaml({
      name: 'bench',
      phases: [{ name: 'read', agent: 'worker', task: '{goal}', max_steps: 1010 }],
    }),
  };
  for (let n = 0; n < FILES; n++)
    files[`workspace/f${n}.txt`] = `Some words fill this line of file ${n}.\n`.repeat(250).slice(0, 8192);
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), content);
  }
}
