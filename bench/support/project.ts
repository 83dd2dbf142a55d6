/** Throw-away projects, and the scripted model on loopback that their runs talk to. */
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';

export type Files = Record<string, string>;
type Cleanup = () => unknown;
export type Defer = (cleanup: Cleanup) => void;

export type Call = readonly [tool: string, args: object];

export interface Request {
  readonly body: string;
  /** On the clock of `performance.now()`, when its last byte came. */
  readonly arrived: number;
  /** Whether the conversation holds no turn of the model yet. */
  readonly opening: boolean;
  call(tool: string, args: object): void;
  callAll(calls: readonly Call[]): void;
}

export const RUN = ['run', 'workflow.yaml', '--goal', 'measure'];

export async function withCleanup<T>(use: (defer: Defer) => Promise<T>): Promise<T> {
  const cleanups: Cleanup[] = [];
  try {
    return await use((cleanup) => void cleanups.push(cleanup));
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

/** Gives the project's root. Its home folder lies beside it. The default is not /tmp, which a sandbox hides. */
export function makeProject(files: Files, defer: Defer, parent = '/var/tmp'): string {
  const base = fs.realpathSync(fs.mkdtempSync(join(parent, 'harnessie-bench-')));
  defer(() => fs.rmSync(base, { recursive: true, force: true }));
  const root = join(base, 'project');
  for (const folder of [root, join(base, 'home')]) fs.mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), content);
  }
  return root;
}

export function listRuns(root: string): string[] {
  return fs.readdirSync(join(root, 'runs')).filter((id) => fs.existsSync(join(root, 'runs', id, 'events.jsonl')));
}

export function yaml(value: object): string {
  return JSON.stringify({ schema_version: 1, ...value });
}

/** Starts the model, and gives the files of a project that uses it. It answers requests for a summary by itself. */
export async function serveModel(onRequest: (request: Request) => void, defer: Defer): Promise<Files> {
  let calls = 0;
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const arrived = performance.now();
    const { stream, tools = [], messages } = JSON.parse(body);
    function answer(message: object, finish_reason: string): void {
      const choice = { index: 0, [stream ? 'delta' : 'message']: { role: 'assistant', ...message }, finish_reason };
      const usage = { prompt_tokens: Math.ceil(body.length / 4), completion_tokens: 20 };
      const reply = JSON.stringify({ choices: [choice], usage });
      response.writeHead(200, { 'content-type': stream ? 'text/event-stream' : 'application/json' });
      response.end(stream ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply);
    }
    if (tools.length === 0) return answer({ content: 'Work was done.' }, 'stop');
    function callAll(made: readonly Call[]): void {
      const tool_calls = made.map(([name, args], index) => {
        return { index, id: `call_${calls++}`, type: 'function', function: { name, arguments: JSON.stringify(args) } };
      });
      answer({ tool_calls }, 'tool_calls');
    }
    onRequest({
      body,
      arrived,
      opening: !messages.some(({ role }: { role: string }) => role === 'assistant'),
      call: (name, args) => callAll([[name, args]]),
      callAll,
    });
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }), 'listening');
  defer(() => server.close().closeAllConnections());
  return projectFiles(server.address() as AddressInfo);
}

/** The shortest conversation that passes a phase. */
export function acceptThenComplete({ opening, call }: Request): void {
  if (opening) call('accept_task', {});
  else call('task_complete', { report: 'Done.' });
}

function projectFiles({ port }: AddressInfo): Files {
  const route = { tier: 'mid', effort: 'medium' };
  const served = { base_url: `http://127.0.0.1:${port}`, api_key_env: 'BENCH_KEY' };
  const mid = { provider: 'openai-compat', model_id: 'scripted', max_tokens: 4000, ...served };
  const blast_radius = { max_files_touched: 10_000, max_edits_applied: 10_000, max_bytes_written: 10_000_000 };
  const phases = [{ name: 'build', agent: 'worker', task: '{goal}', max_steps: 20_000, blast_radius }];
  return {
    'agents/orchestrator.md': 'You plan.\n',
    'agents/workers/worker.md': 'You work.\n',
    'config/models.yaml': yaml({
      tiers: { mid },
      routing: { default: route },
      budget: { max_usd: 1, max_tokens: 1e10 },
    }),
    'config/tools.yaml': yaml({ shell: { worker: 'any' } }),
    'workflow.yaml': yaml({ name: 'bench', phases }),
  };
}
