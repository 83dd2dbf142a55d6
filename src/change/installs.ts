/** Gives a copy dependencies that match its files: the operator's where they do, and otherwise a fresh install. */

import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { clip } from '../core/clip.ts';
import { type Halt, pause } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import type { Tree } from '../core/tree.ts';
import { resolveLinks } from '../sandbox/host-paths.ts';
import type { Finished, SharedPath } from '../sandbox/sandbox.ts';
import { type Install, shellLine, UNREACHABLE } from '../toolchains/dependencies.ts';
import { removeNow } from '../workspace/disk.ts';
import { locateDependency } from '../workspace/environments.ts';
import { forkWorkspace } from '../workspace/open.ts';
import { applyChanges, listShared } from '../workspace/tree.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { cloneOf } from './clone.ts';
import { copyOnce } from './dependencies.ts';
import { forksFolder } from './forks.ts';
import { closeGitFolders } from './git-folders.ts';
import { adviseInstall, listWantedHosts } from './install-hosts.ts';
import { type ChangedProject, findChangedProjects, locateInstalled } from './manifests.ts';
import type { ChangeServices, Checkout } from './services.ts';
import { type Runner, runUnfenced } from './unfenced.ts';

const MAX_OUTPUT_BYTES = 4000;
/** Without a network, a package manager would retry for minutes. */
export const OFFLINE = { npm_config_offline: 'true', PIP_RETRIES: '1', UV_OFFLINE: '1', YARN_ENABLE_NETWORK: '0' };

const ONE_TRY = { npm_config_fetch_retries: '0', PIP_RETRIES: '0', UV_HTTP_RETRIES: '0', CARGO_NET_RETRY: '0' };

export interface Dependencies {
  readonly kind: 'dependencies';
  /** Where each dependency folder really is. */
  readonly sources: ReadonlyMap<string, string>;
  /** Installed packages that a fresh install would lack. */
  readonly hidden: readonly string[];
}

/** An install that failed through the work's own fault stands for the command that needed it. */
type Outcome = Dependencies | Finished | Halt;

interface Subject {
  readonly tree: Tree;
  readonly origin: string;
}

interface Job extends Install {
  readonly home: string;
  /** Why it is needed, in words. */
  readonly cause: string;
  /** Besides the command, all that its result depends on. */
  readonly inputs: unknown;
  /** The dependency folders that it makes anew. */
  replaces(path: string): boolean;
}

const outcomes = new WeakMap<ChangeServices['record'], Map<string, Promise<Outcome>>>();

export async function provideDependencies(runner: Runner, checkout: Checkout, subject: Subject): Promise<Outcome> {
  const { services } = runner;
  const { tree, origin } = subject;
  const starts: Tree[] = [];
  for (const hash of [checkout.base, checkout.git?.earlier?.tree ?? []].flat()) {
    starts.push(await services.objects.loadTree(await cloneOf(services, hash)));
  }
  if (checkout.git?.installedFor) starts.push(await services.objects.loadTree(checkout.git.installedFor));
  const lent = listShared(tree).filter((path) => basename(path) !== '.git');
  const sources = new Map(lent.map((path) => [path, locateDependency(origin, path)]));
  const hidden: string[] = [];
  const jobs: Job[] = [];
  for (const project of await findChangedProjects(services.objects, { tree, starts, origin })) {
    const isMet = project.added.length === 0 || (await probe(runner, subject, project, sources));
    if (typeof isMet !== 'boolean') return isMet;
    const job = isMet ? undefined : jobFor(project, tree);
    if (job) jobs.push(job);
    if (!job || job.keepsFolders) hidden.push(...listSurplus(project, origin));
  }
  for (const job of jobs) {
    const made = await remember(services, [job.shell, job.home, job.inputs], (place) =>
      install(runner, subject, job, sources, place),
    );
    if (made.kind !== 'dependencies') return made;
    for (const path of [...sources.keys()].filter(job.replaces)) sources.delete(path);
    for (const [path, source] of made.sources) sources.set(path, source);
  }
  const isThere = (path: string): boolean =>
    [...sources].some(
      ([folder, source]) => path.startsWith(`${folder}/`) && fs.existsSync(source + path.slice(folder.length)),
    );
  return { kind: 'dependencies', sources, hidden: hidden.filter(isThere) };
}

/** A link that leads to the project's own code, as to a member of a workspace, must not hide that code. */
function listSurplus(project: ChangedProject, origin: string): string[] {
  const { manager, home, removed } = project;
  const paths = removed.length === 0 ? [] : (manager.listSurplus?.(project, removed) ?? []);
  const isInstalled = (path: string): boolean =>
    /\/(node_modules|site-packages)\//.test(resolveLinks(locateInstalled(origin, path)) ?? '');
  return paths.map((path) => join(home, path)).filter(isInstalled);
}

function jobFor(project: ChangedProject, tree: Tree): Job {
  const { manager, home, needs, added } = project;
  const how = manager.install(project);
  const files = [...new Set(added.map(({ file }) => join(home, file)))];
  const folders = new Set([home, ...needs.map(({ file }) => dirname(join(home, file)))]);
  return {
    ...how,
    home,
    cause: `what is installed does not match ${files.slice(0, 3).join(', ')}`,
    inputs: how.readsSources ? tree.hash : needs,
    replaces: (path: string): boolean => folders.has(dirname(path)) && manager.folder?.test(basename(path)) === true,
  };
}

