/** Reads stored contents by their git ids. No filter or conversion applies, and nothing is fetched. */
import { type ChildProcessByStdio, spawn, spawnSync } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { prepareGit } from './git.ts';

const IDLE_MS = 1000;

/** Each gives nothing for what git cannot read. */
export interface BlobReader {
  /** One process answers all the reads that follow closely on each other. */
  read(id: string): Promise<Buffer | undefined>;
  readNow(ids: readonly string[]): (Buffer | undefined)[];
  writeNow(id: string, fd: number): void;
}

export function openBlobReader(gitFolder: string): BlobReader {
  const prepare = (...args: string[]): ReturnType<typeof prepareGit> =>
    prepareGit(gitFolder, ['cat-file', ...args], { GIT_DIR: gitFolder, GIT_NO_REPLACE_OBJECTS: '1' });
  let session: Session | undefined;
  return {
    read(id: string): Promise<Buffer | undefined> {
      if (!session?.isOpen) {
        const { words, env } = prepare('--batch');
        // In a group of its own, so that Ctrl-C does not make a read look like a loss.
        session = startSession(spawn('git', words, { env, detached: true, stdio: ['pipe', 'pipe', 'ignore'] }));
      }
      return session.ask(id);
    },
    readNow(ids: readonly string[]): (Buffer | undefined)[] {
      const { words, env } = prepare('--batch', '--buffer');
      const input = ids.map((id) => `${id}\n`).join('');
      const { stdout } = spawnSync('git', words, { env, input, maxBuffer: Number.POSITIVE_INFINITY });
      return stdout ? parseBatch(stdout) : [];
    },
    writeNow(id: string, fd: number): void {
      const { words, env } = prepare('blob', id);
      spawnSync('git', words, { env, stdio: ['ignore', fd, 'ignore'] });
    },
  };
}

interface Session {
  readonly isOpen: boolean;
  ask(id: string): Promise<Buffer | undefined>;
}

function startSession(child: ChildProcessByStdio<Writable, Readable, null>): Session {
  const waiting: ((content: Buffer | undefined) => void)[] = [];
  let unsent = '';
  let isOpen = true;
  const idle = setTimeout(() => waiting.length === 0 && end(), IDLE_MS).unref();

  function end(): void {
    isOpen = false;
    child.stdin.end();
    for (const answer of waiting.splice(0)) answer(undefined);
  }

  /** An idle reader must not keep the program from ending. Git ends with its input. */
  function keepAlive(use: 'ref' | 'unref'): void {
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket]) handle[use]();
  }

  function send(): void {
    child.stdin.write(unsent);
    unsent = '';
  }

  child.on('error', end).on('close', end);
  child.stdin.on('error', () => {});
  child.stdout.on(
    'data',
    makeParser((content) => {
      waiting.shift()?.(content);
      if (waiting.length > 0) return;
      keepAlive('unref');
      idle.refresh();
    }),
  );
  return {
    get isOpen(): boolean {
      return isOpen;
    },
    ask(id: string): Promise<Buffer | undefined> {
      if (waiting.length === 0) keepAlive('ref');
      if (unsent === '') queueMicrotask(send);
      unsent += `${id}\n`;
      return new Promise((resolve) => waiting.push(resolve));
    },
  };
}

/** The contents in the whole output of `git cat-file --batch`, in the order asked. */
export function parseBatch(output: Buffer): (Buffer | undefined)[] {
  const found: (Buffer | undefined)[] = [];
  makeParser((content) => found.push(content))(output);
  return found;
}

/** Each answer is the line `ID TYPE SIZE`, the content and a line break, or the line `ID missing`. */
function makeParser(onAnswer: (content: Buffer | undefined) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let [held, needed] = [0, 0];
  return (chunk: Buffer): void => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let rest = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    needed = 0;
    for (let end = rest.indexOf(10); end !== -1 && needed === 0; end = rest.indexOf(10)) {
      const size = rest.toString('latin1', 0, end).split(' ')[2];
      const length = end + 1 + (size === undefined ? 0 : Number(size) + 1);
      if (length > rest.length) needed = length;
      else {
        onAnswer(size === undefined ? undefined : rest.subarray(end + 1, length - 1));
        rest = rest.subarray(length);
      }
    }
    [chunks, held] = [rest.length > 0 ? [rest] : [], rest.length];
  };
}
