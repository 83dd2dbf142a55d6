/** The part of a project's workspace that workers get, and how the rest is named and kept. */

import { pastBriefSchema } from '../core/results/cluster.ts';
import { keys } from '../core/steps.ts';
import type { Change, Entry, Tree } from '../core/tree.ts';
import type { Run } from '../phases/run.ts';
import { isCredentialFile } from '../policy/secrets/carry.ts';
import { namePaths } from '../reports/wording.ts';
import { listNames, lookAt } from '../workspace/disk.ts';
import { isDependencyFolder, makeLitterTest } from '../workspace/litter.ts';
import { hashFile } from '../workspace/objects.ts';
import { applyChanges, diffTrees, parentsOf, revertPaths } from '../workspace/tree.ts';
import { type Fate, openUploadRule } from './upload-rule.ts';

const SHOWN_PATHS = 10;

/** What agents of this run made or changed in its earlier sessions, as they left it. */
async function listAgentsWork({ record, objects }: Run): Promise<Map<string, Entry>> {
  const { cluster, trees, phases, authority } = record.state;
  const made = new Map<string, Entry>();
  if (!cluster) return made;
  const { session, namespace, base } = cluster.started;
  const operators = (await record.recall(keys.session(session), pastBriefSchema))?.operatorTree ?? base;
  const spans: [from: string, to: string][] = [[operators, trees.get(namespace) ?? base]];
  // A maiden voyage lands on the client, between sessions.
  for (const [name, { work }] of phases)
    if (work && authority.landed.has(name))
      spans.unshift([work.base, work.tree ?? trees.get(work.namespace) ?? work.base]);
  for (const [from, to] of spans)
    for (const { path, after } of diffTrees(await objects.loadTree(from), await objects.loadTree(to)))
      if (after) made.set(path, after);
  return made;
}

/** Of such a file, workers get only what an agent wrote: the operator's own may stand there, or have filled it in. */
function hasPrivateEdits(path: string, { kind }: Fate): boolean {
  return kind !== 'untracked' || isCredentialFile(path);
}

/** `tree` without the files that stay on this machine, and without the folders that held nothing else. */
export async function chooseUpload(run: Run, tree: Tree): Promise<Tree> {
  const rule = openUploadRule(run.workdir.origin);
  const made = await listAgentsWork(run);
  const changes: Change[] = [];
  for (const [path, entry] of tree.entries()) {
    if (entry.kind === 'folder' || entry.kind === 'shared') continue;
    const fate = await rule(path);
    if (fate.kind === 'sent') continue;
    const work = made.get(path);
    if (work && work.kind !== 'folder') {
      if (hasPrivateEdits(path, fate)) changes.push({ path, after: work });
    } else if (fate.kind === 'replaced' && entry.kind === 'file') {
      const hash = await run.objects.writeBlob(fate.content);
      changes.push({ path, after: { ...entry, hash, size: fate.content.length } });
    } else changes.push({ path });
  }
  const thinned = applyChanges(tree, changes);
  const emptied = new Set(changes.flatMap(({ path }) => parentsOf(path)));
  for (const [path] of thinned.entries())
    if (!emptied.has(path)) for (const parent of parentsOf(path)) emptied.delete(parent);
  return applyChanges(
    thinned,
    [...emptied].map((path) => ({ path })),
  );
}

/** For the preview, which comes before the workspace is opened. */
export async function describeLeftOut(run: Run): Promise<string[]> {
  const { workdir, unreadable, project, record } = run;
  if (workdir.kind === 'fork' || record.state.cluster?.open || !lookAt(workdir.origin)) return [];
  const rule = openUploadRule(workdir.origin);
  const made = await listAgentsWork(run);
  const isLitter = makeLitterTest(workdir.origin, project.tools.litter);
  const [sent, left, edited]: [string[], string[], string[]] = [[], [], []];
  const paths = listNames(workdir.origin);
  for (const path of paths) {
    const file = `${workdir.origin}/${path}`;
    const isFolder = lookAt(file)?.isDirectory() === true;
    if (/(^|\/)\.git$/.test(path) || unreadable.matches(path, isFolder) || isLitter(path) || isDependencyFolder(file))
      continue;
    if (isFolder) for (const name of listNames(file)) paths.push(`${path}/${name}`);
    else {
      const [fate, work] = [await rule(path), made.get(path)];
      const isIntact = work?.kind === 'file' && lookAt(file)?.isFile() && hashFile(file).hash === work.hash;
      const kind = isIntact || (work && !hasPrivateEdits(path, fate)) ? 'sent' : fate.kind;
      if (kind === 'replaced') edited.push(path);
      (kind === 'sent' || kind === 'replaced' ? sent : left).push(path);
    }
  }
  const used = new Set(sent.flatMap(parentsOf));
  const outermost = left.map(
    (path) =>
      parentsOf(path)
        .find((folder) => !used.has(folder))
        ?.concat('/') ?? path,
  );
  const name = (all: string[]): string => namePaths({ changed: all.length, paths: all.sort().slice(0, SHOWN_PATHS) });
  return [
    left.length > 0 &&
      `Workers do not get ${name([...new Set(outermost)])}. To send a file, git add it in the workspace (with -f if it is ignored, after git init if there is no repository).`,
    edited.length > 0 && `Workers get ${name(edited)} as committed, without your edits.`,
  ].filter((caution) => caution !== false);
}

/**
 * `work` without its `conflicts` with the operator's ignored files, such as the output of an earlier build.
 * Those stay as the operator has them.
 */
export async function sparingIgnored(run: Run, base: Tree, work: Tree, conflicts: readonly string[]): Promise<Tree> {
  const rule = openUploadRule(run.workdir.origin);
  const ours = await run.workdir.look();
  const spared: string[] = [];
  const folders: Change[] = [];
  for (const path of conflicts) {
    const after = ours.get(path);
    if (after?.kind === 'folder' && work.get(path)?.kind === 'folder') folders.push({ path, after });
    else if ((await rule(path)).kind === 'ignored') spared.push(path);
  }
  return revertPaths(base, applyChanges(work, folders), spared);
}
