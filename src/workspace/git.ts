/** The harness's own git calls. They run nothing that a repository or its configuration supplies. */
import { spawn } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { errorCode, OperatorError } from '../core/problem.ts';

const INERT = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'commit.gpgSign=false',
  'log.showSignature=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'protocol.allow=never',
];

export interface GitOptions {
  readonly input?: string | Uint8Array;
  readonly env?: NodeJS.ProcessEnv;
}

export interface GitResult {
  readonly ok: boolean;
  readonly stdout: Buffer;
  readonly stderr: string;
}

export async function tryGit(folder: string, args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  // A caller's GIT_DIR or GIT_INDEX_FILE, as inside a hook, would aim every call elsewhere.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!AUTHOR_|COMMITTER_|CONFIG_)/.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', GIT_LITERAL_PATHSPECS: '1', ...options.env };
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
