/** Where a run's branch goes, and what a push of it would publish. */

import { quote } from 'shlex';
import { OperatorError } from '../../core/problem.ts';
import { CARRIED_SUBJECT } from '../../workspace/git/branch.ts';
import { findCommit, readSettings, runGit, toLine, tryGit } from '../../workspace/git/git.ts';
import { type Commit, readLog } from '../../workspace/git/log.ts';
import { isAncestor } from '../../workspace/git/merge-commit.ts';
import { type Caller, type Destination, listRemoteBranches, parseHosted } from './pull-request-tools.ts';

export interface Route extends Destination {
  /** The remote that gets the branch. */
  readonly remote: string;
  /** The commits that the remotes are known to have, and of those, the base's. Some may not have been fetched. */
  readonly published: readonly string[];
  readonly baseTips: readonly string[];
}

interface Wish {
  readonly runId: string;
  readonly branch: string;
  /** A branch, or a remote's, as in origin/main. */
  readonly base: string | undefined;
  readonly remote: string | undefined;
}

/** The branch goes where git would push the base, except that `origin` comes first: it is the fork, if there is one. */
export async function findRoute(caller: Caller, { runId, branch, ...wish }: Wish): Promise<Route> {
  const { root } = caller;
  const settings = await readSettings(root);
  const get = (name: string): string | undefined => settings.findLast(({ key }) => key === name)?.value;
  const remotes = toLine(await runGit(root, ['remote']))
    .split('\n')
    .filter(Boolean);
  const known = (...names: (string | undefined)[]): string | undefined =>
    names.find((name) => name && remotes.includes(name));
  if (remotes.length === 0) {
    const message = 'This repository has no remote, so there is nowhere to push.';
    throw new OperatorError('pr.no_remote', message, { next: 'git remote add origin URL' });
  }
  const chooseBase = `harnessie pr ${runId} --base BRANCH`;
  if (wish.base === undefined) {
    const message = `Run ${runId} does not say which branch it started from. Name the branch that the pull request is for.`;
    throw new OperatorError('pr.no_base', message, { next: chooseBase });
  }
  const isLocal = await findCommit(root, `refs/heads/${wish.base}`);
  const named = isLocal ? undefined : remotes.find((name) => wish.base?.startsWith(`${name}/`));
  const base = named ? wish.base.slice(named.length + 1) : wish.base;
  const tracked = get(`branch.${base}.remote`);
  const chosen = [get(`branch.${branch}.pushremote`), get(`branch.${base}.pushremote`), get('remote.pushdefault')];
  const only = remotes.length === 1 ? remotes[0] : undefined;
  const remote = wish.remote === undefined ? known(...chosen, 'origin', tracked, only) : known(wish.remote);
  if (!remote) {
    const message = `Name the remote to push to. This repository has ${remotes.join(', ')}.`;
    throw new OperatorError('pr.no_remote', message, {
      next: `harnessie pr ${runId} --remote ${quote(remotes[0] ?? '')}`,
    });
  }
  // `gh repo set-default` and `gh repo clone` of a fork mark the remote that pull requests are for.
  const marked = remotes.find((name) => get(`remote.${name}.gh-resolved`) === 'base');
  const target = known(named, marked, tracked) ?? remote;
  const ofRemote = await listRemoteBranches(caller, remote);
  const ofTarget = target === remote ? ofRemote : await listRemoteBranches(caller, target);
  const baseTip = ofTarget.get(base);
  if (!baseTip || base === branch) {
    const message = `${target} has no branch ${quote(base)} for the pull request to go into. Push that branch yourself, or name another.`;
    throw new OperatorError('pr.no_base', message, { next: chooseBase });
  }
  const fetched = async (...patterns: string[]): Promise<string[]> =>
    toLine(await runGit(root, ['for-each-ref', '--format=%(objectname)', ...patterns])).split('\n');
  const repository = parseHosted(get(`remote.${target}.url`) ?? '');
  const owner = parseHosted(get(`remote.${remote}.pushurl`) ?? get(`remote.${remote}.url`) ?? '')?.owner;
  return {
    branch,
    base,
    remote,
    repository,
    fork: repository && owner !== repository.owner ? owner : undefined,
    published: [
      ...ofRemote.values(),
      ...ofTarget.values(),
      ...(await fetched(`refs/remotes/${remote}/`, `refs/remotes/${target}/`)),
    ],
    baseTips: [baseTip, ...(await fetched(`refs/remotes/${target}/${base}`))],
  };
}

/** Those that `tip` holds and none of `without` does, oldest first. */
export async function listCommits(root: string, tip: string, without: readonly string[]): Promise<Commit[]> {
  const input = [tip, ...without.filter(Boolean).map((id) => `^${id}`)].join('\n');
  return readLog(root, ['--ignore-missing', '--stdin'], `${input}\n`);
}

/**
 * The commits that a push would publish although the user never put them on this branch: their uncommitted changes,
 * and what they had not pushed of the branch that the work began on.
 */
export async function listLocalCommits(
  root: string,
  { base, published }: Route,
  { tip, origin, runs }: { tip: string; origin: string; runs: readonly string[] },
): Promise<Commit[]> {
  const localBase = (await findCommit(root, `refs/heads/${base}`)) ?? '';
  const onlyHere = new Set((await listCommits(root, tip, [...published, origin, localBase])).map(({ id }) => id));
  return (await listCommits(root, tip, published)).filter(
    ({ id, subject, run }) => !runs.includes(run) && (subject === CARRIED_SUBJECT || !onlyHere.has(id)),
  );
}

/** How the branch stands to the commit that was judged. */
export type Standing =
  | { readonly kind: 'judged' }
  | { readonly kind: 'extended'; readonly later: readonly Commit[] }
  | { readonly kind: 'rewritten' };

export async function findStanding(root: string, { baseTips }: Route, judged: string, tip: string): Promise<Standing> {
  if (judged === tip) return { kind: 'judged' };
  if (await isAncestor(root, judged, tip))
    return { kind: 'extended', later: await listCommits(root, tip, [judged, ...baseTips]) };
  // Squashed or reworded commits hold the very files that were judged.
  const { ok, stdout } = await tryGit(root, ['rev-parse', `${judged}^{tree}`, `${tip}^{tree}`]);
  return { kind: ok && new Set(toLine(stdout).split('\n')).size === 1 ? 'judged' : 'rewritten' };
}
