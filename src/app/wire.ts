/** The one place where a run's parts are put together. */
import fs from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Run, Workshop } from '../agent/run.ts';
import { loadUnreadable } from '../config/ignore-file.ts';
import { openLedgerFile } from '../config/ledger-file.ts';
import type { Brain } from '../core/model.ts';
import { OperatorError } from '../core/problem.ts';
import type { Ceiling, Project } from '../core/project.ts';
import type { Workflow } from '../core/workflow.ts';
import { openEgress } from '../egress/egress.ts';
import { admitSandbox } from '../sandbox/admit.ts';
import type { Admission, Sandbox } from '../sandbox/sandbox.ts';
import { type Lease, takeLease } from '../store/lease.ts';
import { privateFolder, runPlaces } from '../store/places.ts';
import type { Recorder } from '../store/recorder.ts';
import { BUILTIN_TOOLS } from '../tools/builtin/all.ts';
import { folderDesk } from '../tools/desk.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import { openObjects } from '../workspace/objects.ts';

/** Harnessie 1.1's ceiling for a project that sets none. Only mock tiers may rely on it. */
const DEFAULT_CEILING: Ceiling = { maxUsd: 10, maxTokens: 2_000_000 };
const STATE_FOLDERS = ['runs', '.harnessie', '.boundary', '.maiden'];
/** Waiting on a model is free, but dozens of test suites at once would time each other out. */
const COMMANDS_AT_ONCE = Math.max(8, availableParallelism());

interface WorkshopParts {
  readonly id: string;
  /** The folder that holds `runs/`. */
  readonly home: string;
  readonly workspaceRoot: string;
  readonly record: Recorder;
  readonly project: Project;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
}

interface RunParts extends WorkshopParts {
  readonly workflow: Workflow;
  readonly goal: string;
  readonly brain?: Brain;
}

export function wireWorkshop({ id, home, workspaceRoot, record, project, env, signal }: WorkshopParts): Workshop {
  let admission: Promise<Admission> | undefined;
  const toolbox: Toolbox = {
    record,
    project,
    signal,
    tools: new Map(BUILTIN_TOOLS.map((tool) => [tool.name, tool])),
    objects: openObjects(privateFolder(home, 'objects')),
    scratch: runPlaces(home, id).private,
    privateFolders: STATE_FOLDERS.map((name) => join(home, name)),
    createdAt: (record.state.createdAt ?? 0) * 1000,
    ledger: openLedgerFile(project.root),
    unreadable: loadUnreadable([project.root, workspaceRoot]),
    sandbox: (): Promise<Admission> => (admission ??= admitSandbox(env).then(queueCommands)),
  };
  return {
    ...toolbox,
    id,
    home,
    desk: folderDesk(toolbox, { namespace: 'workspace', root: workspaceRoot, claims: 'recorded' }),
  };
}

export function wireRun(parts: RunParts): Run {
  const { record, project, workflow, goal, signal, env, brain } = parts;
  const ceiling = project.models.budget ?? DEFAULT_CEILING;
  return {
    ...wireWorkshop(parts),
    workflow,
    goal,
    egress: openEgress({ record, project, ceiling, signal, env, brain }),
  };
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
