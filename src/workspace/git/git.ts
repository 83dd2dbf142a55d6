/** The harness's own git calls. They run nothing that a repository or its configuration supplies. */
import { isUtf8 } from 'node:buffer';
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { errorCode, OperatorError } from '../../core/problem.ts';
import { fromNative } from '../disk.ts';

const INERT = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'log.showSignature=false',
  'gc.auto=0',
  'maintenance.auto=false',
];

/** No transport is called `none`, so a partial clone cannot start one to fetch a missing object. */
const QUIET = { GIT_OPTIONAL_LOCKS: '0', GIT_LITERAL_PATHSPECS: '1', GIT_ALLOW_PROTOCOL: 'none' };

export interface GitOptions {
  readonly input?: string | Uint8Array;
  readonly env?: NodeJS.ProcessEnv;
  /** Git gets no terminal, and is killed with all that it started after this long. */
  readonly unattendedSeconds?: number;
}

export interface GitResult {
  readonly ok: boolean;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** The arguments and the environment of one call. */
export function prepareGit(
  folder: string,
  args: readonly string[],
  variables?: NodeJS.ProcessEnv,
): { words: string[]; env: NodeJS.ProcessEnv } {
  // A caller's GIT_DIR or GIT_INDEX_FILE, as inside a hook, would aim every call elsewhere.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!AUTHOR_|COMMITTER_|CONFIG_)/.test(name));
  return {
    words: [...INERT.flatMap((setting) => ['-c', setting]), '-C', folder, ...args],
    env: { ...Object.fromEntries(inherited), ...QUIET, ...variables },
  };
}

/** For commands that convert no file content. The others need the filters switched off, as `openGit` does. */
export async function tryGit(folder: string, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  const { words, env } = prepareGit(folder, args, options.env);
  const { unattendedSeconds: seconds } = options;
  const child = spawn('git', words, { env, detached: seconds !== undefined });
  const timer = seconds === undefined ? undefined : setTimeout(() => abandon(child), seconds * 1000);
  const ended = new Promise<number | null>((resolve, reject) => child.on('close', resolve).on('error', reject));
  // Git may exit without reading its input, and its exit code then says why.
  child.stdin.on('error', () => {}).end(options.input);
  try {
    const [code, stdout, stderr] = await Promise.all([ended, buffer(child.stdout), buffer(child.stderr)]);
    return { ok: code === 0, stdout, stderr: stderr.toString().trim() };
  } catch (error) {
    if (errorCode(error) === 'ERR_STREAM_PREMATURE_CLOSE') return { ok: false, stdout: Buffer.alloc(0), stderr: '' };
    throw errorCode(error) === 'ENOENT' ? new OperatorError('git.missing', 'git is not installed.') : error;
  } finally {
    clearTimeout(timer);
  }
}

/** A program that left git's process group may hold the pipes open. */
function abandon({ pid, stdout, stderr }: ChildProcessWithoutNullStreams): void {
  for (const stream of [stdout, stderr]) stream.destroy();
  try {
    if (pid !== undefined) process.kill(-pid, 'SIGKILL');
  } catch (error) {
    if (errorCode(error) !== 'ESRCH') throw error;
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
  if (isUtf8(output)) return output.toString().split('\0').slice(0, -1);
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

export interface Setting {
  readonly key: string;
  readonly value: string;
  /** It is in the repository's configuration, and not in the user's or the machine's. */
  readonly isOwn: boolean;
}

/** In git's order, where a later one overrides an earlier one. */
export async function readSettings(folder: string): Promise<Setting[]> {
  const records = toRecords(await runGit(folder, ['config', '--list', '--show-scope', '-z']));
  return records.flatMap((scope, at) => {
    const [key = '', ...lines] = (records[at + 1] ?? '').split('\n');
    const isInert = scope === 'command' && INERT.some((each) => each.toLowerCase() === `${key}=${lines[0]}`);
    if (at % 2 === 1 || isInert) return [];
    return { key, value: lines.join('\n'), isOwn: scope === 'local' || scope === 'worktree' };
  });
}
