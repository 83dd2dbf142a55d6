/**
 * A throw-away copy of a tree, in which commands may write anywhere. Nothing of it is kept, fenced or charged.
 *
 * No kill is survived: a resume starts from a fresh copy, without what an earlier command built there. So commands
 * that may need each other's output belong in one recorded step, and are then all done again.
 */

import fs from 'node:fs';
import { basename, join } from 'node:path';
import type { Halt } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import { errorCode } from '../core/problem.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import type { StepKey } from '../core/steps.ts';
import type { Grant } from '../policy/authority/grant.ts';
import type { Command, Finished, SharedPath } from '../sandbox/sandbox.ts';
import type { Step } from '../store/recorder.ts';
import { lookAt, removeNow, withinParents } from '../workspace/disk.ts';
import { isStamped } from '../workspace/fill.ts';
import type { Clone } from '../workspace/git/clone.ts';
import { type Stamps, takeStamps } from '../workspace/stamps.ts';
import { applyChanges, parentsOf } from '../workspace/tree.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { offerSeed, openBuildCache } from './build-cache.ts';
import { describeAbsent, findClone, logLent } from './clone.ts';
import { copyOnce, sharedPathsOf } from './dependencies.ts';
import { forksFolder } from './forks.ts';
import { closeGitFolders, prepareHistory } from './git-folders.ts';
import { type Dependencies, provideDependencies } from './installs.ts';
import { describeCommand, findDoubt, noSandbox } from './operate.ts';
import { within } from './recover.ts';
import type { ChangeServices } from './services.ts';
import { prepareTree } from './setup.ts';
import { copyPaths } from './setup-output.ts';
import { dropFork, takeFork } from './spares.ts';
import { type Runner, runUnfenced } from './unfenced.ts';

const MAX_STDOUT_BYTES = 32 << 20;
/** What is lent is dated so, that no build tool takes it for fresh. */
const LONG_AGO = new Date('2000-01-01');
/** Copying dependencies is slow, so where an overlay takes their writes, only such a command is worth it. */
const INSTALLS = /\b(install|ci|i|add|sync|setup|bootstrap|generate|make)\b|\byarn\s*($|[;&-])|\.sh\b/;
const SCRATCH_MOUNT = '/tmp/harnessie-scratch';

interface CopyRequest {
  /** Names it in the log and on disk. Copies that are open at once need different keys. */
  readonly key: StepKey;
  readonly tree: string;
  /** The real folder that the tree came from. */
  readonly origin: string;
  /** Gives its commands their network, and names who ran them. */
  readonly grant: Grant;
  /** Only the operator's checks will run in it, so others may start from what it compiled. */
  readonly seeds?: boolean;
}

export interface CopyCommand extends Pick<Command, 'run' | 'timeoutSeconds' | 'maxOutputBytes' | 'env' | 'variables'> {
  /** What the log calls it, such as `check:NAME`. */
  readonly name?: string;
  /** Absolute folders that it may read besides. */
  readonly readOnly?: readonly string[];
}

export type Ran = Finished & { readonly stdout: string };

export interface Copy extends Pick<Stamps, 'written' | 'changed' | 'created'> {
  /** Where it is. It is filled by the first `run` or `put`. */
  readonly root: string;
  /** Where commands see it. */
  readonly seenAt: string;
  /** A folder outside the workspace that only its commands can write. They may leave links and pipes there. */
  readonly scratch: { readonly outside: string; readonly inside: string };
  /** Its output has not passed the sieve. */
  run(step: Step, command: CopyCommand): Promise<Ran | Halt>;
  /** Writes files by their workspace paths, and follows no link. They then count as part of what it was filled with. */
  put(files: Readonly<Record<string, string | Uint8Array>>): Promise<Refusal | undefined>;
  close(): Promise<void>;
}

interface Filled {
  readonly workspace: Workspace;
  readonly clone: Clone;
  readonly stamps: Stamps;
}

