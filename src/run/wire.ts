/** The one place where a run's parts are put together. */

import fs from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import type { Workdir } from '../change/workdir.ts';
import { folderWorkdir, forkWorkdir } from '../change/workdir.ts';
import { loadProjectUnreadable } from '../config/ignore-file.ts';
import { openLedgerFile } from '../config/ledger/file.ts';
import { OperatorError } from '../core/problem.ts';
import type { Ceiling } from '../core/project.ts';
import type { Workflow } from '../core/workflow.ts';
import { openEgress } from '../egress/egress.ts';
import type { Memory } from '../memory/memory.ts';
import type { Run, RunFiles } from '../phases/run.ts';
import { admitSandbox } from '../sandbox/admit.ts';
import type { Admission, Sandbox } from '../sandbox/sandbox.ts';
import { type Lease, takeLease } from '../store/lease.ts';
import { isApprovedElsewhere } from '../store/maiden-approvals.ts';
import { makePrivateFolder, privateFolder, runPlaces } from '../store/places.ts';
import type { Recorder } from '../store/recorder.ts';
import { BUILTIN_TOOLS, memoryTools } from '../tools/builtin/all.ts';
import type { Tool } from '../tools/tool.ts';
import type { Approver, Toolbox } from '../tools/toolbox.ts';
import type { AgentServices } from '../workers/services.ts';
import { findRepositoryHome } from '../workspace/git/repository.ts';
import { openObjects } from '../workspace/objects.ts';
import type { Objects } from '../workspace/workspace.ts';
import type { Place, Setup } from './setup.ts';

/** The ceiling for a project that sets none. Only mock tiers may rely on it. */
const DEFAULT_CEILING: Ceiling = { maxUsd: 10, maxTokens: 2_000_000 };
/** What the log calls the workspace of a run that starts from a checkout. */
export const CHECKOUT_NAMESPACE = 'workspace';
export const STATE_FOLDERS = ['runs', '.harnessie', '.boundary', '.maiden', 'memory'];
/** Waiting on a model is free, but dozens of test suites at once would time each other out. */
const COMMANDS_AT_ONCE = Math.max(8, availableParallelism());

/** What belongs to this process rather than to the launch. */
export interface Session {
  readonly id: string;
  readonly record: Recorder;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  readonly approver?: Approver;
}

/** What a run has of the machine that it works on. A cluster worker makes its own. */
export interface Machine
  extends Pick<
      Toolbox,
      | 'project'
      | 'objects'
      | 'scratch'
      | 'privateFolders'
      | 'ledger'
      | 'unreadable'
      | 'checkout'
      | 'supplies'
      | 'sandbox'
    >,
    Pick<Run, 'home' | 'memory' | 'wasApproved'>,
    Pick<Place, 'brain'> {
  /** Besides the built-in ones. */
  readonly tools: readonly Tool[];
  /** Other processes spend from the same ceiling. */
  readonly sharesBudget: boolean;
  openWorkdir(toolbox: Toolbox): Workdir;
}

type MemoryUse = Pick<Memory, 'parallelPhases' | 'statusPhases'>;

export function memoryUseOf({ phases }: Workflow): MemoryUse {
  return {
    parallelPhases: phases.filter(({ parallel }) => parallel !== undefined).map(({ name }) => name),
    statusPhases: phases.filter(({ injectMemoryStatus }) => injectMemoryStatus).map(({ name }) => name),
  };
}

export function memoryAt(root: string, { id, record }: Pick<Session, 'id' | 'record'>, use: MemoryUse): Memory {
  return { ...use, root, runId: id, sieve: () => record.boundary.sieve };
}

export function localMachine(
  place: Place,
  session: Session,
  use: MemoryUse = { parallelPhases: [], statusPhases: [] },
): Machine {
  const { home, project, workspaceRoot: root, mode, tools = [], brain } = place;
  const common = {
    home,
    project,
    brain,
    supplies: place.supplies,
    objects: objectsOf(home),
    scratch: runPlaces(home, session.id).private,
    sandbox: admitOnce(session.env),
    sharesBudget: false,
    wasApproved: (fingerprint: string) => isApprovedElsewhere(home, session.id, fingerprint),
  };
  if (mode.kind === 'checkout') {
    const { base, unreadable } = mode;
    return {
      ...common,
      tools,
      privateFolders: homesAround(home, root),
      unreadable,
      checkout: mode,
      openWorkdir: (toolbox) => forkWorkdir(toolbox, { namespace: CHECKOUT_NAMESPACE, origin: root, base }),
    };
  }
  const memory = memoryAt(project.root, session, use);
  return {
    ...common,
    memory,
    tools: [...memoryTools(memory), ...tools],
    privateFolders: STATE_FOLDERS.map((name) => join(home, name)),
    ledger: openLedgerFile(project.root),
    unreadable: loadProjectUnreadable(project.root, root),
    openWorkdir: (toolbox) => folderWorkdir(toolbox, { namespace: 'workspace', root, claims: 'recorded' }),
  };
}

