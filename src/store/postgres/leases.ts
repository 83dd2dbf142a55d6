/** Who may write to a run. Every append checks its lease under the run's row lock, so a lost one cannot write. */
import { randomUUID } from 'node:crypto';
import { OperatorError } from '../../core/problem.ts';
import { type Database, patiently } from './database.ts';

const CLIENT = '(client)';

export interface JobClaim {
  readonly job: string;
  readonly session: number;
  /** It grows with each try of a job, so that a late starter cannot take the lease from its successor. */
  readonly turn: readonly number[];
  readonly seconds: number;
}

export interface PostgresLease {
  readonly holder: string;
  /** False once it is lost. */
  renew(): Promise<boolean>;
  release(): Promise<void>;
}

/** For what the operator says to a run. It takes no step, so it need exclude no other writer. */
export const OPERATOR_LEASE: PostgresLease = { holder: '(operator)', renew: async () => true, release: async () => {} };

export class LeaseLost extends OperatorError {
  constructor(runId: string) {
    super('run.lease_lost', `Another process has taken over this part of run ${runId}, or the run was stopped.`);
  }
}

/**
 * Gives nothing once the session has ended. It is one statement, so the run's row is never held while this process is
 * busy, and an append of the earlier holder comes wholly before it or not at all.
 */
export async function leaseJob(
  database: Database,
  runId: string,
  { job, session, turn, seconds }: JobClaim,
): Promise<PostgresLease | undefined> {
  const holder = randomUUID();
  const [found] = await database.query<{ open: boolean; taken: boolean }>(
    `WITH open AS (SELECT id FROM harnessie.runs WHERE id = $1 AND session = $6 FOR NO KEY UPDATE),
     taken AS (
       INSERT INTO harnessie.leases AS held SELECT id, $2, $3, $4, clock_timestamp() + make_interval(secs => $5) FROM open
       ON CONFLICT (run, job) DO UPDATE SET turn = $3, holder = $4, expires_at = excluded.expires_at
       WHERE held.turn < $3 OR held.holder = $4 RETURNING 1)
     SELECT EXISTS (SELECT FROM open) AS open, EXISTS (SELECT FROM taken) AS taken`,
    [runId, job, [session, ...turn], holder, seconds, session],
  );
  if (!found?.open) return undefined;
  if (!found.taken) throw new LeaseLost(runId);
  const renewal = `UPDATE harnessie.leases SET expires_at = clock_timestamp() + make_interval(secs => $4)
    WHERE run = $1 AND job = $2 AND holder = $3 AND expires_at > clock_timestamp() RETURNING 1`;
  return {
    holder,
    renew: async (): Promise<boolean> => (await database.query(renewal, [runId, job, holder, seconds])).length === 1,
    // It lapses by itself, and the job's next round has a higher turn.
    release: async (): Promise<void> => {},
  };
}

/** An advisory lock keeps a second client out and ends with its process. The row fences one whose connection was lost. */
export async function leaseRun(database: Database, runId: string): Promise<PostgresLease> {
  const holder = randomUUID();
  const connection = await patiently(() => database.pool.connect());
  try {
    const { rows } = await connection.query('SELECT pg_try_advisory_lock(hashtextextended($1, 0)) AS taken', [runId]);
    if (!rows[0].taken) {
      throw new OperatorError('run.busy', `Another process is working on run ${runId}.`, {
        next: `harnessie report ${runId}`,
      });
    }
    await database.transaction(async (client) => {
      await client.query('SELECT 1 FROM harnessie.runs WHERE id = $1 FOR NO KEY UPDATE', [runId]);
      const upsert = `INSERT INTO harnessie.leases VALUES ($1, $2, '{}', $3, NULL) ON CONFLICT (run, job) DO UPDATE SET holder = $3`;
      await client.query(upsert, [runId, CLIENT, holder]);
    });
  } catch (error) {
    connection.release(true);
    throw error;
  }
  return {
    holder,
    renew: async (): Promise<boolean> => true,
    async release(): Promise<void> {
      // If the connection is gone, so is its lock.
      await connection.query('SELECT pg_advisory_unlock_all()').catch(() => undefined);
      connection.release(true);
    },
  };
}

/** Lets the workers of one session take jobs. With none, every worker's lease ends at once. Only the client may. */
export async function admitSession(
  database: Database,
  runId: string,
  client: PostgresLease,
  session: number | undefined,
): Promise<void> {
  await database.transaction(async (connection) => {
    const { rows } = await connection.query('SELECT session FROM harnessie.runs WHERE id = $1 FOR NO KEY UPDATE', [
      runId,
    ]);
    const held = 'SELECT FROM harnessie.leases WHERE run = $1 AND job = $2 AND holder = $3';
    if ((await connection.query(held, [runId, CLIENT, client.holder])).rowCount === 0) throw new LeaseLost(runId);
    if ((rows[0].session ?? undefined) === session) return;
    await connection.query('UPDATE harnessie.runs SET session = $2 WHERE id = $1', [runId, session]);
    await connection.query('DELETE FROM harnessie.leases WHERE run = $1 AND job <> $2', [runId, CLIENT]);
  });
}
