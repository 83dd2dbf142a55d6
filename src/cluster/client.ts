/** The client's part of a session: hand the workspace to the workers, wait, and take their work back. */

import { type Halt, pause } from '../core/halt.ts';
import { canonicalJson } from '../core/hash.ts';
import { OperatorError } from '../core/problem.ts';
import type { Brief } from '../core/results/cluster.ts';
import { briefSchema } from '../core/results/cluster.ts';
import type { ClusterChoice } from '../core/results/launch.ts';
import { keys } from '../core/steps.ts';
import { compileWorkflow } from '../graph/jobs.ts';
import type { SessionPlan, SessionResult } from '../graph/session.ts';
import type { Run } from '../phases/run.ts';
import { hasPassed } from '../phases/visit.ts';
import type { ClusterClient, Execution } from '../run/cluster.ts';
import { recallPrints } from '../run/configured-keys.ts';
import { boundaryOf } from '../run/launch.ts';
import { pullWork } from '../run/postgres/pull.ts';
import type { ClusterRecord } from '../run/postgres/record.ts';
import { restoreStoredFiles } from '../run/postgres/stored-files.ts';
import { isClusterRecord } from '../run/record.ts';
import { postgresObjects } from '../store/postgres/object-server.ts';
import { shareObjects } from '../workspace/shared-objects.ts';
import type { Objects } from '../workspace/workspace.ts';
import { type Opening, startSession } from './brief.ts';
import { findDifferences } from './config-hashes.ts';
import type { JobEngine } from './engine.ts';
import { findHeldVoyage, stageVoyages } from './operator-files.ts';
import { endSession } from './session-end.ts';
import { openEngine } from './temporal/engine.ts';
import { describeLeftOut } from './upload.ts';

interface Client extends Opening {
  readonly engine: JobEngine;
  /** The store that workers share. */
  readonly objects: Objects;
  readonly env: NodeJS.ProcessEnv;
  detaches(): boolean;
}

/** `detaches` is asked once the run's signal has aborted: whether to leave the workers going, rather than cancel them. */
export async function connectClient(
  choice: ClusterChoice,
  env: NodeJS.ProcessEnv,
  detaches: () => boolean,
): Promise<ClusterClient> {
  const engine = await openEngine(choice, env);
  return {
    describeLeftOut,
    close: engine.close,
    async execute(run, launch, tools): Promise<Execution> {
      return execute({ ...(await openShared(run)), run, launch, tools, choice, engine, env, detaches });
    },
    async withdraw(run): Promise<Halt | undefined> {
      return takeBack({ ...(await openShared(run)), run, engine, env }, 'cancelled');
    },
  };
}

async function openShared({ id, record, objects }: Run): Promise<Pick<Client, 'record' | 'objects'>> {
  if (!isClusterRecord(record)) throw new Error('The run is not in Postgres.');
  await restoreStoredFiles(record.database, id, objects);
  return { record, objects: shareObjects(objects, postgresObjects(record.database)) };
}

async function takeBack(
  { run, record, objects, engine, env }: Pick<Client, 'run' | 'record' | 'objects' | 'engine' | 'env'>,
  status: SessionResult['status'],
): Promise<Halt | undefined> {
  // From here no worker can write, whether or not the engine has told it yet.
  await record.admitSession(undefined);
  if (status === 'cancelled') await engine.cancel({ runId: run.id, session: latestSession(record) });
  await record.catchUp();
  // Workers have added to the placeholder map, and may hold keys that this machine does not.
  await record.raiseBoundary({ ...boundaryOf(run.project, run.id, env), prints: await recallPrints(record) });
  await pullWork(objects, record.state);
  return endSession(run, objects, status);
}

function latestSession({ state }: ClusterRecord): number {
  return state.cluster?.started.session ?? 0;
}