/** Copies that need the same share one try. A halt or a failure is tried again, since it may be mended. */
async function remember(
  services: ChangeServices,
  key: unknown,
  make: (place: string) => Promise<Outcome>,
): Promise<Outcome> {
  const { record } = services;
  const place = join(await forksFolder(services), `install-${sha256(JSON.stringify(key)).slice(0, 16)}`);
  const known = outcomes.get(record) ?? new Map<string, Promise<Outcome>>();
  const making = known.get(place) ?? make(place);
  outcomes.set(record, known.set(place, making));
  let outcome: Outcome | undefined;
  try {
    outcome = await making;
    return outcome;
  } finally {
    if (outcome?.kind !== 'dependencies' && !(outcome?.kind === 'finished' && outcome.exitCode === 0))
      known.delete(place);
  }
}

async function probe(
  runner: Runner,
  subject: Subject,
  project: ChangedProject,
  sources: Dependencies['sources'],
): Promise<boolean | Halt> {
  const shell = !project.isUnlent && project.manager.probe(project);
  if (typeof shell === 'boolean') return shell;
  const offline = { ...runner, grant: { ...runner.grant, network: false } };
  const result = await remember(runner.services, ['probe', shell, project.home, project.needs], (place) =>
    inFork(runner.services, subject, place, (workspace) =>
      runAt(offline, workspace, sources, { shell, home: project.home }),
    ),
  );
  return result.kind === 'halt' ? result : result.kind === 'finished' && result.exitCode === 0;
}

function install(
  runner: Runner,
  { tree, origin }: Subject,
  job: Job,
  sources: Dependencies['sources'],
  place: string,
): Promise<Outcome> {
  const { services } = runner;
  const { network } = runner.grant;
  const replaced = [...sources].filter(([path]) => job.replaces(path));
  const others = new Map([...sources].filter(([path]) => !job.replaces(path)));
  const bare = applyChanges(
    tree,
    replaced.map(([path]) => ({ path })),
  );
  return inFork(services, { tree: bare, origin }, place, async (workspace): Promise<Outcome> => {
    for (const [path, source] of job.keepsFolders ? replaced : []) {
      if (fs.existsSync(source)) await copyOnce(source, join(workspace.root, path));
    }
    const env = network ? undefined : OFFLINE;
    const result = await runAt(runner, workspace, others, { ...job, env });
    if (result.kind === 'halt') return result;
    if (result.exitCode !== 0) {
      const knocking = { ...runner, grant: { ...runner.grant, network: [] } };
      return explainFailure(runner, job, result, () => runAt(knocking, workspace, others, { ...job, env: ONE_TRY }));
    }
    const known = new Set(workspace.sharedPaths);
    await workspace.snapshot('networked_command');
    const made = new Map(
      workspace.sharedPaths.filter((path) => !known.has(path)).map((path) => [path, join(`${place}.kept`, path)]),
    );
    removeNow(`${place}.kept`);
    for (const [path, source] of made) {
      fs.mkdirSync(dirname(source), { recursive: true });
      fs.renameSync(join(workspace.root, path), source);
    }
    return { kind: 'dependencies', sources: made, hidden: [] };
  });
}

/** `knock` installs behind an empty allowlist, which lets nothing out and tells which hosts were asked for. */
async function explainFailure(
  { services, grant: { network } }: Runner,
  { cause }: Job,
  result: Finished,
  knock: () => Promise<Finished | Halt>,
): Promise<Finished | Halt> {
  if (!UNREACHABLE.test(result.output) && !result.timedOut && result.exitCode !== 127) {
    return { ...result, output: `${result.output}\n[The command was not run: ${cause}, and installing failed.]` };
  }
  let hosts = listWantedHosts(result.output, network);
  const admission = await services.sandbox();
  const canKnock = network === false && !result.timedOut && admission.kind === 'admitted' && admission.enforcesHosts;
  if (hosts.length === 0 && canKnock) {
    const knocked = await knock();
    if (knocked.kind === 'finished') hosts = listWantedHosts(knocked.output, network);
  }
  return pause('environment', {
    summary: `${cause}, and matching dependencies cannot be installed${network ? '' : ' without a network'}`,
    evidence: clip(services.record.boundary.sieve.sift(result.output).text, 2000),
    advice: adviseInstall(hosts, result.exitCode === 127 || network),
  });
}

async function inFork<T>(
  services: ChangeServices,
  subject: Subject,
  root: string,
  use: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  try {
    return await use(await forkWorkspace({ ...subject, root, objects: services.objects, litter: [] }));
  } finally {
    removeNow(root);
    closeGitFolders(services, root);
  }
}

function runAt(
  runner: Runner,
  workspace: Workspace,
  sources: Dependencies['sources'],
  { shell, home, env }: { shell: string; home: string; env?: Record<string, string> },
): Promise<Finished | Halt> {
  const shared = [...sources]
    .filter(([path]) => workspace.tree.get(path))
    .map(([path, source]): SharedPath => ({ path, source, writable: false }));
  const run = { shell: home === '.' ? shell : `${shellLine(['cd', `./${home}`])} && ${shell}` };
  const limits = {
    timeoutSeconds: runner.services.project.tools.checkTimeoutSeconds,
    maxOutputBytes: MAX_OUTPUT_BYTES,
  };
  return runUnfenced(runner, { workspace, shared }, { name: 'dependencies', run, env, ...limits });
}
