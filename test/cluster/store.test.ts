/** The Postgres store, on a real server. */
import fs from 'node:fs';
import { setImmediate as nextTick } from 'node:timers/promises';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import type { LoggedEvent } from '../../src/core/events.ts';
import { IDLE_TRANSACTION_MS, openDatabase } from '../../src/store/postgres/database.ts';
import { leaseJob } from '../../src/store/postgres/leases.ts';
import { MIGRATIONS } from '../../src/store/postgres/migrations.ts';
import { postgresObjects } from '../../src/store/postgres/object-server.ts';
import { openLeasedStore, openPostgresStore } from '../../src/store/postgres/postgres-store.ts';
import { openSharedLog } from '../../src/store/postgres/shared-log.ts';
import { openObjects } from '../../src/workspace/objects.ts';
import { shareObjects } from '../../src/workspace/shared-objects.ts';
import { applyChanges, EMPTY_TREE } from '../../src/workspace/tree.ts';
import { describeRunStore } from '../run-store-conformance.ts';
import { until } from './cluster.ts';
import { makeBase, sql, startPostgres } from './servers.ts';

const base = makeBase();
const postgres = await startPostgres(base);
afterAll(() => postgres.kill().then(() => fs.rmSync(base, { recursive: true })));
let databases = 0;

async function makeDatabase(options = '') {
  await sql(postgres.address, `CREATE DATABASE test${++databases} ${options}`);
  const url = postgres.address.replace(/postgres$/, `test${databases}`);
  /** Each call stands for another machine. */
  async function connect(key = 'k'.repeat(32)) {
    const database = await openDatabase({ HARNESSIE_POSTGRES_URL: url, HARNESSIE_MAP_KEY: key });
    onTestFinished(database.close);
    return database;
  }
  return { url, connect };
}

describeRunStore('Postgres', async () => {
  const { url, connect } = await makeDatabase();
  const select = 'SELECT content FROM harnessie.artifacts WHERE run = $1 AND name = $2';
  return {
    open: async (options, onEvent) => openPostgresStore(await connect(), options, onEvent),
    readArtifact: async (id, name) => String((await sql(url, select, [id, name]))[0].content),
  };
});

const note = (cause: string) => () => ({ events: [{ kind: 'run_interrupted', cause } as const] });
const LOST = { code: 'run.lease_lost' };

async function startRun() {
  const { url, connect } = await makeDatabase();
  const client = await openPostgresStore(await connect(), { id: 'run', create: true }, () => {});
  onTestFinished(client.close);
  await client.admitSession(1);
  async function take(job: string, attempt = 1, session = 1) {
    const database = await connect();
    const lease = await leaseJob(database, 'run', { job, session, turn: [attempt], seconds: 3000 });
    if (!lease) return undefined;
    const seen: LoggedEvent[] = [];
    const log = openSharedLog(database, 'run');
    return {
      seen,
      lease,
      ...(await openLeasedStore({ database, id: 'run', log, lease }, (event) => seen.push(event))),
    };
  }
  return { url, connect, client, take };
}

test('machines that start together migrate once, and an older Harnessie refuses a newer schema', async () => {
  const { url, connect } = await makeDatabase();
  await Promise.all([connect(), connect(), connect()]);
  const versions = await sql(url, 'SELECT version FROM harnessie.migrations ORDER BY 1');
  expect(versions).toEqual(MIGRATIONS.map((_, at) => ({ version: at + 1 })));
  await sql(url, 'INSERT INTO harnessie.migrations VALUES ($1)', [MIGRATIONS.length + 1]);
  await expect(connect()).rejects.toMatchObject({ code: 'cluster.newer_schema' });
});

test('a database that cannot hold every character is refused before any run', async () => {
  const { connect } = await makeDatabase("ENCODING 'LATIN1' TEMPLATE template0");
  await expect(connect()).rejects.toThrow('encoded in LATIN1');
});

test("the server drops a machine that vanishes, and its default isolation is not the store's", async () => {
  const { url, connect } = await makeDatabase();
  await sql(url, `ALTER DATABASE test${databases} SET default_transaction_isolation = 'repeatable read'`);
  const select =
    "SELECT current_setting('tcp_keepalives_idle') AS idle, current_setting('transaction_isolation') AS level";
  const { rows } = await (await connect()).transaction((client) => client.query(select));
  expect(rows).toEqual([{ idle: '15', level: 'read committed' }]);
});

test('a new step runs on a database that holds runs, and one that fails changes nothing', async () => {
  const { url, connect, client } = await startRun();
  await client.append(note('kept'));
  const steps = MIGRATIONS as string[];
  const released = steps.length;
  onTestFinished(() => void steps.splice(released));
  steps.push('ALTER TABLE harnessie.runs ADD later text', 'SELECT nonsense');
  await expect(connect()).rejects.toThrow('nonsense');
  await expect(sql(url, 'SELECT later FROM harnessie.runs')).rejects.toThrow('later');
  steps.pop();
  await connect();
  expect(await sql(url, 'SELECT seq, later FROM harnessie.runs')).toEqual([{ seq: '1', later: null }]);
});

