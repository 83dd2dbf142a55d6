/**
 * The operator's set-up command, which prepares a tree for its checks and probes. It runs once for a tree, in a fork
 * of its own, and every copy of that tree gets what it made.
 */

import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { clip } from '../core/clip.ts';
import { type Halt, pause } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import type { Tree } from '../core/tree.ts';
import { isWithin } from '../sandbox/host-paths.ts';
import type { Finished } from '../sandbox/sandbox.ts';
import { UNREACHABLE } from '../toolchains/dependencies.ts';
import { removeNow } from '../workspace/disk.ts';
import { forkWorkspace } from '../workspace/open.ts';
import { findTouched } from '../workspace/touched.ts';
import { applyChanges, diffTrees, parentsOf } from '../workspace/tree.ts';
import { cloneOf } from './clone.ts';
import { copyOnce } from './dependencies.ts';
import { forksFolder } from './forks.ts';
import { closeGitFolders } from './git-folders.ts';
import { adviseInstall, listWantedHosts } from './install-hosts.ts';
import { type Dependencies, OFFLINE, provideDependencies } from './installs.ts';
import { isManifest } from './manifests.ts';
import type { ChangeServices, SetupCommand } from './services.ts';
import { type SetupOutput, watchSetup } from './setup-output.ts';
import { type Runner, runUnfenced } from './unfenced.ts';

const MAX_OUTPUT_BYTES = 4000;
const CACHE_MOUNT = '/tmp/harnessie-downloads';
/** A package's build reads these, and they change nothing that it does. */
const PROSE = /\.(md|rst)$|(^|\/)(README|LICEN[CS]E)[^/]*$/i;
/** An install leaves these among the sources. */
const BYPRODUCT = /\.(egg-info|log)$|(^|\/)(__pycache__|\.husky\/_)$/;
/** What is downloaded for the starting tree lets the command run again without a network. */
const CACHES = ['npm_config_cache', 'YARN_CACHE_FOLDER', 'UV_CACHE_DIR', 'PIP_CACHE_DIR'];

export interface Prepared {
  readonly kind: 'prepared';
  readonly output: SetupOutput;
  readonly dependencies: Dependencies;
  /** The paths that the command also writes on the starting tree. Any other may be the work's way to reach the tests. */
  readonly usual: readonly string[];
}

/** A failure that the work caused stands for the command that needed the set-up. */
type Outcome = Prepared | Finished | Halt;

interface Subject {
  readonly tree: Tree;
  readonly origin: string;
  /** What the tree's copies would get without a set-up. */
  readonly lent: Dependencies;
}

const outcomes = new WeakMap<ChangeServices['record'], Map<string, Promise<Outcome>>>();

export async function prepareTree(runner: Runner, setup: SetupCommand, subject: Subject): Promise<Outcome> {
  const { tree, origin, lent } = subject;
  const first = await prepareStart(runner, setup, origin);
  if (first && first.kind !== 'prepared') return first;
  if (first && (await stillHolds(runner, setup, first.output, subject)))
    return { ...first, dependencies: { ...first.dependencies, hidden: hiddenIn(first.dependencies.sources, lent) } };
  const madeHere = (path: string, source: string): boolean => source === join(setup.done?.root ?? '', path);
  const sources = new Map([...lent.sources].filter(([path, source]) => !madeHere(path, source)));
  const outcome = await remember(runner.services, tree.hash, async (root) => {
    if (first && !runner.grant.network) await copyOnce(`${first.output.root}.cache`, `${root}.cache`);
    const ran = await runSetup(runner, setup, { ...subject, lent: { ...lent, sources } }, root, first);
    return ran.kind === 'finished' ? blameWork(runner, ran) : ran;
  });
  return outcome.kind === 'prepared' ? { ...outcome, usual: first?.usual ?? [] } : outcome;
}

/** Whether the command would make of this tree what it made of the starting one. */
async function stillHolds(
  { services, sandbox }: Runner,
  { done }: SetupCommand,
  output: SetupOutput,
  { tree, lent }: Subject,
): Promise<boolean> {
  const start = await services.objects.loadTree(await cloneOf(services, output.tree));
  const changed = diffTrees(start, tree).filter(({ before, after }) => (after ?? before)?.kind !== 'shared');
  if (changed.length === 0) return true;
  // In place, an editable install would lead to the starting tree's code.
  if (sandbox.inPlace && !done) return false;
  const isReinstalled = [...lent.sources.values()].some((source) =>
    isWithin(source, fs.realpathSync(services.scratch)),
  );
  if (isReinstalled) return false;
  const inputs = new Set(output.inputs);
  // A generator may list a folder and read nothing in it.
  if (!output.generated.every((path) => BYPRODUCT.test(path) || isManifest(path)))
    return changed.every(({ path, before, after }) => before && after && !inputs.has(path));
  return changed.every(
    ({ path, before }) => !inputs.has(before ? path : dirname(path)) || isManifest(path) || PROSE.test(path),
  );
}

function hiddenIn(sources: Dependencies['sources'], { hidden }: Dependencies): string[] {
  return hidden.filter((path) =>
    [...sources].some(
      ([folder, source]) => path.startsWith(`${folder}/`) && fs.existsSync(source + path.slice(folder.length)),
    ),
  );
}

