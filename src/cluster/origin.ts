/** Workers share no disk, so each installs a project's dependencies itself, once for each state of its files. */

import fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { SetupOutput } from '../change/setup-output.ts';
import { watchSetup } from '../change/setup-output.ts';
import { clip } from '../core/clip.ts';
import { sha256 } from '../core/hash.ts';
import { OperatorError } from '../core/problem.ts';
import { replaceFile } from '../core/replace-file.ts';
import type { Installation } from '../core/results/cluster.ts';
import type { Tree } from '../core/tree.ts';
import { lendTools } from '../toolchains/ecosystems.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import { lookAt } from '../workspace/disk.ts';
import type { CloneSource } from '../workspace/git/clone.ts';
import type { Imported } from '../workspace/git/import.ts';
import { rebuildRepository } from '../workspace/git/rebuild.ts';
import { forkWorkspace, removeFolder } from '../workspace/open.ts';
import { applyChanges } from '../workspace/tree.ts';

/** No job lasts this long, so an origin that none has asked for since is not in use. */
const KEPT_MS = 48 * 3600 * 1000;

export interface Origin {
  /** Where forks appear, and where their dependency folders really are. */
  readonly root: string;
  /** What the set-up command did there. */
  readonly setup?: SetupOutput;
}

type Means = Pick<Toolbox, 'objects' | 'project' | 'sandbox' | 'signal' | 'privateFolders' | 'supplies'>;

const preparing = new Map<string, Promise<unknown>>();

export async function prepareOrigin(cache: string, means: Means, base: Tree, setup?: Installation): Promise<Origin> {
  // The command may read any file, as a generator reads its schema.
  const root = folderFor(cache, {
    command: setup?.command,
    tree: setup?.tree,
    variables: Object.keys(means.supplies?.variables ?? {}),
  });
  const made = await fillOnce(root, async () => (setup ? { setup: await runSetup(root, means, setup) } : {}));
  // What only the client has, such as its .git, is an empty folder here.
  for (const path of listShared(base)) fs.mkdirSync(join(root, path), { recursive: true });
  return { root, ...made };
}

/** For a run of `do`, whose copies must hold what the client's branch will. */
export async function prepareRepository(
  cache: string,
  objects: Means['objects'],
  base: Tree,
  imported: Imported,
): Promise<CloneSource> {
  const folder = folderFor(cache, { base: base.hash, included: imported.included, litter: imported.litter });
  const head = await fillOnce(folder, () => rebuildRepository(folder, objects, base, imported));
  return { folder, imported: { ...imported, head, base: base.hash, carried: [] } };
}

function folderFor(cache: string, inputs: unknown): string {
  return join(cache, 'origins', sha256(JSON.stringify(inputs)).slice(0, 16));
}

function listShared(tree: Tree): string[] {
  return [...tree.entries()].filter(([, { kind }]) => kind === 'shared').map(([path]) => path);
}

/** Gives what `fill` said when it last filled the folder. */
async function fillOnce<T>(root: string, fill: () => Promise<T>): Promise<T> {
  const done = `${root}.json`;
  const make = async (): Promise<void> => {
    await removeFolder(root);
    fs.mkdirSync(root, { recursive: true, mode: 0o700 });
    await removeUnused(dirname(root));
    replaceFile(done, JSON.stringify(await fill()));
  };
  // Another job's try may end with that job's cancellation, so only its success is shared.
  while (preparing.has(root)) await preparing.get(root)?.catch(() => undefined);
  if (!fs.existsSync(done)) {
    const work = make().finally(() => preparing.delete(root));
    preparing.set(root, work);
    await work;
  }
  fs.utimesSync(done, new Date(), new Date());
  return JSON.parse(fs.readFileSync(done, 'utf8'));
}

async function removeUnused(origins: string): Promise<void> {
  for (const name of fs.readdirSync(origins).filter((each) => each.endsWith('.json'))) {
    const done = join(origins, name);
    if ((lookAt(done)?.mtimeMs ?? 0) > Date.now() - KEPT_MS) continue;
    for (const path of [done, done.slice(0, -'.json'.length)]) await removeFolder(path);
  }
}

/** It is the operator's command, so it has the network. It is confined like any other. */
async function runSetup(
  root: string,
  { objects, project, sandbox, signal, privateFolders, supplies }: Means,
  { command, tree: hash }: Installation,
): Promise<SetupOutput> {
  const admission = await sandbox();
  if (admission.kind === 'unavailable')
    throw new OperatorError('cluster.setup_failed', 'No sandbox works on this worker.');
  const empty = join(dirname(root), 'empty');
  fs.mkdirSync(empty, { recursive: true });
  const whole = await objects.loadTree(hash);
  const tree = applyChanges(
    whole,
    listShared(whole).map((path) => ({ path })),
  );
  await forkWorkspace({ root, origin: empty, objects, litter: [], tree });
  const profile = { workspace: root, mountAt: root, readOnly: [], hidden: [], shared: [], network: true };
  const [result, output] = await watchSetup(root, tree, () =>
    admission.sandbox.run(
      { ...profile, lend: lendTools, extraReadOnly: project.tools.readOnlyPaths, private: privateFolders },
      {
        run: { shell: command },
        variables: supplies?.variables,
        timeoutSeconds: project.tools.checkTimeoutSeconds,
        maxOutputBytes: 4000,
      },
      signal,
    ),
  );
  if (result.kind === 'not_started' || result.exitCode !== 0) {
    const why = result.kind === 'not_started' ? result.detail : clip(result.output, 4000);
    throw new OperatorError('cluster.setup_failed', `The set-up command (${command}) failed: ${why}`);
  }
  return { ...output, tree: hash };
}
