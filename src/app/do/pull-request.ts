/** `harnessie pr`: pushes the branch of a run of `do`, and opens or updates its draft pull request. */

import { dirname, isAbsolute } from 'node:path';
import { quote } from 'shlex';
import { sha256 } from '../../core/hash.ts';
import { OperatorError } from '../../core/problem.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import { REDACTION } from '../../policy/secrets/find.ts';
import { isSecretVariable } from '../../policy/secrets/variables.ts';
import { type RunView, readView } from '../../reports/view.ts';
import { brief, counted } from '../../reports/wording.ts';
import { withRecord } from '../../run/record.ts';
import { locateRun } from '../../run/run-names.ts';
import type { Recorder } from '../../store/recorder.ts';
import { type Branch, findBranch } from '../../workspace/git/branches.ts';
import type { Commit } from '../../workspace/git/log.ts';
import { findRepository } from '../../workspace/git/repository.ts';
import { explainDeleted, readLaunch, readPastRun } from './past-run.ts';
import { findRoute, findStanding, listCommits, listLocalCommits } from './pull-request-commits.ts';
import type { PullRequestResult } from './pull-request-result.ts';
import { type Subject, updateBody, writeRequest } from './pull-request-text.ts';
import { type Caller, editRequest, findOpenRequest, openRequest, push } from './pull-request-tools.ts';

const SHOWN_COMMITS = 10;

export interface PullRequestChoices {
  /** In place of the branch that the run started from. */
  readonly base?: string;
  readonly remote?: string;
  /** Publishes the user's own unpushed commits and uncommitted changes that the branch holds. */
  readonly includeLocal?: boolean;
  /** Changes nothing, and only reads the remote. */
  readonly dryRun?: boolean;
}

interface Delivered {
  readonly home: string;
  readonly root: string;
  readonly view: RunView;
  readonly launch: DoLaunch;
  readonly judged: string;
  /** As it is now. */
  readonly branch: Branch;
}

export async function sendPullRequest(
  folder: string,
  name: string,
  choices: PullRequestChoices,
  env: NodeJS.ProcessEnv,
): Promise<PullRequestResult> {
  const delivered = await findDelivered(folder, name);
  const { home, root, view } = delivered;
  return withRecord({ root: home, runId: view.run_id, env }, (record) => {
    const sift = (text: string): string => hideAssignments(record.boundary.sieve.sift(text).text);
    return send(record, { root, env, sift }, delivered, choices);
  });
}

/** A check may be written as `API_TOKEN=value npm test`, with a value of no known format. */
function hideAssignments(text: string): string {
  return text.replace(/\b([A-Z][A-Z\d_]{0,80})=("[^"\n]*"|'[^'\n]*'|[^\s`]+)/g, (whole, name: string, value: string) =>
    isSecretVariable(name, value) ? `${name}=${REDACTION}` : whole,
  );
}

async function findDelivered(folder: string, name: string): Promise<Delivered> {
  const { root: home, runId } = locateRun(folder, name);
  const run = await readPastRun(home, runId);
  const view = await readView(home, runId);
  const repository = await findRepository(folder);
  if (!run.delivery || view.status !== 'passed' || repository?.home !== home) {
    const message = `Run ${runId} has made no branch here. Only a run of do that passed and changed a file has one.`;
    throw new OperatorError('pr.no_branch', message, { next: `harnessie report ${runId}` });
  }
  const { root } = repository;
  const made = { name: run.delivery.branch, tip: run.delivery.tip };
  const branch = await findBranch(root, made.name);
  if (!branch) throw await explainDeleted(root, made, 'pr.no_branch');
  return { home, root, view, launch: await readLaunch(run), judged: made.tip, branch };
}

async function send(
  record: Recorder,
  caller: Caller,
  delivered: Delivered,
  choices: PullRequestChoices,
): Promise<PullRequestResult> {
  const { home, root, view, launch, judged } = delivered;
  const { name: branch, tip } = delivered.branch;
  const runId = view.run_id;
  const route = await findRoute(caller, {
    runId,
    branch,
    base: choices.base ?? launch.startedOn,
    remote: choices.remote,
  });
  const { remote, base } = route;
  const commits = await listCommits(root, tip, route.baseTips);
  if (commits.length === 0)
    throw new OperatorError('pr.merged', `${base} already holds all of ${branch}, so there is nothing to request.`);
  const before = launch.followUp?.runs.map(({ id }) => id) ?? [];
  const runs = [...before, runId];
  const origin = launch.followUp?.forks[0]?.origin ?? launch.imported.head;
  const local = await listLocalCommits(root, route, { tip, origin, runs });
  const standing = await findStanding(root, route, judged, tip);
  const { title, body } = writeRequest({
    view,
    ...(await readEarlier(
      home,
      before.filter((id) => commits.some(({ run }) => run === id)),
    )),
    standing,
    others: (await listCommits(root, judged, route.baseTips)).filter(({ run }) => !runs.includes(run)),
    root: launch.root,
    folders: [root, dirname(home), launch.modelSource, launch.tools ?? '', ...(launch.allowRead ?? [])].filter(
      isAbsolute,
    ),
    sift: caller.sift,
  });
  const notes = [
    local.length > 0 && describeLocal(local, remote),
    standing.kind !== 'judged' &&
      'The branch has changed since it was judged. The text says that those changes are not verified.',
  ].filter((note) => note !== false);
  const facts = { runId, remote, branch, base, commit: tip, title, body, notes };
  if (choices.dryRun) return { ...facts, status: 'previewed', url: null };
  if (local.length > 0 && !choices.includeLocal) throw refuseLocal(describeLocal(local, remote), runId, choices);

  const open = await findOpenRequest(caller, route);
  await push(caller, remote, branch, tip);
  await record.emit({ kind: 'branch_pushed', remote, branch, tip, local_commits: local.map(({ id }) => id) });
  if (open) await editRequest(caller, open.url, updateBody(open.body, body));
  const url = open?.url ?? (await openRequest(caller, route, title, body));
  const action = open ? 'updated' : 'opened';
  await record.emit({ kind: 'pull_request_sent', url, action, base, tip, text_sha256: sha256(body) });
  return { ...facts, status: action, url };
}

async function readEarlier(home: string, ids: readonly string[]): Promise<Pick<Subject, 'earlier' | 'lost'>> {
  const earlier: RunView[] = [];
  const lost: string[] = [];
  for (const id of ids) {
    const view = await readView(home, id).catch((error: unknown) => {
      if (!(error instanceof OperatorError)) throw error;
    });
    if (view?.status === 'passed') earlier.push(view);
    else lost.push(id);
  }
  return { earlier, lost };
}

function describeLocal(local: readonly Commit[], remote: string): string {
  const names = local.slice(-SHOWN_COMMITS).map(({ id, subject }) => `${id.slice(0, 8)} "${brief(subject, 72)}"`);
  const more = local.length > SHOWN_COMMITS ? ' and older ones' : '';
  return `The branch holds ${counted(local.length, 'commit')} of your own unpushed or uncommitted work, new to ${remote}: ${names.join(', ')}${more}.`;
}

function refuseLocal(what: string, runId: string, { base, remote }: PullRequestChoices): OperatorError {
  const given = Object.entries({ base, remote }).map(([flag, value]) => (value ? ` --${flag} ${quote(value)}` : ''));
  return new OperatorError(
    'pr.local_commits',
    `${what} Nothing was pushed, because a push cannot be taken back. Look at that work, and publish it only if you mean to.`,
    {
      next: `harnessie pr ${runId}${given.join('')} --include-local`,
    },
  );
}
