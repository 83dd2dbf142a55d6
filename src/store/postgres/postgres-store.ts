/** The RunStore of many machines. The client and each job open their own, over one shared log per process. */
import type { LoggedEvent } from '../../core/events.ts';
import { OperatorError } from '../../core/problem.ts';
import type { RunStore } from '../run-store.ts';
import type { Head } from '../seal.ts';
import type { Database } from './database.ts';
import { admitSession, LeaseLost, leaseRun, type PostgresLease } from './leases.ts';
import { decryptMap, numberValue } from './map-cipher.ts';
import { openSharedLog, type SharedLog } from './shared-log.ts';

type OnEvent = (event: LoggedEvent) => void;

export interface PostgresStore extends RunStore {
  catchUp(): Promise<void>;
  admitSession(session: number | undefined): Promise<void>;
}

/** Under the run's row lock, so that versions are committed in their order and a copy of the run misses none. */
const WRITE_ARTIFACT = `WITH locked AS (SELECT id FROM harnessie.runs WHERE id = $1 FOR NO KEY UPDATE),
  held AS (SELECT FROM harnessie.leases WHERE run = (SELECT id FROM locked) AND holder = $4
    AND coalesce(expires_at > clock_timestamp(), true) FOR SHARE)
  INSERT INTO harnessie.artifacts (run, name, content) SELECT $1, $2, $3 FROM held
  ON CONFLICT (run, name) DO UPDATE SET content = excluded.content, version = excluded.version RETURNING 1`;

export async function hasRun(database: Database, id: string): Promise<boolean> {
  return (await database.query('SELECT 1 FROM harnessie.runs WHERE id = $1', [id])).length > 0;
}

/** As the run's one client. */
export async function openPostgresStore(
  database: Database,
  { id, create }: { id: string; create: boolean },
  onEvent: OnEvent,
): Promise<PostgresStore> {
  if (create) await database.pool.query('INSERT INTO harnessie.runs (id) VALUES ($1)', [id]);
  else if (!(await hasRun(database, id))) {
    throw new OperatorError('run.unknown', `There is no run "${id}" in this database.`, { next: 'harnessie runs' });
  }
  return openLeasedStore(
    { database, id, log: openSharedLog(database, id), lease: await leaseRun(database, id) },
    onEvent,
  );
}

interface Leased {
  readonly database: Database;
  readonly id: string;
  readonly log: SharedLog;
  readonly lease: PostgresLease;
}

export async function openLeasedStore({ database, id, log, lease }: Leased, onEvent: OnEvent): Promise<PostgresStore> {
  await log.catchUp().catch(async (error: unknown) => {
    await lease.release();
    throw error;
  });
  let released: Promise<void> | undefined;
  const unfollow = log.follow(onEvent);
  return {
    catchUp: log.catchUp,
    append: (build): Promise<void> => log.append(lease.holder, build),
    head: (): Head => log.head(),
    numberFor: (value: string): number => numberValue(database.env, id, value),
    readResult: log.readResult,
    readMap: (): Promise<string | undefined> => readStoredMap(database, id),
    async writeArtifact(name: string, content: string): Promise<void> {
      const written = await database.query(WRITE_ARTIFACT, [id, name, Buffer.from(content), lease.holder]);
      if (written.length === 0) throw new LeaseLost(id);
    },
    admitSession: (session): Promise<void> => admitSession(database, id, lease, session),
    async close(): Promise<void> {
      unfollow();
      released ??= lease.release();
      await released;
    },
  };
}

export async function readStoredMap(database: Database, id: string): Promise<string | undefined> {
  const [row] = await database.query<{ map: Buffer | null }>('SELECT map FROM harnessie.runs WHERE id = $1', [id]);
  return row?.map ? decryptMap(database.env, id, row.map) : undefined;
}
