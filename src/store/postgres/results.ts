import { sha256 } from '../../core/hash.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Database } from './database.ts';

const KEPT_CHARACTERS = 16 << 20;

/** Reads a run's results by hash. The latest are kept, since every job of a plan reads that plan. */
export function openResults(database: Database, id: string): (hash: string) => Promise<string> {
  const kept = new Map<string, string>();
  let size = 0;

  async function fetchResult(hash: string): Promise<string> {
    const select = 'SELECT json FROM harnessie.results WHERE run = $1 AND hash = $2';
    const [row] = await database.query<{ json: string }>(select, [id, hash]);
    if (row && sha256(row.json) === hash) return row.json;
    const message = `Postgres lacks a step that the log of run ${id} records, so it cannot be replayed.`;
    throw new OperatorError('run.results_lost', message);
  }

  return async (hash) => {
    const json = kept.get(hash) ?? (await fetchResult(hash));
    if (!kept.delete(hash)) size += json.length;
    kept.set(hash, json);
    for (const [oldest, { length }] of kept) {
      if (size <= KEPT_CHARACTERS) break;
      kept.delete(oldest);
      size -= length;
    }
    return json;
  };
}
