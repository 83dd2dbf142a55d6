/** Starting and resuming a project's workflow. */

import { FORMAT_VERSION, type RunEvent } from '../core/events.ts';
import { OperatorError } from '../core/problem.ts';
import { newRunId } from '../core/reference.ts';
import { openFolderStore } from '../store/folder-store.ts';
import { openRecorder, type Recorder } from '../store/recorder.ts';
import { conduct } from './conduct.ts';
import { previewOf } from './preflight.ts';
import type { ResumeOptions, RunOptions, RunOutcome, Supervision } from './run-options.ts';
import { requireProject, requireWorkflow } from './validate.ts';
import { leaseWorkspace, wireRun } from './wire.ts';
import { withRecord } from './with-record.ts';

const LAUNCH_KEY = '(launch)';

/** What a run was started with. It is recorded, so that resume needs only the run's id. */
interface Launch {
  readonly workflow: string;
  readonly goal: string;
}

export function runWorkflow(options: RunOptions): Promise<RunOutcome> {
  const id = newRunId();
  return carryOut(options, id, options, (home) =>
    openRecorder((listener) => openFolderStore({ home, id, create: true, durable: true }, listener), options.onEvent),
  );
}

export function resumeRun(options: ResumeOptions): Promise<RunOutcome> {
  const { runId: id, interrupted } = options;
  return withRecord(options, async (record) => {
    const earlier = (await record.recall<Launch>(LAUNCH_KEY)) ?? record.state.start;
    const workflow = options.workflow ?? earlier?.workflow;
    if (workflow === undefined) {
      throw new OperatorError('run.never_started', `Run ${id} ended before it recorded its workflow. Start a new run.`);
    }
    if (interrupted) {
      const steps = [...record.state.doubtful.keys()];
      await record.emit(...steps.map((step) => ({ kind: 'operator_action', action: interrupted, step }) as const));
    }
    return carryOut(options, id, { workflow, goal: options.goal ?? earlier?.goal ?? '' }, async () => record);
  });
}

async function carryOut(
  options: Supervision & { readonly root: string },
  id: string,
  { goal, ...launch }: Launch,
  open: (home: string) => Promise<Recorder>,
): Promise<RunOutcome> {
  const { project, warnings } = requireProject(options.root);
  const { workflow, warnings: more } = requireWorkflow(project, launch.workflow);
  const home = project.root;
  const workspace = await leaseWorkspace(project.root);
  let record: Recorder | undefined;
  try {
    record = await open(home);
    await recordLaunch(record, { workflow: workflow.path, goal });
    const failure = new AbortController();
    const signal = AbortSignal.any([failure.signal, options.signal ?? []].flat());
    const run = wireRun({
      id,
      home,
      workspaceRoot: workspace.root,
      record,
      project,
      workflow,
      goal,
      env: options.env,
      signal,
    });
    options.onPreview?.(previewOf(run, [...warnings, ...more]));
    return { runId: id, home, ...(await conduct(run, (reason) => failure.abort(reason))) };
  } finally {
    workspace.release();
    await record?.close();
  }
}

async function recordLaunch(record: Recorder, launch: Launch): Promise<void> {
  const plugins: RunEvent = {
    kind: 'plugin_set_admitted',
    plugins: [],
    mechanism: 'harnessie.tools.v1',
    trust: 'operator-trusted-in-process',
  };
  await record.put(LAUNCH_KEY, launch, [
    plugins,
    { kind: 'run_configured', format_version: FORMAT_VERSION, ...launch },
  ]);
}
