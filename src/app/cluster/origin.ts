/** Workers share no disk, so each installs a project's dependencies itself, once for each set of manifests. */
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { clip } from '../../core/clip.ts';
import { sha256 } from '../../core/hash.ts';
import { OperatorError } from '../../core/problem.ts';
import { replaceFile } from '../../core/replace-file.ts';
import type { Tree } from '../../core/tree.ts';
import type { Toolbox } from '../../tools/toolbox.ts';
import { forkWorkspace, removeFolder } from '../../workspace/open.ts';
import { applyChanges } from '../../workspace/tree.ts';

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

export async function prepareOrigin(
  cache: string,
  means: Means,
  base: Tree,
  setup: string | undefined,
): Promise<Origin> {
  const entries = [...base.entries()];
  const manifests = entries
    .filter(([path, { kind }]) => kind === 'file' && MANIFEST.test(basename(path)))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const root = join(cache, 'origins', sha256(JSON.stringify([setup, setup && manifests])).slice(0, 16));
  const shared = entries.filter(([, { kind }]) => kind === 'shared').map(([path]) => path);
  const work =
    preparing.get(root) ??
    install(
      root,
      means,
      applyChanges(
        base,
        shared.map((path) => ({ path })),
      ),
      setup,
    ).finally(() => preparing.delete(root));
  preparing.set(root, work);
  const origin = await work;
  // What only the client has, such as its .git, is an empty folder here.
  for (const path of shared) fs.mkdirSync(join(root, path), { recursive: true });
  return origin;
}

async function install(root: string, means: Means, tree: Tree, setup: string | undefined): Promise<Origin> {
  const done = `${root}.json`;
  if (fs.existsSync(done)) return { root, installed: JSON.parse(fs.readFileSync(done, 'utf8')) };
  await removeFolder(root);
  fs.mkdirSync(root, { recursive: true, mode: 0o700 });
  const installed = setup === undefined ? [] : await runSetup(root, means, tree, setup);
  replaceFile(done, JSON.stringify(installed));
  return { root, installed };
}

/** It is the operator's command, so it has the network. It is confined like any other. */
async function runSetup(
  root: string,
  { objects, project, sandbox, signal, privateFolders }: Means,
  tree: Tree,
  setup: string,
): Promise<readonly string[]> {
  const admission = await sandbox();
  if (admission.kind === 'unavailable')
    throw new OperatorError('cluster.setup_failed', 'No sandbox works on this worker.');
  const empty = join(dirname(root), 'empty');
  fs.mkdirSync(empty, { recursive: true });
  const workspace = await forkWorkspace({ root, origin: empty, objects, litter: [], tree });
  const profile = { workspace: root, mountAt: root, readOnly: [], hidden: [], shared: [], network: true };
  const result = await admission.sandbox.run(
    { ...profile, extraReadOnly: project.tools.readOnlyPaths, private: privateFolders },
    { run: { shell: setup }, timeoutSeconds: project.tools.checkTimeoutSeconds, maxOutputBytes: 4000 },
    signal,
  );
  if (result.kind === 'not_started' || result.exitCode !== 0) {
    const why = result.kind === 'not_started' ? result.detail : clip(result.output, 4000);
    throw new OperatorError('cluster.setup_failed', `The set-up command (${setup}) failed: ${why}`);
  }
  await workspace.snapshot('networked_command');
  return workspace.sharedPaths;
}
