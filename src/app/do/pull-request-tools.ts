/**
 * The user's own `git` and `gh`, with their credentials, settings and hooks. The harness's other git calls can reach
 * no remote, and these are made only for `harnessie pr`.
 */

import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { quote } from 'shlex';
import * as z from 'zod';
import { clip } from '../../core/clip.ts';
import { errorCode, OperatorError } from '../../core/problem.ts';

/** Inside a hook, these would aim git at another repository. */
const AIMING = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX)$/;
const UNATTENDED = {
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  NO_COLOR: '1',
  CLICOLOR_FORCE: '0',
  GH_FORCE_TTY: '',
};
const GH_NEEDS_LOGIN = 4;

export interface Caller {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
  /** Takes secrets out of what a program says. */
  sift(text: string): string;
}

/** As `gh` names a repository on a forge. */
export interface Hosted {
  readonly host: string;
  readonly owner: string;
  readonly name: string;
}

interface Ran {
  readonly code: number | null;
  readonly stdout: string;
  readonly complaint: string;
}

async function run(
  { root, env, sift }: Caller,
  program: 'git' | 'gh',
  args: readonly string[],
  input = '',
): Promise<Ran> {
  const own = Object.fromEntries(Object.entries(env).filter(([name]) => !AIMING.test(name)));
  const child = spawn(program, args, { cwd: root, env: { ...own, ...UNATTENDED } });
  const ended = new Promise<number | null>((resolve, reject) => child.on('close', resolve).on('error', reject));
  child.stdin.on('error', () => {}).end(input);
  try {
    const [code, stdout, stderr] = await Promise.all([ended, text(child.stdout), text(child.stderr)]);
    return { code, stdout, complaint: clip(sift(stderr.trim() || stdout.trim()), 2000) };
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
    if (program === 'git') throw new OperatorError('git.missing', 'git is not on the PATH.');
    const message =
      "gh, GitHub's command line, is not on the PATH, so nothing was pushed. Install it from https://cli.github.com and log in.";
    throw new OperatorError('pr.no_gh', message, { next: 'gh auth login' });
  }
}

/** Each branch of a remote with its commit, as they are now. */
export async function listRemoteBranches(caller: Caller, remote: string): Promise<Map<string, string>> {
  const { code, stdout, complaint } = await run(caller, 'git', ['ls-remote', '--heads', '--', remote]);
  if (code !== 0) {
    const message = `The remote ${remote} cannot be read, so nothing was pushed. Git says: ${complaint}`;
    throw new OperatorError('pr.remote', message, { next: `git ls-remote ${quote(remote)}` });
  }
  return new Map(
    [...stdout.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, commit = '', name = '']) => [name, commit]),
  );
}

/** One commit to one branch, whatever the user's settings would add, and never by force. */
export async function push(caller: Caller, remote: string, branch: string, tip: string): Promise<void> {
  const flags = ['--no-force', '--no-follow-tags', '--recurse-submodules=no'];
  const settings = ['-c', `remote.${remote}.mirror=false`];
  const { code, complaint } = await run(caller, 'git', [
    ...settings,
    'push',
    ...flags,
    '--',
    remote,
    `${tip}:refs/heads/${branch}`,
  ]);
  if (code === 0) return;
  if (!/\((?:non-fast-forward|fetch first)\)/.test(complaint))
    throw new OperatorError('pr.rejected', `The push of ${branch} to ${remote} failed. Git says: ${complaint}`);
  const message = `${remote} has commits on ${branch} that yours lacks, and nothing is pushed by force. Merge them, then run pr again.`;
  throw new OperatorError('pr.rejected', message, {
    next: `git switch ${quote(branch)} && git pull --no-rebase ${quote(remote)} ${quote(branch)}`,
  });
}

/** Nothing for a path, or for an alias of the user's SSH settings, which `gh` resolves by itself. */
export function parseHosted(url: string): Hosted | undefined {
  const [, host, owner, name] =
    /^(?:[a-z+]+:\/\/)?(?:[^/]*@)?([\w-]+(?:\.[\w-]+)+)(?::\d+(?=\/))?[:/]\/?([^/]+)\/([^/]+?)(?:\.git)?\/?$/.exec(
      url,
    ) ?? [];
  if (!host || !owner || !name) return undefined;
  return { host: /^(?:ssh\.)?github\.com(?:[-_].*)?$/.test(host) ? 'github.com' : host, owner, name };
}

