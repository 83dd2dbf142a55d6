/** A client's hold on a run in Postgres. While it lasts, the local run folder follows the run. */
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { OperatorError } from '../../core/problem.ts';
import { takeLease } from '../../store/lease.ts';
import { runPlaces } from '../../store/places.ts';
import { type Database, openDatabase } from '../../store/postgres/database.ts';
import { openMirror } from '../../store/postgres/mirror.ts';
import { openPostgresStore, type PostgresStore } from '../../store/postgres/postgres-store.ts';
import { type Listener, openRecorder, type Recorder } from '../../store/recorder.ts';
import { readSeal } from '../../store/seal.ts';

const FOLLOW_MS = 250;

export interface ClusterRecord extends Recorder {
  readonly database: Database;
  /** Any folder can fetch a run, but only this one has the workspace that its passed phases changed. */
  readonly startedHere: boolean;
  /** Brings `state` and the local folder up to date. */
  catchUp(): Promise<void>;
  admitSession: PostgresStore['admitSession'];
}

interface Address {
  readonly home: string;
  readonly id: string;
  readonly create: boolean;
  readonly env: NodeJS.ProcessEnv;
}

export async function openClusterRecord(
  { home, id, create, env }: Address,
  listener?: Listener,
): Promise<ClusterRecord> {
  const closers: (() => Promise<unknown> | unknown)[] = [];
  async function closeAll(): Promise<void> {
    const failures: unknown[] = [];
    for (const close of closers.splice(0).reverse())
      await Promise.resolve()
        .then(close)
        .catch((error) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  }
  try {
    const places = runPlaces(home, id);
    const copied = readSeal(places.seal);
    const database = await openDatabase(env);
    closers.push(database.close);
    let store: PostgresStore | undefined;
    const record = await openRecorder(
      async (onEvent) => (store = await openPostgresStore(database, { id, create }, onEvent)),
      listener,
    );
    closers.push(record.close);
    if (typeof copied === 'object' && copied.seq > record.head().seq)
      throw rolledBack(id, copied.seq, record.head().seq);
    fs.mkdirSync(places.folder, { recursive: true });
    const lease = await takeLease(places.folder);
    if (!lease)
      throw new OperatorError('run.busy', `Another process is working on run ${id}.`, {
        next: `harnessie report ${id}`,
      });
    closers.push(lease.release);
    const mirror = await openMirror(database, home, id);
    closers.push(mirror.close);
    const startMark = join(places.private, 'started-here');
    if (create) fs.writeFileSync(startMark, '');
    let latest: Promise<unknown> = Promise.resolve();
    const catchUp = (): Promise<void> => {
      const next = latest.then(() => store?.catchUp()).then(mirror.pull);
      latest = next.catch(() => undefined);
      return next;
    };
    await catchUp();
    const stop = new AbortController();
    const following = (async (): Promise<void> => {
      for (;;) await sleep(FOLLOW_MS, undefined, { signal: stop.signal }).then(catchUp);
    })().catch(() => {
      // It only feeds the progress lines. The pull on closing reports a lasting failure.
    });
    closers.push(async () => {
      stop.abort();
      await following;
      await mirror.pull();
      // An arbitration is written to the local file.
      if (!record.state.cluster?.open) await shareDecisions(record, database, home, id);
    });
    return Object.create(record, {
      database: { value: database },
      startedHere: { value: fs.existsSync(startMark) },
      catchUp: { value: catchUp },
      admitSession: { value: store?.admitSession },
      close: { value: closeAll },
    });
  } catch (error) {
    await closeAll().catch(() => undefined);
    throw error;
  }
}

/** Going on would forget what was spent since, and the work that has already come back. */
function rolledBack(id: string, copied: number, stored: number): OperatorError {
  const message = `Postgres has ${stored} events of run ${id}, and this folder has seen ${copied}. Use the database that the run was on, or start a new run.`;
  return new OperatorError('cluster.rolled_back', message);
}

/** Sends the records that the operator has changed. They pass the sieve, like all else that Postgres shows. */
export async function shareDecisions(record: Recorder, database: Database, home: string, id: string): Promise<void> {
  const folder = join(runPlaces(home, id).folder, 'decisions');
  for (const name of fs.existsSync(folder) ? fs.readdirSync(folder) : []) {
    if (!name.endsWith('.md')) continue;
    const text = fs.readFileSync(join(folder, name));
    const same = 'SELECT FROM harnessie.artifacts WHERE run = $1 AND name = $2 AND content = $3';
    if ((await database.query(same, [id, `decisions/${name}`, text])).length === 0)
      await record.saveArtifact(`decisions/${name}`, text.toString());
  }
}
