/** A worker's side of a run: take a job's lease, check that this machine may do it, and run it as one process would. */

import fs from 'node:fs';
import { join } from 'node:path';
import { removeForks } from '../change/forks.ts';
import { errorCode, errorMessage, OperatorError } from '../core/problem.ts';
import { briefSchema } from '../core/results/cluster.ts';
import { planSchema } from '../core/results/delegation.ts';
import { keyPrintsSchema } from '../core/results/launch.ts';
import { hasForeignSession } from '../core/state.ts';
import { keys } from '../core/steps.ts';
import type { RunJob } from '../graph/jobs.ts';
import type { JobOrder, JobResult } from '../graph/session.ts';
import { runJob } from '../phases/job.ts';
import type { Run } from '../phases/run.ts';
import { addPrints } from '../policy/secrets/prints.ts';
import { listSecretValues } from '../policy/secrets/variables.ts';
import { recallPrints } from '../run/configured-keys.ts';
import { boundaryOf } from '../run/launch.ts';
import { listAgentErrors, listPlacements } from '../run/outside-agents.ts';
import type { BoundaryOptions } from '../store/boundary.ts';
import { type Database, StoreUnavailable } from '../store/postgres/database.ts';
import { LeaseLost, leaseJob } from '../store/postgres/leases.ts';
import { openLeasedStore } from '../store/postgres/postgres-store.ts';
import { openSharedLog, type SharedLog } from '../store/postgres/shared-log.ts';
import { openRecorder, type Recorder } from '../store/recorder.ts';
import { removeFolder } from '../workspace/open.ts';
import { findDifferences } from './config-hashes.ts';
import { type Equipment, type JobPlace, projectFor, wireJob } from './job-run.ts';
import { withRunFolder } from './operator-files.ts';

const RENEW_MS = 500;
const KEPT_LOGS = 8;
/** While no worker of its queue has accepted any job, this many refusals of one end the session. */
const MAX_REFUSALS = 6;
/** Faults of one machine. Another may do better. */
const LOCAL_FAULTS = new Set(['ENOSPC', 'EDQUOT', 'EMFILE', 'ENFILE', 'ENOMEM', 'EIO', 'EROFS']);
const OTHER_VERSION = 'another version of Harnessie started this session, and a resume with this one replaces it';
const REFUSING_CODES = new Set(['cluster.setup_failed', 'cluster.no_map_key', 'cluster.wrong_map_key']);

export interface JobHost {
  readonly name: string;
  /** Throws when the job should be offered again: a refusal, a lost lease, or a fault of the infrastructure. */
  run(order: JobOrder, attempt: number, signal: AbortSignal): Promise<JobResult>;
}

export interface HostOptions {
  readonly name: string;
  readonly database: Database;
  readonly equipment: Equipment;
  /** This worker's queue is declared for contained jobs. */
  readonly contained: boolean;
  onJob(order: JobOrder, what: string): void;
}

export function openHost(options: HostOptions): JobHost {
  const { name, database, equipment } = options;
  const logs = new Map<string, SharedLog>();

  function logOf(id: string): SharedLog {
    const known = logs.get(id);
    const log = known && !known.broken ? known : openSharedLog(database, id);
    logs.delete(id);
    logs.set(id, log);
    for (const oldest of logs.keys()) if (logs.size > KEPT_LOGS) logs.delete(oldest);
    return log;
  }

  async function run(order: JobOrder, attempt: number, cancelled: AbortSignal): Promise<JobResult> {
    const { runId: id, session, job, round, generation, leaseSeconds: seconds } = order;
    const lease = await leaseJob(database, id, { job: job.id, session, turn: [generation, round, attempt], seconds });
    // The client has ended the session, and could not tell the engine.
    if (!lease) return { kind: 'failed' };
    const lost = new AbortController();
    const renew = (): void =>
      void lease.renew().then(
        (held) => held || lost.abort(new LeaseLost(id)),
        (error) => lost.abort(error),
      );
    const renewing = setInterval(renew, Math.max(RENEW_MS, (seconds * 1000) / 10));
    const signal = AbortSignal.any([cancelled, lost.signal]);
    const scratch = join(equipment.home, 'jobs', lease.holder);
    let record: Recorder | undefined;
    try {
      fs.mkdirSync(scratch, { recursive: true, mode: 0o700 });
      record = await openRecorder((onEvent) => openLeasedStore({ database, id, log: logOf(id), lease }, onEvent));
      const result = await serve(options, { id, record, scratch, signal }, order, attempt);
      options.onJob(order, result.kind);
      return result;
    } catch (error) {
      options.onJob(order, signal.aborted ? 'stopped' : errorMessage(error));
      if (signal.aborted || isRetryable(error)) throw error;
      await record?.emit({ kind: 'run_interrupted', cause: `${name}: ${errorMessage(error)}` });
      return { kind: 'failed' };
    } finally {
      clearInterval(renewing);
      await record?.close();
      removeForks(scratch);
      await removeFolder(scratch);
    }
  }

  return { name, run };
}