test('appends of many machines make one chain, each built on all the earlier ones', async () => {
  const { take } = await startRun();
  const stores = await Promise.all(['a', 'b', 'c'].map((job) => take(job)));
  await Promise.all(
    stores.map(async (store) => {
      for (let count = 0; count < 30; count++) await store.append(() => note(`${store.seen.length}`)());
    }),
  );
  await stores[0].catchUp();
  expect(stores[0].seen).toMatchObject(Array.from({ length: 90 }, (_, at) => ({ seq: at + 1, cause: `${at}` })));
});

test.each(['is taken over', 'lapses', 'ends with its session'])('a lease that %s writes nothing', async (how) => {
  const { url, client, take } = await startRun();
  const store = await take('job');
  await store.append(note('held'));
  await store.writeArtifact('a.txt', 'held');
  if (how === 'is taken over') await take('job', 2);
  else if (how === 'lapses') await sql(url, "UPDATE harnessie.leases SET expires_at = now() WHERE job = 'job'");
  else await client.admitSession(undefined);
  await expect(store.append(() => ({ ...note('lost')(), map: 'lost' }))).rejects.toMatchObject(LOST);
  await expect(store.writeArtifact('a.txt', 'lost')).rejects.toMatchObject(LOST);
  expect(await store.lease.renew()).toBe(false);
  const kept = "SELECT seq, map, convert_from(content, 'utf8') AS text FROM harnessie.runs, harnessie.artifacts";
  expect(await sql(url, kept)).toEqual([{ seq: '1', map: null, text: 'held' }]);
});

test('a late try cannot take a job from its successor, nor any try a job of another session', async () => {
  const { take } = await startRun();
  const second = await take('job', 2);
  await expect(take('job', 1)).rejects.toMatchObject(LOST);
  expect(await take('job', 3, 2)).toBeUndefined();
  await second.append(note('still held'));
});

test('a client whose connection was lost cannot act once another has the run', async () => {
  const { url, connect, client } = await startRun();
  await sql(url, "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'");
  await until(async () => (await sql(url, "SELECT FROM pg_locks WHERE locktype = 'advisory'")).length === 0);
  onTestFinished((await openPostgresStore(await connect(), { id: 'run', create: false }, () => {})).close);
  await expect(client.append(note('late'))).rejects.toMatchObject(LOST);
  await expect(client.admitSession(undefined)).rejects.toMatchObject(LOST);
});

test('a process that is too busy to keep its transaction gives up the lock, and still makes its append', async () => {
  const { take } = await startRun();
  const store = await take('job');
  const appended = store.append(note('patient'));
  await nextTick();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, IDLE_TRANSACTION_MS + 1000);
  await appended;
  expect(store.seen).toMatchObject([{ seq: 1, cause: 'patient' }]);
});

test('the map opens only with its key, and only as the map of its own run', async () => {
  const { url, connect, client } = await startRun();
  await client.append(() => ({ events: [], map: 'dana@clinic.org' }));
  await client.close();
  await sql(url, "INSERT INTO harnessie.runs (id, map) SELECT 'other', map FROM harnessie.runs");
  for (const [id, key, code] of [
    ['run', 'x'.repeat(32), 'cluster.wrong_map_key'],
    ['run', 'short', 'cluster.no_map_key'],
    ['other', undefined, 'cluster.wrong_map_key'],
  ]) {
    const store = await openPostgresStore(await connect(key), { id, create: false }, () => {});
    await expect(store.readMap().finally(store.close)).rejects.toMatchObject({ code });
  }
});

test('a tree reaches another machine whole or not at all, and a file past the limit is refused by name', async () => {
  const { url, connect } = await makeDatabase();
  const machine = async () =>
    shareObjects(openObjects(fs.mkdtempSync(`${base}/objects-`)), postgresObjects(await connect()));
  const first = await machine();
  const content = Buffer.from([0, 255, 92, 34]);
  const file = { kind: 'file', mode: 0o644, size: 4, hash: await first.writeBlob(content) } as const;
  const tree = applyChanges(EMPTY_TREE, [{ path: 'a', after: file }]);
  await first.saveTree(tree);
  const second = await machine();
  expect((await second.loadTree(tree.hash)).get('a')).toEqual(file);
  expect(await second.readBlob(file.hash)).toEqual(content);
  const large = applyChanges(tree, [{ path: 'large', after: { ...file, size: (128 << 20) + 1 } }]);
  await expect(first.saveTree(large, tree)).rejects.toThrow('large is over 128 MiB');
  await sql(url, "UPDATE harnessie.objects SET content = 'other' WHERE kind = 'blob'");
  await expect((await machine()).loadTree(tree.hash)).rejects.toMatchObject({ code: 'workspace.object_damaged' });
});
