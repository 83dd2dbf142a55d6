/** One cluster for a file of tests. Workers are slow to start, so tests with the same settings share them. */
import { once } from 'node:events';
import fs from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, onTestFailed, onTestFinished, vi } from 'vitest';
import { serveModel } from '../support/model-server.ts';
import { CLI, makeProject, type TestProject } from '../support/project.ts';
import { makeBase, type Process, sql, startPostgres, startTemporal, startWorker } from './servers.ts';

export const MAP_KEY = 'a-made-up-key-for-the-map-in-tests';

export const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 300_000, interval: 100 });

/** A model's reply that waits until the test lets it go. */
export function makeLatch() {
  let open = () => {};
  const opened = new Promise<void>((done) => {
    open = done;
  });
  return { open, opened };
}

export type Worker = Process & { name: string; root: string };

interface WorkerOptions {
  queue?: string;
  flags?: string[];
  env?: NodeJS.ProcessEnv;
  /** Changes its copy of the project's settings. */
  prepare?(root: string): void;
}

export async function openCluster() {
  const base = makeBase();
  const workers: Worker[] = [];
  // Workers read the model's address once, so it stays the same and leads to the scripted model of the moment.
  let modelPort = 0;
  const front = createServer((socket) => {
    const back = connect(modelPort, '127.0.0.1');
    socket.pipe(back).pipe(socket);
    for (const each of [socket, back]) each.on('error', () => {}).on('close', () => [socket.destroy(), back.destroy()]);
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(front.address() as AddressInfo).port}`;
  const [postgres, temporal] = await Promise.all([startPostgres(base), startTemporal(base)]);
  afterAll(async () => {
    await Promise.all([...workers.map((worker) => worker.stop()), postgres.kill(), temporal.kill()]);
    front.close();
    fs.rmSync(base, { recursive: true, force: true });
  });
  const env = { HARNESSIE_POSTGRES_URL: postgres.address, HARNESSIE_MAP_KEY: MAP_KEY };
  let pool: Worker[] = [];
  let queues = 0;

  async function addWorker(project: TestProject, { queue = 'harnessie', ...options }: WorkerOptions): Promise<Worker> {
    const folder = fs.mkdtempSync(join(base, 'worker-'));
    const [root, HOME, TMPDIR] = [join(folder, 'project'), join(folder, 'home'), join(folder, 'tmp')];
    for (const each of [root, HOME, TMPDIR]) fs.mkdirSync(each);
    for (const name of ['agents', 'config'].filter(project.has))
      fs.cpSync(project.path(name), join(root, name), { recursive: true });
    options.prepare?.(root);
    const flags = [
      '--temporal',
      temporal.address,
      '--task-queue',
      queue,
      '--concurrency',
      '2',
      ...(options.flags ?? []),
    ];
    const started = await startWorker(CLI, root, { ...project.env, ...env, HOME, TMPDIR, ...options.env }, flags);
    const worker = { ...started, root, name: /Worker (\S+) is ready/.exec(started.output())?.[1] ?? '' };
    workers.push(worker);
    return worker;
  }

  /** Straight from Postgres, so that no local copy can hide anything. */
  async function events(project: TestProject, kind?: string) {
    const select = 'SELECT line FROM harnessie.events WHERE run = $1 ORDER BY seq';
    const all = (await sql(postgres.address, select, [project.runId()])).map(({ line }) => JSON.parse(line));
    return all.filter((event) => kind === undefined || event.kind === kind);
  }

  function enrol(project: TestProject): TestProject {
    Object.assign(project.env, env);
    // The jobs of a test that failed midway would hold the shared workers, and hang the next test.
    const end = 'UPDATE harnessie.runs SET session = NULL; DELETE FROM harnessie.leases';
    onTestFailed(async () => void (await sql(postgres.address, end).catch(() => undefined)));
    onTestFailed(() => console.log(workers.map((each) => `== ${each.name}\n${each.output().slice(-600)}`).join('\n')));
    return project;
  }

  return {
    base,
    url,
    postgres,
    temporal,
    events,
    enrol,
    /** The flags that send a run here. */
    flags: (queue = 'harnessie') => ['--temporal', temporal.address, '--task-queue', queue],
    newQueue: () => `queue-${++queues}`,
    async serve(script: Parameters<typeof serveModel>[0]) {
      const model = await serveModel(script);
      modelPort = Number(new URL(model.url).port);
      return model;
    },
    project: (phases: object[], files: Record<string, string | object> = {}) =>
      enrol(makeProject({ url }, phases, files)),
    /** Three workers on the default queue, of two jobs each. They keep the settings of the first project to ask. */
    async pool(project: TestProject): Promise<Worker[]> {
      const living = pool.filter(({ child }) => child.exitCode === null && child.signalCode === null);
      const added = await Promise.all(Array.from({ length: 3 - living.length }, () => addWorker(project, {})));
      pool = [...living, ...added];
      return pool;
    },
    /** One that ends with the test. */
    async worker(project: TestProject, options: WorkerOptions): Promise<Worker> {
      const worker = await addWorker(project, options);
      onTestFinished(async () => void (await worker.stop()));
      return worker;
    },
  };
}

/** Every file of a folder with its mode and text, and every folder. */
export function listTree(root: string): string[] {
  return fs
    .readdirSync(root, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((path) => {
      const stats = fs.lstatSync(join(root, path));
      if (stats.isSymbolicLink()) return `${path} -> ${fs.readlinkSync(join(root, path))}`;
      return `${path} ${stats.mode.toString(8)} ${stats.isFile() ? fs.readFileSync(join(root, path), 'hex') : ''}`;
    });
}
