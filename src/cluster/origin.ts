/** Workers share no disk, so each installs a project's dependencies itself, once for each set of manifests. */

import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { clip } from '../core/clip.ts';
import { sha256 } from '../core/hash.ts';
import { OperatorError } from '../core/problem.ts';
import { replaceFile } from '../core/replace-file.ts';
import type { Installation } from '../core/results/cluster.ts';
import type { Tree } from '../core/tree.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import { forkWorkspace, removeFolder } from '../workspace/open.ts';
import { applyChanges } from '../workspace/tree.ts';

const MANIFEST =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|.*\.lock|requirements.*\.txt|pyproject\.toml|setup\.(py|cfg)|Pipfile|Cargo\.toml|go\.(mod|sum)|Makefile|.*\.sh)$/;

export interface Origin {
  /** Where forks appear, and where their dependency folders really are. */
  readonly root: string;
  /** The dependency folders that the set-up command made. */
  readonly installed: readonly string[];
}

type Means = Pick<Toolbox, 'objects' | 'project' | 'sandbox' | 'signal' | 'privateFolders'>;

const preparing = new Map<string, Promise<Origin>>();

export async function prepareOrigin(cache: string, means: Means, base: Tree, setup?: Installation): Promise<Origin> {
  const files = setup ? [...(await means.objects.loadTree(setup.tree)).entries()] : [];
  const manifests = files
    .filter(([path, { kind }]) => kind === 'file' && MANIFEST.test(basename(path)))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const root = join(cache, 'origins', sha256(JSON.stringify([setup?.command, manifests])).slice(0, 16));
  // Another job's try may end with that job's cancellation, so only its success is shared.
  while (preparing.has(root)) await preparing.get(root)?.catch(() => undefined);
  const work = install(root, means, setup).finally(() => preparing.delete(root));
  preparing.set(root, work);
  const origin = await work;
  // What only the client has, such as its .git, is an empty folder here.
  for (const path of listShared(base)) fs.mkdirSync(join(root, path), { recursive: true });
  return origin;
}

function listShared(tree: Tree): string[] {
  return [...tree.entries()].filter(([, { kind }]) => kind === 'shared').map(([path]) => path);
}

async function install(root: string, means: Means, setup?: Installation): Promise<Origin> {
  const done = `${root}.json`;
  if (fs.existsSync(done)) return { root, installed: JSON.parse(fs.readFileSync(done, 'utf8')) };
  await removeFolder(root);
  fs.mkdirSync(root, { recursive: true, mode: 0o700 });
  const installed = setup === undefined ? [] : await runSetup(root, means, setup);
  replaceFile(done, JSON.stringify(installed));
  return { root, installed };
}

/** It is the operator's command, so it has the network. It is confined like any other. */
async function runSetup(
  root: string,
  { objects, project, sandbox, signal, privateFolders }: Means,
  { command, tree: hash }: Installation,
): Promise<readonly string[]> {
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
  const workspace = await forkWorkspace({ root, origin: empty, objects, litter: [], tree });
  const profile = { workspace: root, mountAt: root, readOnly: [], hidden: [], shared: [], network: true };
  const result = await admission.sandbox.run(
    { ...profile, extraReadOnly: project.tools.readOnlyPaths, private: privateFolders },
    { run: { shell: command }, timeoutSeconds: project.tools.checkTimeoutSeconds, maxOutputBytes: 4000 },
    signal,
  );
  if (result.kind === 'not_started' || result.exitCode !== 0) {
    const why = result.kind === 'not_started' ? result.detail : clip(result.output, 4000);
    throw new OperatorError('cluster.setup_failed', `The set-up command (${command}) failed: ${why}`);
  }
  await workspace.snapshot('networked_command');
  return workspace.sharedPaths;
}