/** It touches no file until it is used, so replaying recorded steps costs nothing. */
export async function openCopy(services: ChangeServices, request: CopyRequest): Promise<Copy | Halt> {
  const admission = await services.sandbox();
  if (admission.kind === 'unavailable') return noSandbox(admission.rejections);
  const { sandbox } = admission;
  const root = join(await forksFolder(services), `copy-${sha256(request.key).slice(0, 16)}`);
  const outside = `${root}.scratch`;
  const scratch = { outside, inside: sandbox.inPlace ? outside : SCRATCH_MOUNT };
  const cache = `${root}.cache`;
  /** Its commands can write these too, and a kill leaves them behind. */
  const beside = [cache, dependenciesBeside(root)];
  let hasScratch = false;
  let filling: Promise<Filled> | undefined;
  let stamps: Stamps | undefined;
  let dependencies: Dependencies | undefined;

  async function filled(): Promise<Filled> {
    if (!filling) for (const folder of beside) removeNow(folder);
    filling ??= fill(services, request, root);
    const made = await filling;
    stamps = made.stamps;
    return made;
  }

  const copy: Copy = {
    root,
    seenAt: sandbox.inPlace ? root : fs.realpathSync(request.origin),
    get scratch(): Copy['scratch'] {
      if (!hasScratch) removeNow(outside);
      fs.mkdirSync(outside, { recursive: true, mode: 0o700 });
      hasScratch = true;
      return scratch;
    },
    async run(step: Step, command: CopyCommand): Promise<Ran | Halt> {
      const doubt = findDoubt({ services, step });
      if (doubt) return doubt;
      const made = await filled();
      const runner = { services, sandbox, grant: request.grant, step, namespace: request.key };
      const provided = dependencies ?? (await provide(runner, made));
      if (provided.kind === 'halt') return provided;
      if (provided.kind === 'finished') return { ...provided, stdout: '' };
      dependencies = provided;
      const surroundings = {
        workspace: made.workspace,
        ...(await share(runner, root, provided, command)),
        extraReadOnly: command.readOnly,
        scratch: { source: copy.scratch.outside, target: scratch.inside },
        buildCache: await openBuildCache(services, cache, request.tree),
      };
      const named = { ...command, name: command.name ?? 'check', maxStdoutBytes: MAX_STDOUT_BYTES };
      const result = await made.stamps.during(() => runUnfenced(runner, surroundings, named));
      if (result.kind === 'halt') return result;
      const absent = result.exitCode === 0 ? '' : describeAbsent(made.clone);
      return { ...result, output: result.output + absent, stdout: result.stdout ?? '' };
    },
    put: async (files: Parameters<Copy['put']>[0]): Promise<Refusal | undefined> => putFiles(await filled(), files),
    written: (paths: Iterable<string>): string[] => stamps?.written(paths) ?? [],
    changed: (paths: Iterable<string>): string[] => stamps?.changed(paths) ?? [],
    created: (): string[] => stamps?.created() ?? [],
    async close(): Promise<void> {
      if (!filling && !hasScratch) return;
      await filling?.catch(() => undefined);
      if (request.seeds) await offerSeed(services, cache, request.tree);
      dropFork(root);
      for (const folder of [outside, ...beside]) removeNow(folder);
      closeGitFolders(services, root);
    },
  };
  return copy;
}

async function fill(services: ChangeServices, { tree: hash, origin }: CopyRequest, root: string): Promise<Filled> {
  const { objects } = services;
  const clone = await findClone(services, hash);
  const tree = await objects.loadTree(clone.tree);
  const preparing = isStamped(tree) ? prepareHistory(services, fs.realpathSync(origin), tree) : undefined;
  const workspace = await takeFork(services, { root, origin, litter: [], tree }).finally(() => preparing);
  const stamps = takeStamps(root, workspace.tree, workspace.filling);
  for (const path of [...clone.products, ...clone.included]) {
    fs.lutimesSync(`${root}/${path}`, LONG_AGO, LONG_AGO);
    const entry = workspace.tree.get(path);
    if (entry) stamps.accept(path, entry);
  }
  await logLent(services, clone, workspace.sharedPaths);
  return { workspace, clone, stamps };
}

/** A project's forks share their dependencies with its workers, as its workspace does. */
async function findDependencies(runner: Runner, workspace: Workspace): Promise<Dependencies | Finished | Halt> {
  const { services } = runner;
  const { tree, origin } = workspace;
  if (services.checkout) return provideDependencies(runner, services.checkout, { tree, origin });
  const shared = await sharedPathsOf(services, workspace, () => false);
  return { kind: 'dependencies', sources: new Map(shared.map(({ path, source }) => [path, source])), hidden: [] };
}

