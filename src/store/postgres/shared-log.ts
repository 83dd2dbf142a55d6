/**
 * One process's view of a run's chain. Its jobs share it, so the log is read once, and the appends that they make
 * meanwhile go in one transaction. Each is built under the run's row lock, on every earlier event of every machine:
 * that is what makes one chain and one budget.
 */
import type { PoolClient } from 'pg';
import type { LoggedEvent } from '../../core/events.ts';
import { sha256 } from '../../core/hash.ts';
import { OperatorError } from '../../core/problem.ts';
import { mergeMaps } from '../boundary.ts';
import { chainEvents, requireKnownFormat } from '../chain.ts';
import type { Append } from '../run-store.ts';
import { GENESIS, type Head } from '../seal.ts';
import { begin, type Database, IDLE_TRANSACTION_MS, patiently, StoreUnavailable } from './database.ts';
import { LeaseLost, OPERATOR_LEASE } from './leases.ts';
import { decryptMap, encryptMap } from './map-cipher.ts';
import { openResults } from './results.ts';

export interface SharedLog {
  /** After a failed commit, nobody knows which of its events count, so it must be opened afresh. */
  readonly broken: boolean;
  head(): Head;
  /** Reports every event so far, then each new one. Gives the way to stop. */
  follow(onEvent: (event: LoggedEvent) => void): () => void;
  append(holder: string, build: () => Append): Promise<void>;
  /** Reads what other machines have appended. */
  catchUp(): Promise<void>;
  readResult(hash: string): Promise<string>;
}

interface Waiting {
  readonly holder: string;
  readonly build: () => Append;
  resolve(): void;
  reject(error: unknown): void;
}

const LOCK = 'SELECT FROM harnessie.runs WHERE id = $1 FOR NO KEY UPDATE';

const NEWS = `SELECT seq, head,
  ARRAY(SELECT line FROM harnessie.events WHERE run = $1 AND seq > $2 ORDER BY seq) AS lines,
  ARRAY(SELECT holder::text FROM harnessie.leases WHERE run = $1 AND holder = ANY($3) AND coalesce(expires_at > clock_timestamp(), true)) AS holders
  FROM harnessie.runs WHERE id = $1`;

const WRITE = `WITH
  lines AS (INSERT INTO harnessie.events SELECT $1, $2::bigint + n, line FROM unnest($3::text[]) WITH ORDINALITY AS added(line, n)),
  results AS (INSERT INTO harnessie.results SELECT $1, * FROM unnest($4::text[], $5::text[]) ON CONFLICT DO NOTHING)
  UPDATE harnessie.runs SET seq = $6, head = $7, map = coalesce($8, map) WHERE id = $1`;

