/** The RunStore of a single machine: `runs/<id>/`, and the run's results in the owner-only store. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as nextTick } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { LoggedEvent, RunEvent } from '../core/events.ts';
import { OperatorError } from '../core/problem.ts';
import { replaceFile } from '../core/replace-file.ts';
import { type Chain, chainEvents, endsLine, readChain, requireSoundChain } from './chain.ts';
import { journalLine } from './journal.ts';
import { takeLease } from './lease.ts';
import { findRun, logPlaces, makeOwnerOnly, makePrivateFolder, type RunPlaces, runPlaces } from './places.ts';
import { openResultsFile, type ResultsFile } from './results-file.ts';
import type { Append, RunStore } from './run-store.ts';
import { encodeSeal, GENESIS, type Head } from './seal.ts';

const fdatasync = promisify(fs.fdatasync);

export interface FolderStoreOptions {
  readonly home: string;
  readonly id: string;
  readonly create: boolean;
  /** Throw-away runs may skip fsync. They still survive a kill, but not a power cut. */
  readonly durable: boolean;
}

export async function openFolderStore(
  { home, id, create, durable }: FolderStoreOptions,
  onEvent: (event: LoggedEvent) => void,
): Promise<RunStore> {
  const places = create ? runPlaces(home, id) : findRun(home, id);
  if (create) {
    fs.mkdirSync(join(home, 'runs'), { recursive: true });
    fs.mkdirSync(places.folder);
  }
  const lease = await takeLease(places.folder);
  if (!lease) {
    throw new OperatorError('run.busy', `Another process is working on run ${id}.`, { next: `harnessie report ${id}` });
  }
  try {
    const chain = create ? undefined : await readSoundChain(places, id, onEvent);
    makePrivateFolder(home);
    const results = await openResultsFile(places.private);
    const head = chain?.head ?? GENESIS;
    const repair = chain && setAsideTornTail(places, chain);
    replaceFile(places.seal, encodeSeal({ ...head, closed: false }));
    const store = startWriting({ places, results, head, durable, onEvent, release: lease.release });
    if (repair) await store.append(() => ({ events: [repair] }));
    return store;
  } catch (error) {
    lease.release();
    throw error;
  }
}

/** A new record that is never resumed, with its log in `folder`. The caller holds that folder's lease. */
export async function openReportStore(
  { home, id, folder }: Pick<FolderStoreOptions, 'home' | 'id'> & { readonly folder: string },
  onEvent: (event: LoggedEvent) => void,
): Promise<RunStore> {
  const places = { ...runPlaces(home, id), ...logPlaces(folder) };
  makePrivateFolder(home);
  const results = await openResultsFile(places.private);
  replaceFile(places.seal, encodeSeal({ ...GENESIS, closed: false }));
  return startWriting({ places, results, head: GENESIS, durable: false, onEvent, release: (): void => {} });
}

async function readSoundChain(places: RunPlaces, id: string, onEvent: (event: LoggedEvent) => void): Promise<Chain> {
  const chain = await readChain(places, onEvent);
  requireSoundChain(id, chain);
  return chain;
}

function setAsideTornTail(places: RunPlaces, { torn, head }: Chain): RunEvent | undefined {
  if (!torn) return undefined;
  const descriptor = fs.openSync(places.log, 'r+');
  const fragment = Buffer.alloc(fs.fstatSync(descriptor).size - torn.offset);
  fs.readSync(descriptor, fragment, 0, fragment.length, torn.offset);
  const saved = `torn-after-${head.seq}.txt`;
  replaceFile(join(places.folder, saved), fragment);
  fs.ftruncateSync(descriptor, torn.offset);
  fs.closeSync(descriptor);
  return { kind: 'log_repaired', bytes: fragment.length, saved };
}

export function readMapFile({ map }: RunPlaces): string | undefined {
  return fs.existsSync(map) ? fs.readFileSync(map, 'utf8') : undefined;
}

interface Writer {
  readonly places: RunPlaces;
  readonly results: ResultsFile;
  readonly head: Head;
  readonly durable: boolean;
  onEvent(event: LoggedEvent): void;
  release(): void;
}

function startWriting({ places, results, durable, onEvent, release, ...start }: Writer): RunStore {
  const log = fs.openSync(places.log, 'a');
  const seal = fs.openSync(places.seal, 'r+');
  const size = fs.fstatSync(log).size;
  let head = start.head;
  let waiting = { log: size > 0 && !endsLine(places.log, size) ? '\n' : '', journal: '', results: false };
  let flushed: Promise<void> = Promise.resolve();
  let scheduled = false;

  /**
   * Appends made meanwhile share one flush. The order is the guarantee: results before the lines that name them,
   * and lines before the seal that covers them. After one failure every later flush fails too.
   */
  async function flush(): Promise<void> {
    await nextTick();
    const [batch, reached] = [waiting, head];
    waiting = { log: '', journal: '', results: false };
    scheduled = false;
    if (durable && batch.results) await fdatasync(results.descriptor);
    fs.appendFileSync(log, batch.log);
    if (durable) await fdatasync(log);
    fs.writeSync(seal, encodeSeal({ ...reached, closed: false }), 0);
    if (batch.journal) fs.appendFileSync(places.journal, batch.journal);
  }

  function saveMap(map: string): void {
    try {
      makeOwnerOnly(dirname(places.map));
      replaceFile(places.map, map, 0o600);
    } catch (error) {
      // No later line may use a placeholder that was not saved.
      flushed = Promise.reject(error);
      flushed.catch(() => undefined);
      throw error;
    }
  }

  return {
    async append(build: () => Append): Promise<void> {
      const { events, result, map } = build();
      if (map !== undefined) saveMap(map);
      if (events.length === 0) return;
      if (result && results.add(result.hash, result.json)) waiting.results = true;
      const chained = chainEvents(head, events);
      head = chained.head;
      waiting.log += chained.text;
      for (const event of chained.logged) {
        if (event.kind === 'phase_done') waiting.journal += journalLine(event);
        onEvent(event);
      }
      if (!scheduled) flushed = flushed.then(flush);
      scheduled = true;
      await flushed;
    },
    head: (): Head => head,
    readMap: async (): Promise<string | undefined> => readMapFile(places),
    readResult: async (hash: string): Promise<string> => results.read(hash),
    writeArtifact: async (name: string, content: string): Promise<void> =>
      replaceFile(join(places.folder, name), content),
    async close(): Promise<void> {
      try {
        await flushed;
        fs.writeSync(seal, encodeSeal({ ...head, closed: true }), 0);
      } finally {
        for (const descriptor of [log, seal, results.descriptor]) fs.closeSync(descriptor);
        release();
      }
    },
  };
}
