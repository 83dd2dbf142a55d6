import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

export interface LiveModel {
  baseUrl: string;
  modelId: string;
  /** Whether it is our own llama-server, which speaks both protocols. */
  served: boolean;
  /** What our own server has printed. */
  log(): string;
  stop(): void;
}

const CACHE = join(homedir(), '.cache', 'harnessie');

/** For a model that is asked in plain text. It copies most of what it writes, which drafts from the prompt speed up. */
const PLAIN_FLAGS =
  '--chat-template chatml --temp 0.2 --spec-type ngram-simple --spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m 8';

/** `plain` names a SmolLM2 model to serve without tools. */
export async function serveModel(window = 8192, plain?: string): Promise<LiveModel> {
  const { HARNESSIE_OPENAI_COMPAT_BASE_URL: given, HARNESSIE_OPENAI_COMPAT_MODEL: modelId = 'live' } = process.env;
  if (given) return { baseUrl: given, modelId, served: false, log: () => '', stop() {} };

  const program = process.env.LLAMA_SERVER || 'llama-server';
  if (spawnSync(program, ['--version']).error) {
    throw new Error(
      `${program} was not found. Install llama.cpp, or set LLAMA_SERVER or HARNESSIE_OPENAI_COMPAT_BASE_URL.`,
    );
  }
  fs.mkdirSync(CACHE, { recursive: true });
  // The default model's own template has no place for tools.
  const { HARNESSIE_LIVE_GGUF: file } = process.env;
  const template = file ? [] : ['--chat-template-file', join(import.meta.dirname, 'chat-template.jinja')];
  const model = [file || fetchModel(plain ?? 'SmolLM2-135M-Instruct'), ...(plain ? PLAIN_FLAGS.split(' ') : template)];
  const port = await findFreePort();
  const logPath = join(CACHE, 'llama-server.log');
  const log = fs.openSync(logPath, 'w');
  const flags = `--host 127.0.0.1 --port ${port} --offline --jinja --ctx-size ${window} --parallel 1 --threads 1 --seed 1`;
  const server = spawn(program, ['--model', ...model, ...flags.split(' ')], { stdio: ['ignore', log, log] });
  fs.closeSync(log);

  const origin = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${origin}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode !== null) throw new Error(`llama-server ended. See ${logPath}.`);
    await setTimeout(250);
  }
  return {
    baseUrl: `${origin}/v1`,
    modelId,
    served: true,
    log: () => fs.readFileSync(logPath, 'utf8'),
    // In the middle of a request it outlasts SIGTERM.
    stop: () => void server.kill('SIGKILL'),
  };
}

function fetchModel(name: string) {
  const model = join(CACHE, `${name.toLowerCase()}-q8_0.gguf`);
  if (fs.existsSync(model)) return model;
  const python = join(CACHE, 'venv', 'bin', 'python');
  execFileSync('python3', ['-m', 'venv', join(CACHE, 'venv')], { stdio: 'inherit' });
  execFileSync(python, ['-m', 'pip', 'install', '--quiet', 'gguf', 'huggingface_hub'], { stdio: 'inherit' });
  execFileSync(python, [join(import.meta.dirname, 'convert-model.py'), name, model], { stdio: 'inherit' });
  return model;
}

async function findFreePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
