/** Copies a run from Postgres into an ordinary run folder, line for line, so that every reader works on it unchanged. */
import fs from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { replaceFile } from '../../core/replace-file.ts';
import { journalLine } from '../journal.ts';
import { makeOwnerOnly, makePrivateFolder, type RunPlaces, runPlaces } from '../places.ts';
import { openResultsFile, type ResultsFile } from '../results-file.ts';
import { encodeSeal, readSeal } from '../seal.ts';
import type { Database } from './database.ts';
import { readStoredMap } from './postgres-store.ts';

const PAGE = 2000;

/** How much has been copied. */
interface Progress {
  seq: number;
  bytes: number;
  artifacts: number;
}

export interface Mirror {
  pull(): Promise<void>;
  /** Also takes the placeholder map, if this machine has its key. */
  close(): Promise<void>;
}

/** The caller holds the folder's lease. */
export async function openMirror(database: Database, home: string, id: string): Promise<Mirror> {
  const places = runPlaces(home, id);
  const mark = places.mirror;
  const progress: Progress = fs.existsSync(mark)
    ? JSON.parse(fs.readFileSync(mark, 'utf8'))
    : { seq: 0, bytes: 0, artifacts: 0 };
  makePrivateFolder(home);
  const results = await openResultsFile(places.private);
  const saveProgress = (): void => replaceFile(mark, `${JSON.stringify(progress)}\n`);
  saveProgress();

  async function pull(): Promise<void> {
    const [row] = await database.query<{ seq: string; head: string; closed: boolean }>(
      'SELECT seq, head, session IS NULL AS closed FROM harnessie.runs WHERE id = $1',
      [id],
    );
    const seq = Number(row?.seq ?? 0);
    const earlier = JSON.stringify(progress);
    await pullArtifacts(database, places, id, progress);
    const sealed = seq > progress.seq && readSeal(places.seal);
    if (typeof sealed === 'object' && sealed.closed) replaceFile(places.seal, encodeSeal({ ...sealed, closed: false }));
    // What a kill left of an earlier pull is copied again.
    if (seq > progress.seq && fs.existsSync(places.log)) fs.truncateSync(places.log, progress.bytes);
    while (progress.seq < seq)
      await pullPage(database, { places, id, results, progress }, Math.min(seq, progress.seq + PAGE));
    if (JSON.stringify(progress) === earlier) return;
    // It is open while workers may write.
    replaceFile(places.seal, encodeSeal({ seq, sha256: row?.head ?? 'genesis', closed: row?.closed ?? false }));
    saveProgress();
  }

  return {
    pull,
    async close(): Promise<void> {
      fs.closeSync(results.descriptor);
      const map = database.env.HARNESSIE_MAP_KEY ? await readStoredMap(database, id) : undefined;
      if (map === undefined) return;
      makeOwnerOnly(dirname(places.map));
      replaceFile(places.map, map, 0o600);
    },
  };
}

async function pullArtifacts(database: Database, { folder }: RunPlaces, id: string, progress: Progress): Promise<void> {
  const select =
    'SELECT name, version, content FROM harnessie.artifacts WHERE run = $1 AND version > $2 ORDER BY version LIMIT 200';
  for (let more = true; more; ) {
    const rows = await database.query<{ name: string; version: string; content: Buffer }>(select, [
      id,
      progress.artifacts,
    ]);
    for (const { name, version, content } of rows) {
      const file = resolve(folder, name);
      if (file.startsWith(folder + sep)) replaceFile(file, content);
      progress.artifacts = Number(version);
    }
    more = rows.length === 200;
  }
}

interface Copy {
  readonly places: RunPlaces;
  readonly id: string;
  readonly results: ResultsFile;
  readonly progress: Progress;
}

async function pullPage(database: Database, { places, id, results, progress }: Copy, until: number): Promise<void> {
  const select = 'SELECT line FROM harnessie.events WHERE run = $1 AND seq > $2 AND seq <= $3 ORDER BY seq';
  const lines = (await database.query<{ line: string }>(select, [id, progress.seq, until])).map(({ line }) => line);
  const hashes = lines.flatMap((line) => /"result":"([0-9a-f]{64})"/.exec(line)?.[1] ?? []);
  const bodies = 'SELECT hash, json FROM harnessie.results WHERE run = $1 AND hash = ANY($2)';
  for (const { hash, json } of await database.query<{ hash: string; json: string }>(bodies, [id, hashes]))
    results.add(hash, json);
  const text = lines.map((line) => `${line}\n`).join('');
  fs.appendFileSync(places.log, text);
  const ended = lines.filter((line) => /^[^{]*\{[^{]*?"kind":"phase_done"/.test(line));
  fs.appendFileSync(places.journal, ended.map((line) => journalLine(JSON.parse(line))).join(''));
  progress.seq = until;
  progress.bytes += Buffer.byteLength(text);
}
