/** `audit` of a long log, timeline included, against a process that only hashes and parses each line. */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { RunEvent } from '../src/core/events.ts';
import { chainEvents } from '../src/store/chain.ts';
import { encodeSeal, GENESIS } from '../src/store/seal.ts';
import { interleave, type Row } from './support/measure.ts';
import { findPeer, finish, OURS, type Program, startProgram, timeProgram } from './support/program.ts';
import { listRuns, makeProject, withCleanup } from './support/project.ts';
import { sourceFiles, withSessions } from './support/session.ts';

const ID = '20200101-000000-000000';
const MEMORY_LIMIT_MB = 150;
const HASH_AND_PARSE = `
  const { hash } = require('node:crypto');
  let rest = '';
  require('node:fs').createReadStream('runs/${ID}/events.jsonl', 'utf8').on('data', (chunk) => {
    const lines = (rest + chunk).split('\\n');
    rest = lines.pop();
    for (const line of lines) hash('sha256', line), JSON.parse(line);
  });`;

export async function measure(): Promise<Row[]> {
  if (process.platform !== 'linux') {
    console.log('  SKIPPED: it needs /proc.');
    return [];
  }
  const sample = await recordSample();
  // The Python Harnessie holds the whole log in memory, so it is spared the longer one.
  return [...(await compare(sample, 1, 3, findPeer())), ...(await compare(sample, 10, 1))];
}

/** The events of a real run that reads, writes and runs commands in equal parts. */
function recordSample(): Promise<RunEvent[]> {
  return withSessions(async (start) => {
    const { root, call } = await start(sourceFiles(20));
    for (let n = 0; n < 20; n++) {
      await call('read_file', { path: `src/part-0/file-${n}.txt` });
      await call('write_file', { path: `new-${n}.txt`, content: `${n}\n` });
      await call('run_shell', { command: `cat new-${n}.txt` });
    }
    const [id = ''] = listRuns(root);
    const lines = fs
      .readFileSync(join(root, 'runs', id, 'events.jsonl'), 'utf8')
      .split('\n')
      .slice(0, -1);
    return lines.map((line) => {
      const { seq: _seq, prev: _prev, ...event } = JSON.parse(line);
      return event;
    });
  });
}

function writeLog(folder: string, sample: readonly RunEvent[], events: number): void {
  fs.mkdirSync(folder, { recursive: true });
  let head = GENESIS;
  while (head.seq < events) {
    const chained = chainEvents(head, sample.slice(0, events - head.seq));
    fs.appendFileSync(join(folder, 'events.jsonl'), chained.text);
    head = chained.head;
  }
  fs.writeFileSync(join(folder, 'seal.json'), encodeSeal({ ...head, closed: true }));
}

function compare(sample: readonly RunEvent[], millions: number, rounds: number, peer?: Program): Promise<Row[]> {
  return withCleanup(async (defer) => {
    const root = makeProject({}, defer, tmpdir());
    writeLog(join(root, 'runs', ID), sample, millions * 1e6);
    const peaks = new Map<Program, number>();
    async function audit(program: Program): Promise<number> {
      const started = startProgram([...program, 'audit', ID], root);
      const watch = setInterval(
        () => peaks.set(program, Math.max(peaks.get(program) ?? 0, started.peakMegabytes())),
        20,
      );
      return finish(started).finally(() => clearInterval(watch));
    }
    const sides = {
      baseline: (): Promise<number> => timeProgram([process.execPath, '-e', HASH_AND_PARSE], root),
      measured: (): Promise<number> => audit(OURS),
      theirs: async (): Promise<number> => (peer ? audit(peer) : 0),
    };
    const { baseline, measured, theirs } = await interleave(sides, { warmUp: 0, rounds });
    const memory = (program: Program): Record<'measured' | 'baseline', number> => ({
      measured: peaks.get(program) ?? Number.NaN,
      baseline: MEMORY_LIMIT_MB,
    });
    const work = `audit of ${millions}M events / hashing and parsing each line`;
    return [
      { work, measured, baseline, target: 2, peer: peer && { measured: theirs, baseline } },
      { work: 'its memory / the limit', unit: 'MB', ...memory(OURS), target: 1, peer: peer && memory(peer) },
    ];
  });
}