/** No agent has written the starting tree. A project's own workspace has none. */
async function prepareStart(runner: Runner, setup: SetupCommand, origin: string): Promise<Outcome | undefined> {
  const { services } = runner;
  const { checkout, objects } = services;
  const { done } = setup;
  if (done) {
    const sources = new Map(done.installed.map((path) => [path, join(done.root, path)]));
    const dependencies = { kind: 'dependencies', sources, hidden: [] } as const;
    return { kind: 'prepared', output: done, dependencies, usual: done.generated };
  }
  if (!checkout) return undefined;
  const tree = await objects.loadTree(await cloneOf(services, checkout.git?.earlier?.tree ?? checkout.base));
  return remember(services, 'start', async (root) => {
    const lent = await provideDependencies(runner, checkout, { tree, origin });
    if (lent.kind !== 'dependencies') return lent;
    const grant = { ...runner.grant, network: setup.trusted || runner.grant.network };
    const ran = await runSetup({ ...runner, grant }, setup, { tree, origin, lent }, root);
    if (ran.kind !== 'finished') return ran;
    return pause('environment', {
      summary: `the set-up command fails before any work (exit ${ran.exitCode})`,
      evidence: evidenceOf(services, ran),
      advice: { kind: 'mend_setup' },
    });
  });
}

/** A failure is tried again, since its cause may be mended. */
async function remember(
  services: ChangeServices,
  key: string,
  make: (root: string) => Promise<Outcome>,
): Promise<Outcome> {
  const { record } = services;
  const root = join(await forksFolder(services), `setup-${sha256(key).slice(0, 16)}`);
  const known = outcomes.get(record) ?? new Map<string, Promise<Outcome>>();
  if (!known.has(root)) for (const folder of [root, `${root}.cache`, `${root}.lent`]) removeNow(folder);
  const making = known.get(root) ?? make(root);
  outcomes.set(record, known.set(root, making));
  let outcome: Outcome | undefined;
  try {
    outcome = await making;
    return outcome;
  } finally {
    if (outcome?.kind !== 'prepared') known.delete(root);
  }
}

/** It gets dependency folders of its own, unless it left them alone on the starting tree. */
async function runSetup(
  runner: Runner,
  { command }: SetupCommand,
  { tree: whole, origin, lent }: Subject,
  root: string,
  first?: Prepared,
): Promise<Outcome> {
  const { services, sandbox, grant } = runner;
  const fits = (path: string): boolean => parentsOf(path).every((parent) => whole.get(parent)?.kind === 'folder');
  const sources = new Map([...lent.sources].filter(([path]) => fits(path)));
  const bare = [...whole.entries()].filter(([path, { kind }]) => kind === 'shared' && !/(^|\/)\.git$/.test(path));
  const tree = applyChanges(whole, [
    ...bare.filter(([path]) => !sources.has(path)).map(([path]) => ({ path })),
    ...[...sources.keys()].map((path) => ({ path, after: { kind: 'shared' } as const })),
  ]);
  const workspace = await forkWorkspace({ root, origin, objects: services.objects, litter: [], tree });
  const shared = [...sources].map(([path, source]) => {
    const writable = first?.dependencies.sources.get(path) !== source;
    return { path, source: writable ? join(`${root}.lent`, path) : source, writable };
  });
  const owned = shared.filter(({ writable }) => writable);
  for (const { path, source } of owned) await copyOnce(sources.get(path) ?? source, source);
  const scratch = { source: `${root}.cache`, target: sandbox.inPlace ? `${root}.cache` : CACHE_MOUNT };
  fs.mkdirSync(scratch.source, { recursive: true });
  const caches = Object.fromEntries(CACHES.map((name) => [name, join(scratch.target, name)]));
  const named = {
    name: 'setup',
    run: { shell: command },
    env: { ...caches, ...(grant.network ? {} : OFFLINE) },
    timeoutSeconds: services.project.tools.checkTimeoutSeconds,
    maxOutputBytes: MAX_OUTPUT_BYTES,
  };
  let startedAt = 0;
  const [result, output] = await watchSetup(root, tree, () => {
    startedAt = Date.now();
    return runUnfenced(runner, { workspace, shared, scratch }, named);
  }).finally(() => closeGitFolders(services, root));
  if (result.kind === 'halt' || result.exitCode !== 0) return result;
  for (const { path, source } of owned) {
    if (findTouched(source, startedAt).length > 0) sources.set(path, source);
    else removeNow(source);
  }
  for (const path of output.installed) sources.set(path, join(root, path));
  return {
    kind: 'prepared',
    output: { ...output, tree: whole.hash },
    dependencies: { kind: 'dependencies', sources, hidden: hiddenIn(sources, lent) },
    usual: output.generated,
  };
}

/** A compiler's complaint can hold any word, so only a package manager's counts as a want of the network. */
function blameWork(runner: Runner, result: Finished): Finished | Halt {
  const complaints = result.output.match(/^.*(?:npm|pnpm|yarn|pip|fetch|download|getaddrinfo|allowlist).*$/gim) ?? [];
  if (!complaints.some((line) => UNREACHABLE.test(line)))
    return { ...result, output: `${result.output}\n[The command was not run, because the set-up command failed.]` };
  return pause('environment', {
    summary: 'the set-up command must run again on the changed code, and cannot reach a host that it needs',
    evidence: evidenceOf(runner.services, result),
    advice: adviseInstall(listWantedHosts(result.output, runner.grant.network), runner.grant.network),
  });
}

function evidenceOf({ record }: ChangeServices, { output }: Finished): string {
  return clip(record.boundary.sieve.sift(output).text, 2000);
}
