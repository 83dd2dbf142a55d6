/** Takes a launch through to its outcome in this process, whatever kind of run it is. */

import { FORMAT_VERSION } from '../core/events.ts';
import type { Project } from '../core/project.ts';
import type { BoundaryOptions } from '../store/boundary.ts';
import { openFolderStore } from '../store/folder-store.ts';
import { type Lease, leaseHome } from '../store/lease.ts';
import { openRecorder, type Recorder } from '../store/recorder.ts';
import { openApprover } from './approvals.ts';
import { conduct } from './conduct.ts';
import { previewOf } from './preflight.ts';
import type { RunOutcome, Supervision } from './run-options.ts';
import type { Launch, Setup } from './setup.ts';
import { wireRun } from './wire.ts';

export const LAUNCH_KEY = '(launch)';

export interface Start {
  readonly id: string;
  /** It must survive JSON, and hold no key. */
  readonly launch: Launch;
  readonly setup: Setup;
  /** The open record of a run that is being resumed. */
  readonly record?: Recorder;
  /** False skips fsync, for a throw-away run. */
  readonly durable?: boolean;
}

export async function carryOut(supervision: Supervision, start: Start): Promise<RunOutcome> {
  const { id, launch, setup, durable = true } = start;
  const { home } = setup;
  let { record } = start;
  let lease: Lease | undefined;
  try {
    lease = await leaseHome(home);
    record ??= await openRecorder(
      (listener) => openFolderStore({ home, id, create: true, durable }, listener),
      supervision.onEvent,
    );
    const approvalPolicy = supervision.approvalPolicy ?? (await record.recall<Launch>(LAUNCH_KEY))?.approvalPolicy;
    await recordLaunch(record, { ...start, launch: { ...launch, approvalPolicy } }, supervision.env);
    const { approver, events } = openApprover(setup.project.root, approvalPolicy, supervision);
    await record.emit(...events);
    const failure = new AbortController();
    const signal = AbortSignal.any([failure.signal, supervision.signal ?? []].flat());
    const run = wireRun(setup, { id, record, goal: launch.goal, env: supervision.env, signal, approver });
    supervision.onPreview?.(previewOf(run, setup));
    return {
      runId: id,
      home,
      ...(await conduct(run, { stop: (reason) => failure.abort(reason), deliver: setup.deliver })),
    };
  } finally {
    setup.release?.();
    lease?.release();
    await record?.close();
  }
}

export function boundaryOf({ boundary, models }: Project, runId: string, env: NodeJS.ProcessEnv): BoundaryOptions {
  const keys = Object.values(models.tiers).flatMap((endpoints) =>
    endpoints.flatMap(({ apiKeyEnv }) => env[apiKeyEnv]?.trim() || []),
  );
  return {
    runId,
    enabled: boundary.enabled,
    contextual: boundary.includeContextual,
    allow: boundary.allow,
    keys: [...new Set(keys)],
  };
}

async function recordLaunch(record: Recorder, { id, launch, setup }: Start, env: NodeJS.ProcessEnv): Promise<void> {
  await record.raiseBoundary(boundaryOf(setup.project, id, env));
  const { sieve, settings, degraded } = record.boundary;
  const { workflow, goal } = launch;
  // Such a goal refuses the run, and its secret is kept nowhere.
  const kept = sieve.strict && sieve.findSecrets(goal).length > 0 ? { ...launch, goal: sieve.sift(goal).text } : launch;
  await record.put(LAUNCH_KEY, kept, [
    { kind: 'plugin_set_admitted', plugins: [], mechanism: 'harnessie.tools.v1', trust: 'operator-trusted-in-process' },
    { kind: 'run_configured', format_version: FORMAT_VERSION, workflow, goal, boundary: settings },
    ...(degraded ? [degraded] : []),
  ]);
}
