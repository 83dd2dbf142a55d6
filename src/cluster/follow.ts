import fs from 'node:fs';
import { listRunHomes } from '../run/homes.ts';
import { isInPostgres } from '../store/places.ts';
import { findRepositoryHome } from '../workspace/git/repository.ts';

/**
 * Refreshes the local copies of runs that are kept in Postgres: one run, fetched if it is new here, or all that this
 * folder knows. Without a database's address the copies are read as they are.
 */
export async function followCluster(root: string, runId: string | undefined, env: NodeJS.ProcessEnv): Promise<void> {
  if (!env.HARNESSIE_POSTGRES_URL) return;
  const known = listRunHomes(root).filter((run) => (runId ?? run.runId) === run.runId);
  const copies = known.filter(({ home, runId: id }) => isInPostgres(home, id));
  const home = fs.existsSync(`${root}/config/models.yaml`) ? root : (findRepositoryHome(root) ?? root);
  const wanted = runId !== undefined && known.length === 0 && /^[\w-]+$/.test(runId) ? [{ home, runId }] : copies;
  if (wanted.length > 0) await (await import('../run/postgres/pull.ts')).pullRuns(wanted, env);
}
