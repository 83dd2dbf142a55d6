/** Throw-away projects with their own HOME, and a runner for the built command line. */
import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';

const CHECKOUT = resolve(import.meta.dirname, '../..');
export const CLI = join(CHECKOUT, 'dist/cli.js');

/** A command in a test ends before the optimising compiler has repaid its own work. */
const NODE_FLAGS = ['--no-opt'];

// biome-ignore lint/suspicious/noExplicitAny: tests read whatever fields an event or answer has
type Json = any;

export interface Result {
  /** Null when a signal ended the process. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, as they arrived. */
  output: string;
}

export type Running = Promise<Result> & { child: ChildProcessWithoutNullStreams };
export type TestProject = ReturnType<typeof makeFolder>;

/** `npm test` builds first. A lone `vitest run` would otherwise test yesterday's code. */
function buildIfStale() {
  const built = fs.statSync(CLI, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const stale = fs
    .readdirSync(join(CHECKOUT, 'src'), { recursive: true, encoding: 'utf8' })
    .some((file) => /(?<!\.test)\.ts$/.test(file) && fs.statSync(join(CHECKOUT, 'src', file)).mtimeMs > built);
  if (stale) execFileSync(process.execPath, [join(CHECKOUT, 'scripts/build.mjs')]);
}
buildIfStale();

/** An empty folder, removed after the test. It lies outside /tmp, which a sandbox hides whatever its policy. */
export function makeFolder() {
  const base = fs.realpathSync(fs.mkdtempSync('/var/tmp/harnessie-test-'));
  const [root, home, tmp] = [join(base, 'project'), join(base, 'home'), join(base, 'tmp')];
  for (const folder of [root, home, tmp]) fs.mkdirSync(folder);
  const env: NodeJS.ProcessEnv = {
    PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
    HOME: home,
    TMPDIR: tmp,
    LANG: 'C.UTF-8',
    TEST_KEY: 'made-up-key-for-tests',
  };
  const started: Running[] = [];
  onTestFinished(async () => {
    for (const { child } of started) child.kill('SIGKILL');
    await Promise.all(started);
    fs.rmSync(base, { recursive: true, force: true });
  });

  const path = (name: string) => resolve(root, name);
  const read = (name: string) => fs.readFileSync(path(name), 'utf8');
  const logPath = (id = runId()) => `runs/${id}/events.jsonl`;

  /** The run that started last. */
  function runId(): string {
    const born = (id: string) => fs.statSync(path(`runs/${id}`)).birthtimeMs;
    const id = fs
      .readdirSync(path('runs'))
      .sort((a, b) => born(a) - born(b))
      .at(-1);
    if (id === undefined) throw new Error('there is no run');
    return id;
  }

  const cli = (...args: string[]) => cliThrough([], ...args);

  /** `wrapper` is a command that starts the command after it, as `nice` does. */
  function cliThrough(wrapper: string[], ...args: string[]): Running {
    const [program = '', ...words] = [...wrapper, process.execPath, ...NODE_FLAGS, CLI, ...args];
    const child = spawn(program, words, { cwd: root, env });
    const text = { stdout: '', stderr: '', output: '' };
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].setEncoding('utf8').on('data', (data: string) => {
        text[stream] += data;
        text.output += data;
      });
    }
    const result = new Promise<Result>((done) => child.on('close', (code) => done({ ...text, code })));
    const running = Object.assign(result, { child });
    started.push(running);
    return running;
  }

  return {
    root,
    home,
    env,
    path,
    read,
    cli,
    cliThrough,
    runId,
    logPath,
    has: (name: string) => fs.existsSync(path(name)),
    /** An object is written as JSON, which is also YAML. */
    write(files: Record<string, string | Uint8Array | object>) {
      for (const [name, value] of Object.entries(files)) {
        fs.mkdirSync(dirname(path(name)), { recursive: true });
        const raw = typeof value === 'string' || value instanceof Uint8Array;
        fs.writeFileSync(path(name), raw ? value : JSON.stringify(value, null, 1));
      }
    },
    run: (...flags: string[]) => cli('run', 'workflow.yaml', '--goal', 'the goal', ...flags),
    resume: (...flags: string[]) => cli('resume', runId(), ...flags),
    /** Signals the command that started last. */
    kill: (signal: NodeJS.Signals = 'SIGKILL') => started.at(-1)?.child.kill(signal) ?? false,
    /** The whole lines of the last run's log: all of them, or one kind. */
    events: (kind?: string): Json[] =>
      read(logPath())
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
        .filter((event) => kind === undefined || event.kind === kind),
  };
}

/** A models.yaml with one tier, `mid`, served at `url`. */
export function modelsFor(url: string, tier: object = {}, budget: object = {}) {
  const route = { tier: 'mid', effort: 'medium' };
  const mid = { provider: 'openai-compat', model_id: 'test-model', base_url: url, api_key_env: 'TEST_KEY' };
  return {
    schema_version: 1,
    tiers: { mid: { ...mid, max_tokens: 4000, ...tier } },
    routing: { default: route, verify: route },
    budget: { max_usd: 100, max_tokens: 100_000_000, ...budget },
  };
}

/** A phase for the worker `alice`. */
export const work = (fields: object = {}) => ({ name: 'build', agent: 'alice', task: 'Do this: {goal}', ...fields });

/** A `verify` block with one check and one attempt. */
export const gate = (command: string, fields: object = {}) => ({
  max_attempts: 1,
  checks: [{ name: 'tests', command }],
  ...fields,
});

/** A project with workflow.yaml, the workers `alice` and `bob`, the verifier `judge`, and a real shell. */
export function makeProject(model: { url: string }, phases: object[], files: Record<string, string | object> = {}) {
  const project = makeFolder();
  fs.mkdirSync(project.path('workspace'));
  project.write({
    'agents/orchestrator.md': 'You plan.\n',
    'agents/workers/alice.md': 'You are alice.\n',
    'agents/workers/bob.md': 'You are bob.\n',
    'agents/verifiers/judge.md': 'You judge.\n',
    'config/models.yaml': modelsFor(model.url),
    'config/tools.yaml': { schema_version: 1, shell: { worker: 'any', verifier: 'any' } },
    'workflow.yaml': { schema_version: 1, name: 'case', phases },
    ...files,
  });
  return project;
}

/** Gives the result if the command exited with `code`, and otherwise fails with its output. */
export function exits(result: Result, code: number): Result {
  if (result.code !== code) throw new Error(`expected exit ${code}, got ${result.code}\n${result.output.slice(-3000)}`);
  return result;
}