/** For work that calls no model. */
export function wireRunFiles(machine: Machine, { id, record, signal, approver = {} }: Session): RunFiles {
  const { home, project, objects, scratch, privateFolders, ledger, unreadable, checkout, sandbox } = machine;
  const toolbox: Toolbox = {
    record,
    project,
    signal,
    approver,
    objects,
    scratch,
    privateFolders,
    ledger,
    unreadable,
    checkout,
    supplies: machine.supplies,
    sandbox,
    tools: new Map([...BUILTIN_TOOLS, ...machine.tools].map((tool) => [tool.name, tool])),
    createdAt: (record.state.createdAt ?? 0) * 1000,
  };
  return { ...toolbox, id, home, workdir: machine.openWorkdir(toolbox) };
}

/** For agents that work outside any workflow. */
export function wireAgents(machine: Machine, session: Session): RunFiles & AgentServices {
  const { project, brain, memory, sharesBudget } = machine;
  const { record, signal, env } = session;
  const ceiling = project.models.budget ?? DEFAULT_CEILING;
  const egress = { ...openEgress({ record, project, ceiling, signal, env, brain }), shared: sharesBudget };
  return { ...wireRunFiles(machine, session), egress, memory };
}

export function wireRun(machine: Machine, session: Session, { workflow, goal }: Pick<Run, 'workflow' | 'goal'>): Run {
  return { ...wireAgents(machine, session), workflow, goal, wasApproved: machine.wasApproved };
}

export function wireLocalRun(setup: Setup, session: Session, goal: string): Run {
  const { workflow } = setup;
  return wireRun(localMachine(setup, session, memoryUseOf(workflow)), session, { workflow, goal });
}

/** `verify` has a home of its own. The repository's git folder is the user's, and may lie outside the checkout. */
export function homesAround(home: string, root: string): string[] {
  const shared = findRepositoryHome(root);
  return shared === undefined ? [home] : [home, dirname(shared)];
}

export function objectsOf(home: string): Objects {
  makePrivateFolder(home);
  return openObjects(privateFolder(home, 'objects'));
}

export function admitOnce(env: NodeJS.ProcessEnv): Toolbox['sandbox'] {
  let admission: Promise<Admission> | undefined;
  return () => (admission ??= admitSandbox(env).then(queueCommands));
}

function queueCommands(admission: Admission): Admission {
  if (admission.kind !== 'admitted') return admission;
  const { sandbox } = admission;
  const limit = pLimit(COMMANDS_AT_ONCE);
  const run: Sandbox['run'] = (profile, ...rest) =>
    // An outside agent mostly waits on its model, and would hold a place for an hour.
    profile.outlet ? sandbox.run(profile, ...rest) : limit(() => sandbox.run(profile, ...rest));
  return { ...admission, sandbox: { ...sandbox, run } };
}

/** Takes a project's workspace for this process. It is made if it is missing. */
export async function leaseWorkspace(root: string): Promise<Lease & { readonly root: string }> {
  fs.mkdirSync(join(root, 'workspace'), { recursive: true });
  const workspace = fs.realpathSync(join(root, 'workspace'));
  if (`${root}/`.startsWith(`${workspace}/`)) {
    throw new OperatorError(
      'workspace.holds_project',
      "workspace/ leads to a folder that holds the project itself, so agents could rewrite the harness's settings and " +
        'record. Keep the project outside the code that it works on.',
    );
  }
  const lease = await takeLease(workspace);
  if (lease) return { ...lease, root: workspace };
  throw new OperatorError('workspace.busy', `Another run is working in ${workspace}. Wait for it to end.`, {
    next: 'harnessie runs',
  });
}
