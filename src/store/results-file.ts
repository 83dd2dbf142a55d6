/** Step results, verbatim, one per line after their hash. The log names the hashes, so its chain covers them. */
import fs from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../core/hash.ts';
import { OperatorError } from '../core/problem.ts';
import { readLines } from './lines.ts';

const HASH_LENGTH = 64;

export interface ResultsFile {
  readonly descriptor: number;
  /** Returns false when the result was already there. */
  add(hash: string, json: string): boolean;
  read(hash: string): string;
}

export async function openResultsFile(folder: string): Promise<ResultsFile> {
  const file = join(folder, 'results');
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const descriptor = fs.openSync(file, 'a+', 0o600);
  const index = new Map<string, { offset: number; length: number }>();
  let size = fs.fstatSync(descriptor).size;
  // A line that a crash cut short must not swallow the next one.
  if (size > 0) size += fs.writeSync(descriptor, '\n');
  await readLines(file, (line, end) => {
    const json = line.subarray(HASH_LENGTH + 1);
    const hash = line.toString('latin1', 0, HASH_LENGTH);
    if (sha256(json) === hash) index.set(hash, { offset: end - 1 - json.length, length: json.length });
  });

  return {
    descriptor,
    add(hash: string, json: string): boolean {
      if (index.has(hash)) return false;
      const length = Buffer.byteLength(json);
      try {
        fs.appendFileSync(descriptor, `${hash} ${json}\n`);
      } catch (error) {
        // Parallel work may still add a result, which the fragment would swallow.
        fs.ftruncateSync(descriptor, size);
        throw error;
      }
      index.set(hash, { offset: size + HASH_LENGTH + 1, length });
      size += HASH_LENGTH + length + 2;
      return true;
    },
    read(hash: string): string {
      const place = index.get(hash);
      if (!place) {
        throw new OperatorError(
          'run.results_lost',
          `${file} lacks a step that the log records, so the run cannot be replayed. ` +
            'Bring that file back, or start a new run: the workspace is as the run left it.',
        );
      }
      const json = Buffer.allocUnsafe(place.length);
      fs.readSync(descriptor, json, 0, place.length, place.offset);
      return json.toString();
    },
  };
}