export function openSharedLog(database: Database, id: string): SharedLog {
  const events: LoggedEvent[] = [];
  const listeners = new Set<(event: LoggedEvent) => void>();
  const results = new Map<string, string>();
  const readStored = openResults(database, id);
  let head = GENESIS;
  let waiting: Waiting[] = [];
  let turn: Promise<unknown> = Promise.resolve();
  let failure: unknown;

  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const mine = turn.then(work);
    turn = mine.catch(() => undefined);
    return mine;
  }

  function publish(event: LoggedEvent): void {
    events.push(event);
    for (const listener of listeners) listener(event);
  }

  /** Gives the holders whose leases still stand. */
  async function readNews(client: Pick<PoolClient, 'query'>, holders: readonly string[]): Promise<Set<string>> {
    const [news] = (await client.query(NEWS, [id, head.seq, holders])).rows;
    for (const line of news?.lines ?? []) {
      const event = parseLine(line, head, id);
      head = { seq: event.seq, sha256: sha256(line) };
      publish(event);
    }
    if (Number(news?.seq) !== head.seq || news.head !== head.sha256) throw brokenChain(id, head.seq);
    return new Set(news.holders);
  }

  async function write(client: PoolClient, batch: readonly Waiting[], holders: ReadonlySet<string>): Promise<void> {
    const from = head.seq;
    const lines: string[] = [];
    const maps: string[] = [];
    for (const each of batch) {
      try {
        if (!holders.has(each.holder)) throw new LeaseLost(id);
        const { events: added, result, map } = each.build();
        const chained = chainEvents(head, added);
        head = chained.head;
        for (const line of chained.text.split('\n').slice(0, -1)) lines.push(line);
        if (result) results.set(result.hash, result.json);
        if (map !== undefined) maps.push(map);
        for (const event of chained.logged) publish(event);
      } catch (error) {
        each.reject(error);
      }
    }
    const map = maps.length > 0 ? await joinMaps(client, maps) : null;
    const values = [id, from, lines, [...results.keys()], [...results.values()], head.seq, head.sha256, map];
    await Promise.all([(map || lines.length > 0) && client.query(WRITE, values), client.query('COMMIT')]);
    results.clear();
  }

  async function joinMaps(client: PoolClient, maps: readonly string[]): Promise<Buffer> {
    const [{ map }] = (await client.query('SELECT map FROM harnessie.runs WHERE id = $1', [id])).rows;
    const stored = map ? decryptMap(database.env, id, map) : '';
    return encryptMap(
      database.env,
      id,
      maps.reduce((earlier, later) => mergeMaps(id, earlier, later), stored),
    );
  }

  /** Gives the holders who may write. */
  async function lock(client: PoolClient, batch: readonly Waiting[]): Promise<Set<string>> {
    let asked = performance.now();
    const wanted = batch.map(({ holder }) => holder).filter((holder) => holder !== OPERATOR_LEASE.holder);
    const [, holders] = await Promise.all([client.query(LOCK, [id]), readNews(client, wanted)]);
    // If this process was busy for long, the server has dropped the transaction. Found out now, that costs nothing.
    while (performance.now() - asked > IDLE_TRANSACTION_MS / 2) {
      asked = performance.now();
      await client.query('SELECT');
    }
    return holders.add(OPERATOR_LEASE.holder);
  }

  async function flush(): Promise<void> {
    let batch: Waiting[] = [];
    let client: PoolClient | undefined;
    try {
      if (failure) throw failure;
      // Nothing has been built yet, so this part can wait out a restart of the server.
      const [open, holders] = await patiently(() =>
        begin(database.pool, async (each) => {
          batch = [...batch, ...waiting.splice(0)];
          return lock(each, batch);
        }),
      );
      client = open;
      await write(open, batch, holders);
      open.release();
      for (const each of batch) each.resolve();
    } catch (error) {
      client?.release(true);
      failure = error instanceof OperatorError ? error : new StoreUnavailable(error);
      for (const each of [...batch, ...waiting]) each.reject(failure);
      waiting = [];
    }
  }

  return {
    get broken(): boolean {
      return failure !== undefined;
    },
    head: (): Head => head,
    // Its append may still be on its way.
    readResult: async (hash: string): Promise<string> => results.get(hash) ?? readStored(hash),
    follow(onEvent): () => void {
      for (const event of events) onEvent(event);
      listeners.add(onEvent);
      return () => listeners.delete(onEvent);
    },
    append: (holder, build): Promise<void> =>
      new Promise((resolve, reject) => {
        if (waiting.push({ holder, build, resolve, reject }) === 1) void inTurn(flush);
      }),
    catchUp: (): Promise<void> =>
      inTurn(async () => {
        if (failure) throw failure;
        await patiently(() => readNews(database.pool, []));
      }),
  };
}

function parseLine(line: string, after: Head, id: string): LoggedEvent {
  let event: LoggedEvent | undefined;
  try {
    event = JSON.parse(line);
  } catch {
    // Reported below, like any other broken link.
  }
  if (event?.prev !== after.sha256 || event.seq !== after.seq + 1) throw brokenChain(id, after.seq);
  if (event.kind === 'run_configured') requireKnownFormat(event.format_version);
  return event;
}

function brokenChain(id: string, seq: number): OperatorError {
  return new OperatorError(
    'run.broken_chain',
    `The log of run ${id} in Postgres cannot be trusted from event ${seq} on.`,
    {
      next: `harnessie audit ${id}`,
    },
  );
}
