/** The connection to Postgres, which outlasts a restart of the server. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool, PoolClient, QueryResultRow } from 'pg';
import { loadPeer } from '../../core/optional-peer.ts';
import { errorCode, errorMessage, OperatorError } from '../../core/problem.ts';
import { MIGRATIONS } from './migrations.ts';

const URL_VARIABLE = 'HARNESSIE_POSTGRES_URL';
const PATIENCE_MS = 120_000;
/** A frozen worker must not hold a run's row for longer than this. */
export const IDLE_TRANSACTION_MS = 5000;
/** A machine that vanishes, such as a laptop that is closed, would otherwise keep its locks for two hours. */
const DROP_SILENT_PEER = '-c tcp_keepalives_idle=15 -c tcp_keepalives_interval=5 -c tcp_user_timeout=30000';
const MIGRATION_LOCK = 0x6861726e;
/** SQLSTATE classes of a lost connection, a server that is starting or stopping, and a lack of resources. */
const PASSING_STATE = /^(08|25P03|40|53|57)/;

export interface Database {
  readonly pool: Pool;
  readonly env: NodeJS.ProcessEnv;
  /** For a statement that is safe to repeat. */
  query<Row extends QueryResultRow>(text: string, values?: readonly unknown[]): Promise<Row[]>;
  /** For work that is safe to repeat. */
  transaction<T>(work: (client: PoolClient) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** The database could not be reached. Work that fails for this reason may be tried again elsewhere. */
export class StoreUnavailable extends OperatorError {
  constructor(cause: unknown) {
    super(
      'cluster.postgres_unavailable',
      `Postgres does not answer at ${URL_VARIABLE}: ${errorMessage(cause) || errorCode(cause)}`,
    );
  }
}

function isPassing(error: unknown): boolean {
  if (error instanceof OperatorError || error instanceof TypeError) return false;
  // Only an answer from the server has a severity. Anything else is the connection's failure.
  return !(error instanceof Error && 'severity' in error) || PASSING_STATE.test(errorCode(error) ?? '');
}

export async function patiently<T>(work: () => Promise<T>, patienceMs = PATIENCE_MS): Promise<T> {
  for (let waited = 0, wait = 100; ; waited += wait, wait = Math.min(2000, wait * 2)) {
    try {
      return await work();
    } catch (error) {
      if (!isPassing(error)) throw error;
      if (waited >= patienceMs) throw new StoreUnavailable(error);
      await sleep(wait);
    }
  }
}

/** An open transaction. If `first` fails the connection is dropped, which rolls it back. */
export async function begin<T>(pool: Pool, first: (client: PoolClient) => Promise<T>): Promise<[PoolClient, T]> {
  const client = await pool.connect();
  try {
    // Whatever the server's default, a statement that follows a lock must see all that was committed before it.
    const [, value] = await Promise.all([client.query('BEGIN ISOLATION LEVEL READ COMMITTED'), first(client)]);
    return [client, value];
  } catch (error) {
    client.release(true);
    throw error;
  }
}

export async function openDatabase(env: NodeJS.ProcessEnv): Promise<Database> {
  const connectionString = env[URL_VARIABLE];
  if (!connectionString) {
    const message = `Runs on a cluster are kept in Postgres. Set ${URL_VARIABLE}, such as postgres://user@host/harnessie.`;
    throw new OperatorError('cluster.no_postgres', message);
  }
  const { default: pg } = await loadPeer('pg', () => import('pg'));
  const pool = new pg.Pool({
    connectionString,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 15_000,
    options: DROP_SILENT_PEER,
    // Statements go out without waiting for each other's answers, so a run's row is locked for one round trip.
    pipeline: true,
    idle_in_transaction_session_timeout: IDLE_TRANSACTION_MS,
  });
  // A dropped connection also fails its next query, which is where it is handled.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  const once = async <T>(work: (client: PoolClient) => Promise<T>): Promise<T> => {
    const [client, value] = await begin(pool, async (each) => {
      const result = await work(each);
      await each.query('COMMIT');
      return result;
    });
    client.release();
    return value;
  };
  try {
    await patiently(() => once(migrate), 1000);
  } catch (error) {
    await pool.end();
    if (error instanceof OperatorError) throw error;
    const message = `Postgres refused the user or database of ${URL_VARIABLE}: ${errorMessage(error)}`;
    throw new OperatorError('cluster.postgres_refused', message);
  }
  return {
    pool,
    env,
    query: (text, values = []) => patiently(async () => (await pool.query(text, [...values])).rows),
    transaction: (work) => patiently(() => once(work)),
    close: (): Promise<void> => pool.end(),
  };
}

async function migrate(client: PoolClient): Promise<void> {
  // Any other encoding would fail at the first character that it lacks, in the middle of a run.
  const [{ server_encoding: encoding }] = (await client.query('SHOW server_encoding')).rows;
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
    const message = `The database of ${URL_VARIABLE} is encoded in ${encoding}. Use one that is encoded in UTF8.`;
    throw new OperatorError('cluster.postgres_refused', message);
  }
  await client.query('SELECT pg_advisory_xact_lock($1)', [MIGRATION_LOCK]);
  const { rows: tables } = await client.query("SELECT to_regclass('harnessie.migrations') AS found");
  if (!tables[0].found) {
    await client.query(
      'CREATE SCHEMA IF NOT EXISTS harnessie; CREATE TABLE harnessie.migrations (version integer PRIMARY KEY)',
    );
  }
  const { rows } = await client.query('SELECT coalesce(max(version), 0) AS version FROM harnessie.migrations');
  const version: number = rows[0].version;
  if (version > MIGRATIONS.length) {
    const message = `The database has schema ${version}, and this Harnessie knows up to ${MIGRATIONS.length}. Upgrade it.`;
    throw new OperatorError('cluster.newer_schema', message);
  }
  for (const [at, migration] of MIGRATIONS.entries()) {
    if (at < version) continue;
    await client.query(migration);
    await client.query('INSERT INTO harnessie.migrations VALUES ($1)', [at + 1]);
  }
}
