/** The one place where a run's parts are put together. */

import fs from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { folderWorkdir, forkWorkdir } from '../change/workdir.ts';
import { loadProjectUnreadable } from '../config/ignore-file.ts';
import { openLedgerFile } from '../config/ledger/file.ts';
import { OperatorError } from '../core/problem.ts';
import type { Ceiling } from '../core/project.ts';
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
import type { Approver, Toolbox } from '../tools/toolbox.ts';
import { findRepositoryHome } from '../workspace/git/repository.ts';
import { openObjects } from '../workspace/objects.ts';
import type { Objects } from '../workspace/workspace.ts';
import type { Place, Setup } from './setup.ts';

/** Harnessie 1.1's ceiling for a project that sets none. Only mock tiers may rely on it. */
const DEFAULT_CEILING: Ceiling = { maxUsd: 10, maxTokens: 2_000_000 };
export const STATE_FOLDERS = ['runs', '.harnessie', '.boundary', '.maiden', 'memory'];
/** Waiting on a model is free, but dozens of test suites at once would time each other out. */
const COMMANDS_AT_ONCE = Math.max(8, availableParallelism());

/** What belongs to this process rather than to the launch. */
interface Session {
  readonly id: string;
  readonly record: Recorder;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  readonly approver?: Approver;
}

export function wireRunFiles(
  { home, project, workspaceRoot: root, checkout, tools = [] }: Place,
  session: Session,
): RunFiles {
  const { id, record, env, signal, approver = {} } = session;
  const toolbox: Toolbox = {
    record,
    project,
    signal,
    tools: new Map([...BUILTIN_TOOLS, ...tools].map((tool) => [tool.name, tool])),
    approver,
    objects: objectsOf(home),
    scratch: runPlaces(home, id).private,
    privateFolders: checkout ? homesAround(home, root) : STATE_FOLDERS.map((name) => join(home, name)),
    createdAt: (record.state.createdAt ?? 0) * 1000,
    ledger: checkout ? undefined : openLedgerFile(project.root),
    unreadable: checkout?.unreadable ?? loadProjectUnreadable(project.root, root),
    checkout,
    sandbox: admitOnce(env),
  };
  const workdir = checkout
    ? forkWorkdir(toolbox, { namespace: 'workspace', origin: root, base: checkout.base })
    : folderWorkdir(toolbox, { namespace: 'workspace', root, claims: 'recorded' });
  return { ...toolbox, id, home, workdir };
}

export function wireRun(setup: Setup, session: Session & { readonly goal: string }): Run {
  const { project, workflow, protection, brain } = setup;
  const { record, signal, env, goal } = session;
  const ceiling = project.models.budget ?? DEFAULT_CEILING;
  const egress = openEgress({ record, project, ceiling, signal, env, brain });
  const wasApproved = (fingerprint: string): Promise<boolean> =>
    isApprovedElsewhere(setup.home, session.id, fingerprint);
  const memory = setup.checkout ? undefined : memoryOf(setup, session);
  const tools = [...(memory ? memoryTools(memory) : []), ...(setup.tools ?? [])];
  return { ...wireRunFiles({ ...setup, tools }, session), workflow, goal, protection, egress, memory, wasApproved };
}

/** `verify` has a home of its own. The repository's git folder is the user's, and may lie outside the checkout. */
function homesAround(home: string, root: string): string[] {
  const shared = findRepositoryHome(root);
  return shared === undefined ? [home] : [home, dirname(shared)];
}

function memoryOf({ project, workflow }: Setup, { id, record }: Session): Memory {
  const parallelPhases = workflow.phases.filter(({ parallel }) => parallel !== undefined).map(({ name }) => name);
  const statusPhases = workflow.phases.filter(({ injectMemoryStatus }) => injectMemoryStatus).map(({ name }) => name);
  return { root: project.root, runId: id, parallelPhases, statusPhases, sieve: () => record.boundary.sieve };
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
  const run: Sandbox['run'] = (...request) => limit(() => sandbox.run(...request));
  return { ...admission, sandbox: { name: sandbox.name, run } };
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
