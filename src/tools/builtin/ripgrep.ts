import { spawn } from 'node:child_process';

export interface FileSearch {
  readonly pattern: string;
  /** Absolute. Globs and the paths found are relative to it. */
  readonly folder: string;
  /** One file of the folder, or empty for everything below it. */
  readonly name: string;
  /** A later glob overrides an earlier one. */
  readonly globs: readonly string[];
}

type Ending =
  | { readonly kind: 'finished' | 'stopped' | 'timed_out' | 'partial' }
  | { readonly kind: 'rejected'; readonly message: string };

const FLAGS = [
  // Ignore files are workspace content. Honouring them would let a worker hide a file from its verifier.
  ['--no-config', '--no-ignore', '--hidden', '--no-follow', '--no-mmap', '--no-messages', '--crlf', '--sort=path'],
  ['--color=never', '--no-heading', '--with-filename', '--null', '--line-number'],
  ['--max-columns=500', '--max-columns-preview'],
].flat();
/** One line of output is one match only while no path holds a line break. */
const NO_LINE_BREAKS = '!*\n*';
const CUT_MARK = ' [... omitted end of long line]';
const MAX_MESSAGE = 1000;

/** Calls `onMatch` with each path and its `line:text`, in path order, until it returns false. */
export async function runRipgrep(
  { pattern, folder, name, globs }: FileSearch,
  seconds: number,
  signal: AbortSignal,
  onMatch: (path: string, numberedLine: string) => boolean,
): Promise<Ending> {
  const { rgPath } = await import('@vscode/ripgrep');
  signal.throwIfAborted();
  const filters = [...globs, NO_LINE_BREAKS].map((glob) => `--glob=${glob}`);
  const child = spawn(rgPath, [...FLAGS, ...filters, '--regexp', pattern, '--', `./${name}`], {
    cwd: folder,
    env: {},
    stdio: ['ignore', 'pipe', 'pipe'],
    signal,
  });
  const timer = setTimeout(() => child.kill(), seconds * 1000);
  let failure: Error | undefined;
  let message = '';
  const closed = new Promise<number | null>((resolve) => child.on('close', resolve));
  child.on('error', (error) => {
    failure = error;
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    message = (message + text).slice(-MAX_MESSAGE);
  });
  try {
    if (!(await readMatches(child.stdout.setEncoding('utf8'), onMatch))) return { kind: 'stopped' };
    const code = await closed;
    signal.throwIfAborted();
    if (failure) throw failure;
    if (child.killed) return { kind: 'timed_out' };
    if (code === 0 || code === 1) return { kind: 'finished' };
    return message === '' ? { kind: 'partial' } : { kind: 'rejected', message: message.trim() };
  } finally {
    clearTimeout(timer);
    child.kill();
    await closed;
  }
}

async function readMatches(
  stream: AsyncIterable<string>,
  onMatch: (path: string, numberedLine: string) => boolean,
): Promise<boolean> {
  let unended = '';
  for await (const chunk of stream) {
    const records = (unended + chunk).split('\n');
    unended = records.pop() ?? '';
    for (const record of records) {
      const [path = '', line] = record.split('\0');
      // A record with no NUL is a remark about a binary file.
      if (line !== undefined && !onMatch(path, tidy(line))) return false;
    }
  }
  return true;
}

/** A cut line loses its broken word: half a secret would not be recognised and redacted. */
function tidy(record: string): string {
  const line = record.replace(/\r$/, '');
  if (!line.endsWith(CUT_MARK)) return line;
  return `${line.slice(0, -CUT_MARK.length).replace(/[\w+/=@.-]{1,200}$/, '')} [clipped: the rest of this line]`;
}
