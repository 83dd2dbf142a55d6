/** Removes files from Postgres. Runs share them by hash, so one goes only when no remaining run leads to it. */
import type { PoolClient } from 'pg';
import type { ObjectKind } from '../../core/object-server.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Change } from '../../core/tree.ts';
import type { Database } from './database.ts';

const PAGE = 200;

/** Every hash in the records of the runs $1, whatever field holds it. */
const NAMED = `SELECT DISTINCT found[1] AS hash FROM (
    SELECT line AS text FROM harnessie.events WHERE run = ANY($1)
    UNION ALL SELECT json FROM harnessie.results WHERE run = ANY($1)
  ) AS texts, regexp_matches(text, '[0-9a-f]{64,}', 'g') AS found`;

/** A client holds an advisory lock on its run, and workers hold leases that they keep renewing. */
const ACTIVE = `SELECT id FROM harnessie.runs
  WHERE EXISTS (SELECT FROM harnessie.leases WHERE run = id AND expires_at > clock_timestamp())
  OR hashtextextended(id, 0) IN (SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory')
  ORDER BY id LIMIT 1`;

export interface Removal {
  readonly files: number;
  readonly bytes: number;
}

/** A run whose log up to `seq`, and the objects `hashes` that it names, are safe on some machine. */
export interface CopiedRun {
  readonly id: string;
  readonly seq: number;
  readonly hashes: readonly string[];
}

/** The objects that a run's record names. Nothing for a run that is absent, or whose files were removed. */
export async function listStored(
  { query }: Database,
  id: string,
): Promise<{ kind: ObjectKind; hash: string }[] | undefined> {
  if ((await query('SELECT FROM harnessie.runs WHERE id = $1 AND removed IS NULL', [id])).length === 0)
    return undefined;
  return query(`SELECT kind, hash FROM harnessie.objects WHERE hash IN (${NAMED}) ORDER BY hash`, [[id]]);
}

/** What `listStored` gave before the run's files were removed, if they were. */
export async function listRemoved({ query }: Database, id: string): Promise<string[] | undefined> {
  const [row] = await query<{ removed: string[] | null }>('SELECT removed FROM harnessie.runs WHERE id = $1', [id]);
  return row?.removed ?? undefined;
}

export async function markRestored({ query }: Database, id: string): Promise<void> {
  await query('UPDATE harnessie.runs SET removed = NULL WHERE id = $1', [id]);
}

/** An active run may rely on a file that its log does not name yet, so nothing is removed while there is one. */
export function removeFiles(database: Database, runs: readonly CopiedRun[], dryRun: boolean): Promise<Removal> {
  const ids = runs.map(({ id }) => id);
  return database.transaction(async (client) => {
    await client.query('SET LOCAL idle_in_transaction_session_timeout = 60000');
    // A run that starts meanwhile waits here, before it can find a file present.
    await client.query('LOCK harnessie.objects');
    const { rows: lengths } = await client.query('SELECT id, seq FROM harnessie.runs WHERE id = ANY($1)', [ids]);
    const grown = runs.find((run) => lengths.some(({ id, seq }) => id === run.id && Number(seq) !== run.seq));
    const active = (await client.query(ACTIVE)).rows[0] ?? grown;
    if (active) {
      const message = `Run ${active.id} is active in Postgres, so no file was removed there. Wait for it to end.`;
      throw new OperatorError('clean.cluster_busy', message, { next: `harnessie report ${active.id}` });
    }
    const needed = await listNeeded(client, ids);
    const spare = 'harnessie.objects WHERE NOT EXISTS (SELECT FROM unnest($1::text[]) AS needed(id) WHERE id = hash)';
    const measure = `SELECT count(*) AS files, coalesce(sum(octet_length(content)), 0) AS bytes FROM ${spare} AND kind = 'blob'`;
    const [{ files, bytes }] = (await client.query(measure, [needed])).rows;
    if (!dryRun) {
      await client.query(`DELETE FROM ${spare}`, [needed]);
      const mark = 'UPDATE harnessie.runs SET removed = $2, session = NULL WHERE id = $1';
      for (const { id, hashes } of runs) await client.query(mark, [id, hashes]);
    }
    return { files: Number(files), bytes: Number(bytes) };
  });
}

async function listNeeded(client: PoolClient, without: readonly string[]): Promise<string[]> {
  const others = 'SELECT id FROM harnessie.runs WHERE removed IS NULL AND id <> ALL($1)';
  const kept = (await client.query(others, [without])).rows.map(({ id }) => id);
  const named = (await client.query<{ hash: string }>(NAMED, [kept])).rows.map(({ hash }) => hash);
  const needed = new Set(named);
  const trees = new Set(named);
  const select = "SELECT content FROM harnessie.objects WHERE kind = 'tree' AND hash = ANY($1)";
  for (const waiting = named; waiting.length > 0; ) {
    for (const { content } of (await client.query<{ content: Buffer }>(select, [waiting.splice(-PAGE)])).rows) {
      const { parent, changes }: { parent: string; changes: Change[] } = JSON.parse(content.toString());
      if (!trees.has(parent)) waiting.push(parent);
      trees.add(parent);
      needed.add(parent);
      for (const { after } of changes) if (after?.kind === 'file') needed.add(after.hash);
    }
  }
  return [...needed];
}