/** What the set-up writes on the starting tree too voids no check, and whatever else it writes counts as the check's. */
async function provide(runner: Runner, { workspace, stamps }: Filled): Promise<Dependencies | Finished | Halt> {
  const { root, tree, origin } = workspace;
  const lent = await findDependencies(runner, workspace);
  if (lent.kind !== 'dependencies') return lent;
  const setup = runner.services.supplies?.setup;
  const prepared = setup && (await prepareTree(runner, setup, { tree, origin, lent }));
  if (prepared && prepared.kind !== 'prepared') return prepared;
  const provided = prepared?.dependencies ?? lent;
  const fits = (path: string): boolean => parentsOf(path).every((parent) => tree.get(parent)?.kind === 'folder');
  const sources = new Map([...provided.sources].filter(([path]) => fits(path)));
  const placeholder = { kind: 'shared' } as const;
  await workspace.restore(
    applyChanges(
      tree,
      [...sources.keys()].map((path) => ({ path, after: placeholder })),
    ),
  );
  for (const path of sources.keys()) stamps.accept(path, placeholder);
  if (prepared) {
    const { output, usual } = prepared;
    await stamps.during(async () => copyPaths(output.root, root, output.generated));
    for (const path of usual.filter((each) => output.generated.includes(each))) stamps.accept(path, placeholder);
  }
  return { ...provided, sources };
}

function dependenciesBeside(root: string): string {
  return `${root}.dependencies`;
}

/** A command that may install gets dependency folders that belong to the copy, and later commands find them so. */
async function share(
  runner: Runner,
  root: string,
  { sources, hidden }: Dependencies,
  command: CopyCommand,
): Promise<{ shared: SharedPath[]; hidden: string[] }> {
  const { services, grant, sandbox } = runner;
  const mayInstall =
    grant.network !== false && (!sandbox.overlays || INSTALLS.test(describeCommand(services, command)));
  const home = dependenciesBeside(root);
  const shared: SharedPath[] = [];
  for (const [path, source] of sources) {
    const own = join(home, path);
    if (mayInstall && basename(path) !== '.git' && !fs.existsSync(own)) {
      await copyOnce(source, own);
      for (const surplus of hidden) withinParents(home, surplus, () => removeNow(join(home, surplus)));
    }
    const writable = fs.existsSync(own);
    shared.push({ path, source: writable ? own : source, writable });
  }
  const owned = new Set(shared.filter(({ writable }) => writable).map(({ path }) => path));
  return { shared, hidden: hidden.filter((path) => !within(owned, path)) };
}

function putFiles({ workspace, stamps }: Filled, files: Parameters<Copy['put']>[0]): Refusal | undefined {
  const { root, sharedPaths } = workspace;
  const isOutside = (path: string): boolean =>
    path.split('/').some((name) => /^\.{0,2}$|\0/.test(name)) || within(new Set(sharedPaths), path);
  const stray = Object.keys(files).find(isOutside);
  if (stray !== undefined) {
    return refuse(
      'protected_path',
      `${JSON.stringify(stray)} is not a plain relative path among the project's own files.`,
    );
  }
  for (const [path, data] of Object.entries(files)) {
    try {
      for (const parent of parentsOf(path)) {
        withinParents(root, parent, () => {
          if (lookAt(`${root}/${parent}`)?.isDirectory()) return;
          removeNow(`${root}/${parent}`);
          fs.mkdirSync(`${root}/${parent}`);
          stamps.accept(parent, { kind: 'folder', mode: 0o755 });
        });
      }
      const before = workspace.tree.get(path);
      const mode = before?.kind === 'file' ? before.mode : 0o644;
      withinParents(root, path, () => {
        removeNow(`${root}/${path}`);
        fs.writeFileSync(`${root}/${path}`, data, { flag: 'wx', mode });
      });
      stamps.accept(path, { kind: 'file', mode, size: Buffer.byteLength(data), hash: sha256(data) });
    } catch (error) {
      if (errorCode(error) !== 'ENAMETOOLONG') throw error;
      return refuse('tool_exception', `${JSON.stringify(path)} is too long a name.`);
    }
  }
  return undefined;
}
