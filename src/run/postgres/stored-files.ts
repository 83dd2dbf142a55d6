/** Moves the files of runs from Postgres to this machine for good, and back again when such a run is resumed. */
import fs from 'node:fs';
import { join } from 'node:path';
import { hasRunPassed } from '../../core/state.ts';
import { requireSoundChain } from '../../store/chain.ts';
import { runPlaces } from '../../store/places.ts';
import { type Database, openDatabase } from '../../store/postgres/database.ts';
import { postgresObjects } from '../../store/postgres/object-server.ts';
import {
  type CopiedRun,
  listRemoved,
  listStored,
  markRestored,
  type Removal,
  removeFiles,
} from '../../store/postgres/stored-files.ts';
import { readRun } from '../../store/read-run.ts';
import { copyObjects, shareObjects } from '../../workspace/shared-objects.ts';
import type { Objects } from '../../workspace/workspace.ts';
import { objectsOf } from '../wire.ts';
import { pullRuns } from './pull.ts';

export interface StoredCleaning extends Removal {
  readonly runs: readonly string[];
}

interface Request {
  readonly runs: readonly { readonly home: string; readonly runId: string }[];
  /** `passed` takes only runs that passed and were started in their folder. */
  readonly choose: 'passed' | 'all';
  readonly dryRun: boolean;
  readonly env: NodeJS.ProcessEnv;
}

export async function cleanStoredFiles({ runs, choose, dryRun, env }: Request): Promise<StoredCleaning> {
  await pullRuns(runs, env);
  const database = await openDatabase(env);
  try {
    const copied: CopiedRun[] = [];
    for (const { home, runId: id } of runs) {
      let seq = 0;
      const { state, chain } = await readRun(home, id, (event) => {
        seq = event.seq;
      });
      const startedHere = fs.existsSync(join(runPlaces(home, id).private, 'started-here'));
      if (
        choose === 'passed' &&
        (chain.faults.length > 0 || !startedHere || state.cluster?.open || !hasRunPassed(state))
      )
        continue;
      requireSoundChain(id, chain);
      const stored = await listStored(database, id);
      if (!stored) continue;
      const shared = shareObjects(objectsOf(home), postgresObjects(database));
      for (const { kind, hash } of dryRun ? [] : stored)
        await (kind === 'tree' ? shared.loadTree(hash) : shared.readBlob(hash));
      copied.push({ id, seq, hashes: stored.map(({ hash }) => hash) });
    }
    const removal = copied.length > 0 ? await removeFiles(database, copied, dryRun) : { files: 0, bytes: 0 };
    return { runs: copied.map(({ id }) => id), ...removal };
  } finally {
    await database.close();
  }
}

/** Only what Postgres had goes back: the local store also holds files that never leave this machine. */
export async function restoreStoredFiles(database: Database, id: string, local: Objects): Promise<void> {
  const removed = await listRemoved(database, id);
  if (!removed) return;
  await copyObjects(local, shareObjects(local, postgresObjects(database)), removed);
  await markRestored(database, id);
}
