/** A plan of 200 packets on real workers, Temporal and Postgres, all on loopback. The model is scripted. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer, type Server as HttpServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import {
  findMissingServer,
  makeBase,
  sql,
  startPostgres,
  startTemporal,
  startWorker,
} from '../test/cluster/servers.ts';
import type { Row } from './support/measure.ts';

const PACKETS = 200;
const CONCURRENCY = 5;
const TURN_MS = 1000;
/** Accept, write, complete, and the verifier's verdict. */
const TURNS = 4;
const CLI = resolve('dist/cli.js');

interface Bench {
  readonly base: string;
  readonly postgres: string;
  readonly temporal: string;
}

interface Trial {
  /** With none, the run stays in one process. */
  readonly workers: number;
  readonly turnMs: number;
  readonly atOnce: number;
}

interface Asked {
  readonly tools: { function: { name: string } }[];
  readonly messages: { role: string; content: unknown }[];
}

export async function measure(): Promise<Row[]> {
  const missing = findMissingServer();
  if (missing) {
    console.log(`  SKIPPED: ${missing}. See docs/contributing.md.`);
    return [];
  }
  const base = makeBase();
  const [postgres, temporal] = await Promise.all([startPostgres(base), startTemporal(base)]);
  try {
    return await compare({ base, postgres: postgres.address, temporal: temporal.address });
  } finally {
    await Promise.all([postgres.kill(), temporal.kill()]);
    fs.rmSync(base, { recursive: true, force: true });
  }
}

async function compare(bench: Bench): Promise<Row[]> {
  const slow = (workers: number): Promise<number> => time(bench, { workers, turnMs: TURN_MS, atOnce: PACKETS });
  const [one, two, four] = [await slow(1), await slow(2), await slow(4)];
  console.log(
    `  Against one worker, two are ${(one / two).toFixed(2)} and four ${(one / four).toFixed(2)} times as fast.`,
  );
  const serial = async (workers: number): Promise<number> =>
    (await time(bench, { workers, turnMs: 0, atOnce: 1 })) / PACKETS;
  const [alone, onWorker] = [await serial(0), await serial(1)];
  console.log(`  A job costs ${(onWorker - alone).toFixed(0)} ms more on a worker than in one process.`);
  const flatOut = await time(bench, { workers: 4, turnMs: 0, atOnce: PACKETS });
  const latest = 'SELECT seq FROM harnessie.runs ORDER BY created_at DESC LIMIT 1';
  const events = Number((await sql(bench.postgres, latest))[0].seq);
  const perSecond = (count: number): string => ((count * 1000) / flatOut).toFixed(0);
  console.log(`  With no wait, four workers do ${perSecond(PACKETS)} jobs and ${perSecond(events)} events a second.`);
  const waiting = (PACKETS * TURNS * TURN_MS) / CONCURRENCY;
  return [
    { work: "one worker, against the model's waits alone", measured: one, baseline: waiting },
    { work: 'two workers, against one', measured: two, baseline: one },
    { work: 'four workers, against one', measured: four, baseline: one, target: 0.333 },
    { work: 'a job with no wait on a worker, against in one process', measured: onWorker, baseline: alone },
  ];
}

/** The milliseconds from the client's start to its exit. The workers are ready before it starts. */
async function time({ base, postgres, temporal }: Bench, { workers, turnMs, atOnce }: Trial): Promise<number> {
  const model = await serveModel(turnMs);
  const makeProject = (): string => writeProject(fs.mkdtempSync(join(base, 'project-')), model, atOnce);
  const root = makeProject();
  const env = { PATH: process.env.PATH, HOME: base, HARNESSIE_POSTGRES_URL: postgres, BENCH_KEY: 'made-up-key' };
  const there = workers === 0 ? [] : ['--temporal', temporal, '--task-queue', root];
  const flags = [...there, '--concurrency', `${CONCURRENCY}`];
  const started = await Promise.all(Array.from({ length: workers }, () => startWorker(CLI, makeProject(), env, flags)));
  try {
    const from = performance.now();
    const args = [CLI, 'run', 'workflow.yaml', '--goal', 'measure', ...there];
    await promisify(execFile)(process.execPath, args, { cwd: root, env, maxBuffer: 1 << 26 }).catch(({ stdout }) => {
      throw new Error(`The run did not pass.\n${String(stdout).slice(-2000)}`);
    });
    const elapsed = performance.now() - from;
    const made = fs.readdirSync(join(root, 'workspace')).length;
    if (made !== PACKETS) throw new Error(`The run made ${made} files, not ${PACKETS}.`);
    return elapsed;
  } finally {
    await Promise.all(started.map((worker) => worker.stop()));
    model.close().closeAllConnections();
  }
}

function chooseCall({ tools, messages }: Asked): [name: string, args: object] {
  const offers = (name: string): boolean => tools.some((tool) => tool.function.name === name);
  if (offers('submit_verdict'))
    return ['submit_verdict', { claims: [{ claim: 'The file exists.', status: 'met', evidence: 'scripted' }] }];
  if (offers('submit_packets')) {
    const ids = Array.from({ length: PACKETS }, (_, at) => `p${at}`);
    const packets = ids.map((id) => ({ id, task: `Write ${id}.`, acceptance: ['The file exists.'], writes: [id] }));
    return ['submit_packets', { packets }];
  }
  const step = messages.filter(({ role }) => role === 'assistant').length;
  const path = /Your packet: (p\d+)/.exec(JSON.stringify(messages))?.[1];
  if (step === 0) return ['accept_task', {}];
  return step === 1 ? ['write_file', { path, content: `${path}\n` }] : ['task_complete', { report: 'Written.' }];
}

async function serveModel(turnMs: number): Promise<HttpServer> {
  let calls = 0;
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const [name, args] = chooseCall(JSON.parse(body));
    if (turnMs > 0) await sleep(turnMs);
    const call = {
      index: 0,
      id: `call_${calls++}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
    };
    const choice = { index: 0, delta: { role: 'assistant', tool_calls: [call] }, finish_reason: 'tool_calls' };
    const usage = { prompt_tokens: body.length >> 2, completion_tokens: 20 };
    const chunk = JSON.stringify({ choices: [choice], usage });
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

function writeProject(root: string, model: HttpServer, atOnce: number): string {
  const served = { base_url: `http://127.0.0.1:${(model.address() as AddressInfo).port}`, api_key_env: 'BENCH_KEY' };
  const route = { tier: 'mid', effort: 'medium' };
  const yaml = (value: object): string => JSON.stringify({ schema_version: 1, ...value });
  const files = {
    'agents/orchestrator.md': 'You plan.\n',
    'agents/workers/worker.md': 'You work.\n',
    'agents/verifiers/judge.md': 'You judge.\n',
    'config/models.yaml': yaml({
      tiers: { mid: { provider: 'openai-compat', model_id: 'scripted', max_tokens: 4000, ...served } },
      routing: { default: route, verify: route },
      budget: { max_usd: 1, max_tokens: 1e8 },
    }),
    'workflow.yaml': yaml({
      name: 'bench',
      max_parallel: atOnce,
      phases: [{ name: 'build', mode: 'delegate', task: '{goal}', max_packets: PACKETS }],
    }),
  };
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), content);
  }
  return root;
}
