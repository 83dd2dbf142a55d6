/** A real Postgres, a real Temporal and real workers, on loopback. The benchmark uses them too. */
import { type ChildProcess, execFileSync, type SpawnOptions, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import pg from 'pg';

const PATIENCE_MS = 180_000;

export interface Process {
  readonly child: ChildProcess;
  readonly exited: Promise<number | null>;
  output(): string;
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

export interface Server {
  /** A URL for Postgres, and `host:port` for Temporal. */
  readonly address: string;
  /** As a crash does. */
  kill(): Promise<unknown>;
  start(): Promise<void>;
}

const alive = new Map<ChildProcess, NodeJS.Signals>();
process.on('exit', () => {
  for (const [child, signal] of alive) child.kill(signal);
});

function launch(program: string, args: string[], options: SpawnOptions, last: NodeJS.Signals = 'SIGKILL'): Process {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  alive.set(child, last);
  let output = '';
  const keep = (data: unknown): string => (output += String(data));
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', keep);
  child.on('error', keep);
  const exited = new Promise<number | null>((done) => child.on('close', done)).finally(() => alive.delete(child));
  const stop = (signal = last): typeof exited => {
    child.kill(signal);
    return exited;
  };
  return { child, exited, stop, output: (): string => output };
}

/** Fails with the process's own words if it ends first. */
async function whenReady(started: Process, probe: () => Promise<unknown>): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; alive.has(started.child) && Date.now() < deadline; await sleep(50)) {
    if (await probe().catch(() => false)) return;
  }
  await started.stop();
  throw new Error(`${started.child.spawnfile} did not start. See docs/contributing.md.\n${started.output()}`);
}

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

// biome-ignore lint/suspicious/noExplicitAny: tests read whatever columns they ask for
export async function sql(url: string, text: string, values?: unknown[]): Promise<any[]> {
  const client = new pg.Client({ connectionString: url }).on('error', () => {});
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** Debian keeps the server's programs off the PATH. */
function findPostgres(): string {
  const debian = '/usr/lib/postgresql';
  const versions = fs.existsSync(debian) ? fs.readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : [];
  const found = versions.map((version) => join(debian, version, 'bin')).find((bin) => fs.existsSync(`${bin}/initdb`));
  return found ?? (spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout ?? '').trim();
}

/** Why the servers cannot be started here, if they cannot. */
export function findMissingServer(): string | undefined {
  if (spawnSync(join(findPostgres(), 'initdb'), ['--version']).status !== 0) return 'no Postgres server is installed';
  return spawnSync('temporal', ['--version']).status === 0 ? undefined : 'there is no temporal command on the PATH';
}

/** `folder` must be reachable by the postgres user, because Postgres does not run as root. */
export async function startPostgres(folder: string): Promise<Server> {
  const [bin, data, port] = [findPostgres(), join(folder, 'postgres'), await freePort()];
  const id = (flag: string): number => Number(execFileSync('id', [flag, 'postgres']));
  const user = process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
  fs.mkdirSync(data, { mode: 0o700 });
  if (user) fs.chownSync(data, user.uid, user.gid);
  const options = { ...user, cwd: data };
  const init = ['-D', data, '-U', 'harnessie', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  execFileSync(join(bin, 'initdb'), init, options);
  const address = `postgres://harnessie@127.0.0.1:${port}/postgres`;
  let server: Process | undefined;
  async function start(): Promise<void> {
    // SIGQUIT ends it without a checkpoint, so the next start recovers as after a crash.
    server = launch(
      join(bin, 'postgres'),
      ['-D', data, '-h', '127.0.0.1', '-p', `${port}`, '-k', ''],
      options,
      'SIGQUIT',
    );
    await whenReady(server, () => sql(address, 'SELECT 1'));
  }
  await start();
  return { address, start, kill: async (): Promise<unknown> => server?.stop() };
}

/** Its state is in `folder/temporal.db`. */
export async function startTemporal(folder: string): Promise<Server> {
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const args = [
    ...['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', `${port}`, '--namespace', 'other'],
    ...['--db-filename', join(folder, 'temporal.db'), '--log-level', 'error'],
    ...['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=NORMAL'],
    ...['--dynamic-config-value', 'frontend.enableServerVersionCheck=false'],
  ];
  let server: Process | undefined;
  async function start(): Promise<void> {
    server = launch('temporal', args, { env: { PATH: process.env.PATH, HOME: folder } });
    await whenReady(server, async () => {
      const connection = await Connection.connect({ address, connectTimeout: 500 });
      return connection.workflowService.describeNamespace({ namespace: 'default' }).finally(() => connection.close());
    });
  }
  await start();
  return { address, start, kill: async (): Promise<unknown> => server?.stop() };
}

/** Resolves once it takes jobs. */
export async function startWorker(cli: string, cwd: string, env: NodeJS.ProcessEnv, flags: string[]): Promise<Process> {
  const worker = launch(process.execPath, [cli, 'worker', ...flags], { cwd, env });
  await whenReady(worker, async () => worker.output().includes(' is ready on queue '));
  return worker;
}

/** Outside /tmp, which a sandbox hides. */
export function makeBase(): string {
  const base = fs.realpathSync(fs.mkdtempSync('/var/tmp/harnessie-cluster-'));
  fs.chmodSync(base, 0o711);
  return base;
}