export interface Destination {
  readonly branch: string;
  readonly base: string;
  /** Where the pull request is opened. Without one, `gh` chooses by the checkout's remotes. */
  readonly repository?: Hosted;
  /** The owner of the fork that holds the branch. */
  readonly fork?: string;
}

const listedSchema = z.array(
  z.object({
    url: z.string(),
    body: z.string().default(''),
    isCrossRepository: z.boolean().default(false),
    headRepositoryOwner: z.object({ login: z.string() }).nullish(),
  }),
);
export type OpenRequest = Pick<z.infer<typeof listedSchema>[number], 'url' | 'body'>;

function aim({ repository: at }: Destination): string[] {
  return at ? ['--repo', `${at.host}/${at.owner}/${at.name}`] : [];
}

/** It is asked before the push, so that a `gh` which cannot work leaves the remote as it was. */
export async function findOpenRequest(caller: Caller, to: Destination): Promise<OpenRequest | undefined> {
  const fields = 'url,body,isCrossRepository,headRepositoryOwner';
  const listed = await run(caller, 'gh', [
    'pr',
    'list',
    ...aim(to),
    '--head',
    to.branch,
    '--state',
    'open',
    '--json',
    fields,
  ]);
  if (listed.code === GH_NEEDS_LOGIN || (listed.code !== 0 && /gh auth login|HTTP 401/.test(listed.complaint))) {
    const message = `gh is not logged in to this repository's host, so nothing was pushed. It says: ${listed.complaint}`;
    throw new OperatorError('pr.not_logged_in', message, { next: 'gh auth login' });
  }
  const found = listed.code === 0 ? parseListed(listed.stdout) : undefined;
  if (!found) {
    const message = `gh could not list the pull requests, so nothing was pushed. It says: ${listed.complaint}`;
    throw new OperatorError('pr.gh_failed', message, { next: 'gh auth status' });
  }
  // Anyone's fork may have a branch of the same name.
  return found.find(({ isCrossRepository, headRepositoryOwner: owner }) =>
    to.fork ? owner?.login.toLowerCase() === to.fork.toLowerCase() : !isCrossRepository,
  );
}

function parseListed(json: string): z.infer<typeof listedSchema> | undefined {
  try {
    return listedSchema.parse(JSON.parse(json.trim() || '[]'));
  } catch {
    return undefined;
  }
}

/** Gives its address. */
export async function openRequest(caller: Caller, to: Destination, title: string, body: string): Promise<string> {
  const head = to.fork ? `${to.fork}:${to.branch}` : to.branch;
  const flags = ['--draft', '--base', to.base, '--head', head, '--title', title, '--body-file', '-'];
  const { code, stdout, complaint } = await run(caller, 'gh', ['pr', 'create', ...aim(to), ...flags], body);
  if (code === 0) return stdout.trim().split('\n').at(-1) ?? '';
  throw new OperatorError(
    'pr.gh_failed',
    `${to.branch} was pushed, but gh opened no pull request. It says: ${complaint}`,
  );
}

export async function editRequest(caller: Caller, url: string, body: string): Promise<void> {
  let ran = await run(caller, 'gh', ['pr', 'edit', url, '--body-file', '-'], body);
  // Older versions of gh ask for a feature that GitHub has removed.
  const [, host, repository, number] = /^https:\/\/([^/]+)\/([^/]+\/[^/]+)\/pull\/(\d+)$/.exec(url) ?? [];
  if (ran.code !== 0 && host && /projectCards/.test(ran.complaint)) {
    const args = [
      'api',
      '--hostname',
      host,
      '--method',
      'PATCH',
      `repos/${repository}/pulls/${number}`,
      '--input',
      '-',
    ];
    ran = await run(caller, 'gh', args, JSON.stringify({ body }));
  }
  if (ran.code === 0) return;
  throw new OperatorError(
    'pr.gh_failed',
    `The branch was pushed, but the text of ${url} is as it was. gh says: ${ran.complaint}`,
  );
}
