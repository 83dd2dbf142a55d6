/** A run of the built command line whose scripted model, on loopback, makes one tool call each time it is told to. */
import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import fs from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';

export interface Session {
  readonly root: string;
  /** The milliseconds in the run's log from the model's turn to the tool's result. Throws if the call failed. */
  call(tool: string, args: object): Promise<number>;
}

type Files = Record<string, string>;
type Start = (files: Files) => Promise<Session>;

/** Ends every run that `use` started, and removes its project. */
export async function withSessions<T>(use: (start: Start) => Promise<T>): Promise<T> {
  const cleanups: (() => unknown)[] = [];
  try {
    return await use((files) => startSession(files, cleanups));
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

/** Distinct small files in the workspace, 100 to a folder. */
export function sourceFiles(count: number): Files {
  const path = (n: number): string => `workspace/src/part-${Math.floor(n / 100)}/file-${n}.txt`;
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [path(n), `file ${n}\n`]));
}

async function startSession(files: Files, cleanups: (() => unknown)[]): Promise<Session> {
  // A sandbox hides /tmp.
  const base = fs.realpathSync(fs.mkdtempSync('/var/tmp/harnessie-bench-'));
  cleanups.push(() => fs.rmSync(base, { recursive: true, force: true }));
  const [root, home] = [join(base, 'project'), join(base, 'home')];
  const server = createServer();
  const requests = on(server, 'request');
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanups.push(() => server.close().closeAllConnections());
  fs.mkdirSync(home);
  for (const [name, content] of Object.entries({ ...projectFiles(server.address() as AddressInfo), ...files })) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), content);
  }
  const child = spawn(process.execPath, [resolve('dist/cli.js'), 'run', 'workflow.yaml', '--goal', 'measure'], {
    cwd: root,
    env: { PATH: process.env.PATH, HOME: home, BENCH_KEY: 'made-up-key' },
  });
  const ended = Promise.all([text(child.stdout), text(child.stderr)]);
  cleanups.push(() => child.kill('SIGKILL') && ended);

  async function nextRequest(): Promise<ServerResponse> {
    const next = await Promise.race([requests.next(), ended]);
    if (Array.isArray(next)) throw new Error(`The run ended early.\n${next.join('')}`);
    await text(next.value[0]);
    return next.value[1];
  }

  let waiting = await nextRequest();
  let calls = 0;
  async function play(name: string, args: object): Promise<void> {
    const made = {
      index: 0,
      id: `call_${calls++}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
    };
    const choice = { index: 0, delta: { role: 'assistant', tool_calls: [made] }, finish_reason: 'tool_calls' };
    const chunk = JSON.stringify({ choices: [choice], usage: { prompt_tokens: 1, completion_tokens: 1 } });
    waiting.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
    waiting = await nextRequest();
  }
  await play('accept_task', {});
  return {
    root,
    call: (tool: string, args: object): Promise<number> => play(tool, args).then(() => timeLastCall(root)),
  };
}

function timeLastCall(root: string): number {
  const [log = ''] = fs
    .readdirSync(join(root, 'runs'))
    .map((id) => join(root, 'runs', id, 'events.jsonl'))
    .filter(fs.existsSync);
  const lines = fs.readFileSync(log, 'utf8').split('\n').slice(0, -1);
  const last = (kind: string): { ts: number; ok?: boolean } =>
    JSON.parse(lines.findLast((line) => JSON.parse(line).kind === kind) ?? '{}');
  const result = last('tool_result');
  if (!result.ok) throw new Error(`A measured call failed: ${JSON.stringify(result)}`);
  return (result.ts - last('model_turn').ts) * 1000;
}

function projectFiles({ port }: AddressInfo): Files {
  const route = { tier: 'mid', effort: 'medium' };
  const served = { base_url: `http://127.0.0.1:${port}`, api_key_env: 'BENCH_KEY' };
  const mid = { provider: 'openai-compat', model_id: 'scripted', max_tokens: 4000, ...served };
  const blast_radius = { max_files_touched: 10_000, max_edits_applied: 10_000, max_bytes_written: 10_000_000 };
  const phases = [{ name: 'build', agent: 'worker', task: '{goal}', max_steps: 1000, blast_radius }];
  const yaml = (value: object): string => JSON.stringify({ schema_version: 1, ...value });
  return {
    'agents/orchestrator.md': 'You plan.\n',
    'agents/workers/worker.md': 'You work.\n',
    'config/models.yaml': yaml({
      tiers: { mid },
      routing: { default: route },
      budget: { max_usd: 1, max_tokens: 1e8 },
    }),
    'config/tools.yaml': yaml({ shell: { worker: 'any' } }),
    'workflow.yaml': yaml({ name: 'bench', phases }),
  };
}