function isRetryable(error: unknown): boolean {
  const code = errorCode(error) ?? '';
  return (
    error instanceof StoreUnavailable ||
    error instanceof LeaseLost ||
    code === 'cluster.refused' ||
    LOCAL_FAULTS.has(code)
  );
}

async function serve(
  options: HostOptions,
  given: Omit<JobPlace, 'brief' | 'cluster' | 'contained'>,
  order: JobOrder,
  attempt: number,
): Promise<JobResult> {
  const { record } = given;
  const { session, job, round } = order;
  const { cluster } = record.state;
  if (cluster?.started.session !== session) throw new LeaseLost(given.id);
  const brief = hasForeignSession(record.state) ? undefined : await record.recall(keys.session(session), briefSchema);
  const contained = job.phases.some((phase) => brief?.contained.includes(phase));
  const run = brief ? await admitJob(options, { ...given, brief, cluster, contained }, job) : OTHER_VERSION;
  if (typeof run === 'string') {
    const worker = options.name;
    if (cluster.refusals.get(worker) !== run)
      await record.emit({ kind: 'job_refused', job: job.id, worker, reason: run });
    if (attempt >= MAX_REFUSALS && !cluster.served[contained ? 'contained' : 'ordinary']) return { kind: 'refused' };
    throw new OperatorError('cluster.refused', `refused: ${run}`);
  }
  // A try whose answer was lost has already halted its phase, and another would start a new visit.
  const phase = job.kind === 'phase' ? record.state.phases.get(job.id) : undefined;
  if (phase?.halt && (phase.endedAt ?? 0) > cluster.started.seq) return { kind: 'halted' };
  await record.emit({
    kind: 'job_started',
    job: job.id,
    scope: await scopeOf(record, order),
    worker: options.name,
    round,
    attempt,
    contained,
  });
  const contested = run.workflow.phases.some(({ name, panel }) => panel && name === job.id);
  return contested ? withRunFolder(run, options.database, (each) => runJob(each, job, round)) : runJob(run, job, round);
}

/** The job's Run, or the reason that this worker may not do it. */
async function admitJob({ equipment, contained }: HostOptions, place: JobPlace, job: RunJob): Promise<Run | string> {
  if (place.contained && !contained) return 'the job is contained, and this worker was not started with --contained';
  const admission = await equipment.sandbox();
  if (admission.kind === 'unavailable') return 'no sandbox works on this worker';
  const project = await projectFor(equipment, place);
  if (!project)
    return place.brief.launch.kind === 'do' ? 'it has no models for a run of do' : 'it was not started in a project';
  const different = findDifferences(project, equipment.tools, place.brief.config);
  if (different.length > 0) return `these differ from the client's: ${different.join(', ')}`;
  const { variables = {} } = equipment;
  const lacking = place.brief.launch.variables?.find((name) => !Object.hasOwn(variables, name));
  if (lacking !== undefined)
    return `the run passes ${lacking} to commands, and this worker was not started with --env ${lacking}`;
  try {
    const secrets = listSecretValues(Object.entries(variables));
    await raiseWorkerBoundary(place.record, boundaryOf(project, place.id, equipment.env, secrets));
    const run = await wireJob(equipment, place, project);
    const phases = run.workflow.phases.filter(({ name }) => job.phases.includes(name));
    const site = { project, admission, env: equipment.env, workspace: run.workdir.origin, hasOtherFiles: true };
    const [obstacle] = await listAgentErrors(listPlacements(project, phases), { site });
    return obstacle?.message.replaceAll('\n', ' ') ?? run;
  } catch (error) {
    if (REFUSING_CODES.has(errorCode(error) ?? '')) return errorMessage(error);
    throw error;
  }
}

/** The client may never see a worker's keys, so their fingerprints are recorded before the job can meet one. */
async function raiseWorkerBoundary(record: Recorder, boundary: BoundaryOptions): Promise<void> {
  const known = await recallPrints(record);
  await record.raiseBoundary({ ...boundary, prints: known });
  const added = addPrints(known, boundary.keys).slice(known.length);
  if (added[0])
    await record.put(keys.workerKeys(added[0].salt), keyPrintsSchema, added, [{ kind: 'worker_keys_noted' }]);
}

/** The steps that only this job takes. A delegated phase's packets have ended whenever its own job runs. */
async function scopeOf(record: Recorder, { job }: JobOrder): Promise<string> {
  if (!job.packet) return job.id;
  const plan = await record.recall(job.packet.plan, planSchema);
  return keys.packet(job.packet.plan, plan?.packets[job.packet.index]?.id ?? '');
}
