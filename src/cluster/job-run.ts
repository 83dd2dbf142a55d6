/** The Run that a worker gives one job. All of it comes from the record and the worker's own settings. */

import ignore from 'ignore';
import * as z from 'zod';
import { forkWorkdir } from '../change/workdir.ts';
import type { Unreadable } from '../config/ignore-file.ts';
import type { LedgerFile } from '../config/ledger/file.ts';
import type { ClusterState } from '../core/cluster.ts';
import type { Lanes, Ledger, Models, Project } from '../core/project.ts';
import type { Brief } from '../core/results/cluster.ts';
import { keys } from '../core/steps.ts';
import type { Tree } from '../core/tree.ts';
import type { Run } from '../phases/run.ts';
import { withoutToolCalls } from '../policy/models/tool-calls.ts';
import { rehydrate } from '../policy/secrets/sieve.ts';
import { builtinProject } from '../run/builtin-project.ts';
import { readGuidance } from '../run/guidance.ts';
import type { Machine } from '../run/wire.ts';
import { homesAround, memoryAt, memoryUseOf, wireRun } from '../run/wire.ts';
import type { Recorder } from '../store/recorder.ts';
import type { Tool } from '../tools/tool.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import { applyChanges, parentsOf } from '../workspace/tree.ts';
import { openJobMemory } from './memory.ts';
import { type Origin, prepareOrigin, prepareRepository } from './origin.ts';

/** What a worker was started with. */
export interface Equipment extends Pick<Toolbox, 'objects' | 'sandbox'> {
  /** Its own folder, for the cache of files, dependencies and forks. */
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
  /** For runs of a workflow. */
  readonly project?: Project;
  /** For runs of `do`. */
  readonly models?: Models;
  readonly tools: readonly Tool[];
  /** What its operator lets runs pass to their commands. */
  readonly variables?: Readonly<Record<string, string>>;
}

export interface JobPlace {
  readonly id: string;
  readonly record: Recorder;
  readonly brief: Brief;
  readonly cluster: ClusterState;
  readonly contained: boolean;
  readonly scratch: string;
  readonly signal: AbortSignal;
}

/** The project as this worker would run it, or nothing if it was not started for this kind of run. */
export async function projectFor(
  { home, project, models, objects }: Equipment,
  { brief, cluster }: JobPlace,
): Promise<Project | undefined> {
  const { launch } = brief;
  if (launch.kind === 'workflow') return project;
  if (!models) return undefined;
  const base = await objects.loadTree(cluster.started.base);
  const guidance = launch.followUp?.guidance ?? (await readGuidance(objects, base, unreadableIn(base, brief)));
  const asked = launch.models.toolCalls === false ? withoutToolCalls(models) : models;
  return builtinProject(home, asked, { guidance, litter: launch.imported.litter });
}

export async function wireJob(equipment: Equipment, place: JobPlace, own: Project): Promise<Run> {
  const { home, env, objects, sandbox } = equipment;
  const { id, record, brief, cluster, contained, scratch, signal } = place;
  const { workflow, launch } = brief;
  const { namespace } = cluster.started;
  const base = await objects.loadTree(cluster.started.base);
  const project = { ...own, models: { ...own.models, budget: brief.ceiling } };
  const offered = Object.entries(equipment.variables ?? {});
  const variables = Object.fromEntries(offered.filter(([name]) => launch.variables?.includes(name)));
  const origin = await prepareOrigin(
    home,
    { objects, project, sandbox, signal, privateFolders: [home], supplies: { variables } },
    base,
    brief.setup,
  );
  await addInstalled(record, objects, cluster, origin);
  const session = { id, record, env, signal, approver: { policy: brief.policy } };
  const ledger = launch.kind === 'workflow' ? ledgerOf(project.ledger.lanes, place) : undefined;
  const memoryTree = brief.memory?.[contained ? 'contained' : 'ordinary'];
  const memory = memoryTree === undefined ? undefined : memoryAt(scratch, session, memoryUseOf(workflow));
  const remembering =
    memory && memoryTree ? await openJobMemory({ record, objects, origin: origin.root }, memory, memoryTree) : [];
  const claims = ledger ? 'recorded' : 'none';
  const machine: Machine = {
    home: scratch,
    scratch,
    project,
    objects,
    sandbox,
    ledger,
    memory,
    tools: [...remembering, ...equipment.tools],
    privateFolders: homesAround(home, origin.root),
    unreadable: unreadableIn(base, brief),
    checkout: {
      base: base.hash,
      git: launch.kind === 'do' ? await prepareRepository(home, objects, base, launch.imported) : undefined,
    },
    supplies: { variables, setup: brief.setup && { command: brief.setup.command, trusted: true, done: origin.setup } },
    sharesBudget: true,
    wasApproved: async (fingerprint) => brief.approved.includes(fingerprint),
    openWorkdir: (toolbox) => forkWorkdir(toolbox, { namespace, base: base.hash, origin: origin.root, claims }),
  };
  return wireRun(machine, session, { workflow, goal: launch.goal });
}

/** The client need not have the dependencies that workers install, so the session's first job adds their folders. */
function addInstalled(
  record: Recorder,
  objects: Toolbox['objects'],
  { started }: ClusterState,
  { setup }: Origin,
): Promise<void> {
  const installed = setup?.installed ?? [];
  const { session, namespace, base } = started;
  // Recorded even when there are none: once work has begun, the base is no longer the workspace.
  return record.once(keys.installed(keys.session(session)), z.void(), async (step) => {
    if (installed.length === 0) return;
    const before = await objects.loadTree(base);
    const fits = (path: string): boolean =>
      !before.get(path) && parentsOf(path).every((parent) => before.get(parent)?.kind === 'folder');
    const tree = applyChanges(
      before,
      installed.filter(fits).map((path) => ({ path, after: { kind: 'shared' } })),
    );
    await objects.saveTree(tree, before);
    step.emit({ kind: 'workspace_adopted', namespace, tree: tree.hash, changed: 0, paths: [] });
  });
}

/** The client has left the unreadable files out, so what is in the base is readable whatever a pattern says. */
function unreadableIn(base: Tree, { unreadable: patterns }: Brief): Unreadable {
  const rules = ignore({ ignoreCase: true, allowRelativePaths: true }).add([...patterns]);
  return {
    patterns: [...patterns],
    matches: (path, isFolder) => path !== '' && !base.get(path) && rules.ignores(isFolder ? `${path}/` : path),
  };
}

/** The log withholds personal data in a path, so the map gives it back. */
export function claimsMade({ state, boundary }: Recorder): Map<string, string> {
  const real = (path: string): string => rehydrate(path, (placeholder) => boundary.sieve.mapping.get(placeholder));
  return new Map([...(state.cluster?.claims ?? [])].map(([path, agent]) => [real(path), agent]));
}

/** Claims are made by logging them. The client writes them to OWNERSHIP.yaml when the work comes back. */
function ledgerOf(
  lanes: Lanes,
  { brief, record, cluster: { claims: made } }: JobPlace,
): Pick<LedgerFile, 'current' | 'claim' | 'textWith' | 'release'> {
  let claims = new Map(brief.claims);
  let seen = 0;
  const clientOnly = (): never => {
    throw new Error('Only the client has OWNERSHIP.yaml.');
  };
  return {
    current(): Ledger {
      if (seen !== made.size) [claims, seen] = [new Map([...claimsMade(record), ...brief.claims]), made.size];
      return { lanes, claims };
    },
    claim: (): void => {},
    textWith: clientOnly,
    release: clientOnly,
  };
}
