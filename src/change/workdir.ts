/** A workdir is a workspace together with its place in the log: opening one brings the two into agreement. */
import { join } from 'node:path';
import { sha256 } from '../core/hash.ts';
import type { Ledger } from '../core/project.ts';
import type { Tree } from '../core/tree.ts';
import type { ChangeRules } from '../policy/authority/changes.ts';
import { forkWorkspace, openWorkspace } from '../workspace/open.ts';
import { diffTrees } from '../workspace/tree.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { forksFolder, listForkFolders } from './forks.ts';
import { closeGitFolders } from './git-folders.ts';
import { NAMED_PATHS, undoInterrupted } from './recover.ts';
import type { ChangeServices } from './services.ts';
import { canLend, dropFork, takeFork } from './spares.ts';
import { unreadableTest } from './unreadable.ts';

/** Holds the folders of parallel phases that do not merge. */
export const MEMBERS_FOLDER = '.phases';

export interface Workdir {
  /** Its name in the log. */
  readonly namespace: string;
  /** The real folder that it is, or that it is a fork of. */
  readonly origin: string;
  /** The operator may be editing a folder. A fork is private. */
  readonly kind: 'folder' | 'fork';
  /** Whether a first write is entered in the ledger, waits for a landing, or is outside the ledger's claims. */
  readonly claims: 'recorded' | 'proposed' | 'none';
  /** Workdirs with one meter count a path once in the blast radius. */
  readonly meter: string;
  /** Opens it on first use, so replaying a finished step touches no files. */
  open(): Promise<Workspace>;
  /** The present state, with the operator's edits adopted and logged. With `path`, only that path is looked at. */
  look(path?: string): Promise<Tree>;
  /** Whether this process has adopted an edit of the operator's to a path. */
  wasEdited(path: string): boolean;
  /** Lets other forks be made out of a large one that holds only its tree. No workspace of it may be in use. */
  lend(): Promise<void>;
  /** Frees a fork's folder, which the log and the store can rebuild. A real folder stays. */
  close(): Promise<void>;
}

/** A folder that the operator can see and edit. What is found there is kept, except an interrupted operation's work. */
export function folderWorkdir(
  services: ChangeServices,
  { namespace, root, claims }: Pick<Workdir, 'namespace' | 'claims'> & { root: string },
): Workdir {
  const { record, objects, project } = services;
  const edited = new Set<string>();
  let opened: Promise<Workspace> | undefined;

  async function adopt(workspace: Workspace, path?: string): Promise<Tree> {
    const earlier = workspace.tree;
    const recorded = record.state.trees.get(namespace);
    const tree = await (path === undefined ? workspace.snapshot('operator') : workspace.snapshotPath(path));
    if (tree.hash === recorded) return tree;
    const changed = (recorded === undefined ? [] : diffTrees(earlier, tree))
      .map((change) => change.path)
      .filter((each) => !`${each}/`.startsWith(`${MEMBERS_FOLDER}/`));
    for (const each of changed) edited.add(each);
    const paths = changed.slice(0, NAMED_PATHS);
    await record.emit({ kind: 'workspace_adopted', namespace, tree: tree.hash, changed: changed.length, paths });
    return tree;
  }

  async function load(): Promise<Workspace> {
    const recorded = record.state.trees.get(namespace);
    const known = recorded === undefined ? undefined : await objects.loadTree(recorded);
    const workspace = await openWorkspace({ root, objects, litter: project.tools.litter, known });
    await undoInterrupted(services, namespace, workspace);
    await adopt(workspace);
    return workspace;
  }

  const open = (): Promise<Workspace> => (opened ??= load());
  return {
    namespace,
    origin: root,
    kind: 'folder',
    claims,
    meter: namespace,
    open,
    // Opening has just looked.
    look: async (path?: string): Promise<Tree> => (opened ? adopt(await opened, path) : (await open()).tree),
    wasEdited: (path: string): boolean => edited.has(path),
    lend: async (): Promise<void> => {},
    close: async (): Promise<void> => (await opened?.catch(() => undefined))?.close(),
  };
}

interface ForkOptions extends Pick<Workdir, 'namespace' | 'origin'>, Partial<Pick<Workdir, 'claims' | 'meter'>> {
  readonly base: string;
  /** Where to keep it, if not in the run's owner-only folder. */
  readonly root?: string;
  /** Names its folder, if its namespace does not. Forks that share one must not be open together. */
  readonly folder?: string;
}

/** A private copy of the tree `base`. After a crash it is simply rebuilt from its last recorded tree. */
export function forkWorkdir(services: ChangeServices, options: ForkOptions): Workdir {
  const { record, objects, project } = services;
  const { namespace, origin, base, claims = 'none', meter = namespace, folder = namespace } = options;
  const name = sha256(folder).slice(0, 16);
  let opened: Promise<Workspace> | undefined;

  const recorded = (): Promise<Tree> => objects.loadTree(record.state.trees.get(namespace) ?? base);
  const load = async (): Promise<Workspace> => {
    const place = { origin, litter: project.tools.litter, tree: await recorded() };
    if (options.root) return forkWorkspace({ ...place, objects, root: options.root });
    return takeFork(services, { ...place, root: join(await forksFolder(services), name) });
  };
  return {
    namespace,
    origin,
    kind: 'fork',
    claims,
    meter,
    open: (): Promise<Workspace> => (opened ??= load()),
    look: async (): Promise<Tree> => (opened ? (await opened).tree : recorded()),
    wasEdited: (): boolean => false,
    async lend(): Promise<void> {
      const fork = await opened;
      if (!fork || fork.tree.hash !== (await recorded()).hash || !canLend(fork)) return;
      opened = undefined;
      dropFork(fork.root);
    },
    async close(): Promise<void> {
      const opening = opened;
      opened = undefined;
      await opening?.catch(() => undefined);
      const roots = options.root ? [options.root] : listForkFolders(services.scratch).map((each) => join(each, name));
      for (const root of roots) {
        dropFork(root);
        closeGitFolders(services, root);
      }
    },
  };
}

/** Read afresh for each operation, so that a lane the operator adds binds the very next call. */
export function rulesAt(services: ChangeServices, workdir: Workdir, workspace: Workspace): ChangeRules {
  const claiming = services.ledger !== undefined && workdir.claims !== 'none';
  return { ledger: ledgerAt(services, workdir), claiming, isUnreadable: unreadableTest(services, workspace) };
}

export function ledgerAt({ ledger, project }: ChangeServices, workdir: Workdir): Ledger {
  const current = ledger?.current() ?? project.ledger;
  return workdir.claims === 'none' ? { lanes: current.lanes, claims: new Map() } : current;
}