function planOf({ run, record }: Client, { workflow, contained, containedQueue, leaseSeconds }: Brief): SessionPlan {
  const [jobs, limit] = [compileWorkflow(workflow), workflow.maxParallel];
  return { runId: run.id, session: latestSession(record), jobs, limit, contained, containedQueue, leaseSeconds };
}

async function execute(client: Client): Promise<Execution> {
  const { run, record, objects, engine, detaches } = client;
  const open = record.state.cluster?.open ? latestSession(record) : undefined;
  const held = open === undefined ? await findHeldVoyage(run) : undefined;
  if (held) return { kind: 'ended', passed: false, reached: held };
  const brief =
    open === undefined ? await startSession(client, objects) : await record.recall(keys.session(open), briefSchema);
  if (!brief) throw new Error(`Session ${open} has no brief.`);
  const plan = planOf(client, brief);
  const changed = open === undefined ? [] : listChanges(client, brief);
  if (open !== undefined) await record.emit({ kind: 'cluster_attached', session: open, changed });
  await record.admitSession(plan.session);
  await record.emit(...(await engine.findUnserved(plan)).map((queue) => ({ kind: 'queue_unserved', queue }) as const));
  const result = await engine.run(plan, run.signal).catch((error: unknown): SessionResult | undefined => {
    if (!run.signal.aborted) throw error;
    return detaches() ? undefined : { status: 'cancelled', reached: [] };
  });
  if (!result) return { kind: 'detached' };
  const conflict = await takeBack(client, result.status);
  if (conflict) return { kind: 'refused', phase: '(landing)', halt: conflict };
  await stageVoyages({ ...run, workflow: brief.workflow });
  if (result.status === 'passed' && changed.length > 0)
    return { kind: 'refused', phase: '(resume)', halt: outdated(changed) };
  // The log is the record. Temporal remembers more than it does once a database has been restored from a backup.
  const unproven = result.status === 'passed' && run.workflow.phases.find((phase) => !hasPassed(run, phase));
  if (unproven) return { kind: 'refused', phase: '(workers)', halt: notInLog(unproven.name) };
  if (result.status === 'passed' || result.status === 'halted')
    return { kind: 'ended', passed: result.status === 'passed', reached: result.reached };
  if (result.status === 'refused') return { kind: 'refused', phase: '(workers)', halt: noWorker(record) };
  run.signal.throwIfAborted();
  const { end } = record.state;
  const cause =
    result.status === 'failed' && end?.kind === 'run_interrupted' ? end.cause : 'it was cancelled in Temporal';
  throw new OperatorError('cluster.stopped', `The run stopped on a worker: ${cause}`);
}

/** What an attaching client has that the workers do not. */
function listChanges({ run, tools }: Client, { launch, workflow, ceiling, policy, config }: Brief): string[] {
  const parts = {
    'the goal': [run.goal, launch.goal],
    'the workflow': [run.workflow.sha256, workflow.sha256],
    'the budget': [run.egress.ceiling, ceiling],
    'the approval policy': [run.approver.policy ?? null, policy ?? null],
  };
  const changed = Object.entries(parts).filter(([, [now, then]]) => canonicalJson(now) !== canonicalJson(then));
  return [...changed.map(([part]) => part), ...findDifferences(run.project, tools, config)];
}

function outdated(changed: readonly string[]): Halt {
  return pause('environment', {
    summary: `the workers finished with the settings that they were given, and since then you changed ${changed.join(', ')}`,
    advice: { kind: 'apply_settings' },
  });
}

function notInLog(phase: string): Halt {
  return pause('environment', {
    summary: `Temporal says that the run passed, and the log does not show that ${phase} did`,
    advice: { kind: 'follow_log' },
  });
}

function noWorker({ state }: ClusterRecord): Halt {
  return pause('environment', {
    summary: 'every worker that was offered a job refused it',
    evidence: [...(state.cluster?.refusals ?? [])].map(([worker, reason]) => `${worker}: ${reason}`).join('\n'),
    advice: { kind: 'restart_workers' },
  });
}
