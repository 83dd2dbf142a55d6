/** The harness's own git calls. They run nothing that a repository or its configuration supplies. */
import { spawn } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { errorCode, OperatorError } from '../../core/problem.ts';
import { fromNative } from '../disk.ts';

const INERT = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'commit.gpgSign=false',
  'log.showSignature=false',
  'gc.auto=0',
  'maintenance.auto=false',
];

/** No transport is called `none`, so a partial clone cannot start one to fetch a missing object. */
const QUIET = { GIT_OPTIONAL_LOCKS: '0', GIT_LITERAL_PATHSPECS: '1', GIT_ALLOW_PROTOCOL: 'none' };

export interface GitOptions {
  readonly input?: string | Uint8Array;
  readonly env?: NodeJS.ProcessEnv;
}

export interface GitResult {
  readonly ok: boolean;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** For commands that convert no file content. The others need the filters switched off, as `openGit` does. */
export async function tryGit(folder: string, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  // A caller's GIT_DIR or GIT_INDEX_FILE, as inside a hook, would aim every call elsewhere.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!AUTHOR_|COMMITTER_|CONFIG_)/.test(name));
  const env = { ...Object.fromEntries(inherited), ...QUIET, ...options.env };
  const child = spawn('git', [...INERT.flatMap((setting) => ['-c', setting]), '-C', folder, ...args], { env });
  const ended = new Promise<number | null>((resolve, reject) => child.on('close', resolve).on('error', reject));
  // Git may exit without reading its input, and its exit code then says why.
  child.stdin.on('error', () => {}).end(options.input);
  try {
    const [code, stdout, stderr] = await Promise.all([ended, buffer(child.stdout), buffer(child.stderr)]);
    return { ok: code === 0, stdout, stderr: stderr.toString().trim() };
  } catch (error) {
    throw errorCode(error) === 'ENOENT' ? new OperatorError('git.missing', 'git is not installed.') : error;
  }
}

export async function runGit(folder: string, args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
  const { ok, stdout, stderr } = await tryGit(folder, args, options);
  if (ok) return stdout;
  throw new OperatorError('git.failed', `git ${args[0]} failed in ${folder}: ${stderr}`, {
    next: 'Mend what git reports, then run the command again.',
  });
}

export function toLine(output: Buffer): string {
  return output.toString().replace(/\n$/, '');
}

/** The records of a `-z` output. */
export function toRecords(output: Buffer): string[] {
  const records: string[] = [];
  for (let start = 0, end = output.indexOf(0); end !== -1; start = end + 1, end = output.indexOf(0, start)) {
    records.push(fromNative(output.subarray(start, end)));
  }
  return records;
}

export function fromRecords(records: readonly string[]): string {
  return records.map((record) => `${record}\0`).join('');
}

/** The commit that a name stands for, if there is one. */
export async function findCommit(folder: string, ref: string): Promise<string | undefined> {
  if (ref.startsWith('-') || ref.includes('\0')) return undefined;
  const { ok, stdout } = await tryGit(folder, ['rev-parse', '--quiet', '--verify', `${ref}^{commit}`]);
  return ok && /^[0-9a-f]+$/.test(toLine(stdout)) ? toLine(stdout) : undefined;
}
