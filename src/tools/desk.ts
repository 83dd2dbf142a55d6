/** A desk is a workspace together with its place in the log: opening one brings the two into agreement. */
import { join } from 'node:path';
import { sha256 } from '../core/hash.ts';
import type { Tree } from '../core/tree.ts';
import { forkWorkspace, openWorkspace, removeFolder } from '../workspace/open.ts';
import { diffTrees } from '../workspace/tree.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { NAMED_PATHS, undoInterrupted } from './recover.ts';
import type { Toolbox } from './toolbox.ts';

export interface Desk {
  /** Its name in the log. */
  readonly namespace: string;
  /** Opens it on first use, so replaying a finished step touches no files. */
  open(): Promise<Workspace>;
  /** The present state, with the operator's edits adopted and logged. With `path`, only that path is looked at. */
  look(path?: string): Promise<Tree>;
}

export interface ForkDesk extends Desk {
  /** Frees the folder. The log and the store can rebuild it. */
  discard(): Promise<void>;
}

/** A folder that the operator can see and edit. What is found there is kept, except an interrupted operation's work. */
export function folderDesk(toolbox: Toolbox, namespace: string, root: string): Desk {
  const { record, objects, project } = toolbox;
  let opened: Promise<Workspace> | undefined;

  async function adopt(workspace: Workspace, path?: string): Promise<Tree> {
    const earlier = workspace.tree;
    const recorded = record.state.trees.get(namespace);
    const tree = await (path === undefined ? workspace.snapshot('operator') : workspace.snapshotPath(path));
    if (tree.hash === recorded) return tree;
    const changes = recorded === undefined ? [] : diffTrees(earlier, tree);
    const paths = changes.slice(0, NAMED_PATHS).map((change) => change.path);
    await record.emit({ kind: 'workspace_adopted', namespace, tree: tree.hash, changed: changes.length, paths });
    return tree;
  }

  async function load(): Promise<Workspace> {
    const recorded = record.state.trees.get(namespace);
    const known = recorded === undefined ? undefined : await objects.loadTree(recorded);
    const workspace = await openWorkspace({ root, objects, litter: project.tools.litter, known });
    await undoInterrupted(toolbox, namespace, workspace);
    await adopt(workspace);
    return workspace;
  }

  const open = (): Promise<Workspace> => (opened ??= load());
  return { namespace, open, look: async (path?: string): Promise<Tree> => adopt(await open(), path) };
}

/** A private copy of the tree `base`. After a crash it is simply rebuilt from its last recorded tree. */
export function forkDesk(toolbox: Toolbox, namespace: string, base: string): ForkDesk {
  const { record, objects, project, scratch, workspaceRoot: origin } = toolbox;
  const root = join(scratch, 'forks', sha256(namespace).slice(0, 16));
  let opened: Promise<Workspace> | undefined;

  const recorded = (): Promise<Tree> => objects.loadTree(record.state.trees.get(namespace) ?? base);
  const load = async (): Promise<Workspace> =>
    forkWorkspace({ root, origin, objects, litter: project.tools.litter, tree: await recorded() });
  return {
    namespace,
    open: (): Promise<Workspace> => (opened ??= load()),
    look: async (): Promise<Tree> => (opened ? (await opened).tree : recorded()),
    async discard(): Promise<void> {
      opened = undefined;
      await removeFolder(root);
    },
  };
}
