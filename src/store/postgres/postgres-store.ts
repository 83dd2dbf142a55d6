/** The RunStore of many machines. The client and each job open their own, over one shared log per process. */
import type { LoggedEvent } from '../../core/events.ts';
import { sha256 } from '../../core/hash.ts';
import { OperatorError } from '../../core/problem.ts';
import type { RunStore } from '../run-store.ts';
import type { Head } from '../seal.ts';
import type { Database } from './database.ts';
import { LeaseLost, leaseRun, type PostgresLease } from './leases.ts';
import { decryptMap, numberValue } from './map-cipher.ts';
import { openSharedLog, type SharedLog } from './shared-log.ts';

type OnEvent = (event: LoggedEvent) => void;

export interface PostgresStore extends RunStore {
  catchUp(): Promise<void>;
}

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
  const unfollow = log.follow(onEvent);
  return {
    catchUp: log.catchUp,
    append: (build): Promise<void> => log.append(lease.holder, build),
    head: (): Head => log.head(),
    numberFor: (value: string): number => numberValue(database.env, id, value),
    async readResult(hash: string): Promise<string> {
      const select = 'SELECT json FROM harnessie.results WHERE run = $1 AND hash = $2';
      const json = log.pendingResult(hash) ?? (await database.query<{ json: string }>(select, [id, hash]))[0]?.json;
      if (json !== undefined && sha256(json) === hash) return json;
      throw new OperatorError(
        'run.results_lost',
        `Postgres lacks a step that the log of run ${id} records, so it cannot be replayed.`,
      );
    },
    readMap: (): Promise<string | undefined> => readStoredMap(database, id),
    writeArtifact: (name: string, content: string): Promise<void> =>
      database.transaction(async (client) => {
        await client.query('SELECT 1 FROM harnessie.runs WHERE id = $1 FOR UPDATE', [id]);
        const { rowCount } = await client.query(
          `INSERT INTO harnessie.artifacts (run, name, content)
           SELECT $1, $2, $3 FROM harnessie.leases WHERE run = $1 AND holder = $4 AND coalesce(expires_at > clock_timestamp(), true)
           ON CONFLICT (run, name) DO UPDATE SET content = excluded.content, version = excluded.version`,
          [id, name, Buffer.from(content), lease.holder],
        );
        if (rowCount === 0) throw new LeaseLost(id);
      }),
    async close(): Promise<void> {
      unfollow();
      await lease.release();
    },
  };
}

export async function readStoredMap(database: Database, id: string): Promise<string | undefined> {
  const [row] = await database.query<{ map: Buffer | null }>('SELECT map FROM harnessie.runs WHERE id = $1', [id]);
  return row?.map ? decryptMap(database.env, id, row.map) : undefined;
}
