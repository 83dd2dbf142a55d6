/** The client's part of a session: hand the workspace to the workers, wait, and take their work back. */

import type { Run } from '../../agent/run.ts';
import { type Halt, pause } from '../../core/halt.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Tree } from '../../core/tree.ts';
import { compileWorkflow, stagesOf } from '../../graph/jobs.ts';
import type { SessionResult } from '../../graph/session.ts';
import { rehydrate } from '../../policy/sieve.ts';
import { admitSession } from '../../store/postgres/leases.ts';
import { postgresObjects } from '../../store/postgres/object-server.ts';
import { land } from '../../tools/land.ts';
import { unreadableTest } from '../../tools/unreadable.ts';
import { mergeTrees } from '../../workspace/merge.ts';
import { shareObjects } from '../../workspace/shared-objects.ts';
import { applyChanges } from '../../workspace/tree.ts';
import type { Objects } from '../../workspace/workspace.ts';
import type { Execution } from '../conduct.ts';
import { isDoLaunch } from '../do-launch.ts';
import type { Launch, Setup } from '../setup.ts';
import { type Brief, briefKey, type ClusterChoice, type JobEngine } from './cluster.ts';
import { hashConfig } from './config-hashes.ts';
import { replayMemory, shareMemory } from './memory.ts';
import { findHeldVoyage, shareDecisions, stageVoyages } from './operator-files.ts';
import { pullWork } from './pull.ts';
import { type ClusterRecord, isClusterRecord } from './record.ts';

interface Client {
  readonly run: Run;
  readonly record: ClusterRecord;
  readonly setup: Setup;
  readonly launch: Launch;
  readonly choice: ClusterChoice;
  readonly engine: JobEngine;
  detaches(): boolean;
}

export async function executeOnCluster(given: Omit<Client, 'record'>): Promise<Execution> {
  const { run, engine, detaches } = given;
  const { record } = run;
  if (!isClusterRecord(record)) throw new Error('The run is not in Postgres.');
  const client = { ...given, record };
  const objects = shareObjects(run.objects, postgresObjects(record.database));
  const open = record.state.cluster?.open ? record.state.cluster.started.session : undefined;
  const held = open === undefined ? await findHeldVoyage(run) : undefined;
  if (held) return { kind: 'ended', passed: false, reached: held };
  const brief = open === undefined ? await startSession(client, objects) : await record.recall<Brief>(briefKey(open));
  if (!brief) throw new Error(`Session ${open} has no brief.`);
  const { plan } = brief;
  await admitSession(record.database, run.id, plan.session);
  const result = await engine.run(plan, run.signal).catch((error: unknown): SessionResult | undefined => {
    if (!run.signal.aborted) throw error;
    return detaches() ? undefined : { status: 'cancelled', reached: [] };
  });
  if (!result) return { kind: 'detached' };
  // From here no worker can write, whether or not the engine has told it yet.
  await admitSession(record.database, run.id, undefined);
  if (result.status === 'cancelled') await engine.cancel(plan);
  await record.catchUp();
  await pullWork(objects, record.state);
  const conflict = await takeBack(run, objects, result.status === 'cancelled');
  if (conflict) return { kind: 'refused', phase: '(landing)', halt: conflict };
  await stageVoyages(run);
  if (result.status === 'passed' || result.status === 'halted')
    return { kind: 'ended', passed: result.status === 'passed', reached: result.reached };
  if (result.status === 'refused') return { kind: 'refused', phase: '(workers)', halt: noWorker(record) };
  run.signal.throwIfAborted();
  const { end } = record.state;
  const cause =
    result.status === 'failed' && end?.kind === 'run_interrupted' ? end.cause : 'it was cancelled in Temporal';
  throw new OperatorError('cluster.stopped', `The run stopped on a worker: ${cause}`);
}

async function startSession({ run, record, setup, launch, choice }: Client, objects: Objects): Promise<Brief> {
  const { id: runId, workflow, project, desk } = run;
  const session = (record.state.cluster?.started.session ?? 0) + 1;
  const { containedQueue, leaseSeconds } = choice;
  const contained = listContained(run);
  if (contained.length > 0 && containedQueue === undefined) {
    const message = `Phase ${contained[0]} is contained, so its jobs need a queue of their own. Pass --contained-queue NAME, and start its workers with --contained.`;
    throw new OperatorError('cluster.no_contained_queue', message);
  }
  const base = await withoutUnreadable(run);
  await objects.saveTree(base);
  await shareDecisions(run);
  const approved: string[] = [];
  for (const { phaseType, fingerprint } of workflow.phases)
    if (phaseType && (await run.wasApproved(fingerprint))) approved.push(fingerprint);
  const brief: Brief = {
    plan: {
      runId,
      session,
      jobs: compileWorkflow(workflow),
      limit: workflow.maxParallel,
      contained,
      containedQueue,
      leaseSeconds,
    },
    workflow,
    goal: run.goal,
    ceiling: run.egress.ceiling,
    config: hashConfig(project, setup.tools),
    policy: run.approver.policy,
    unreadable: run.unreadable.patterns,
    claims: [...(run.ledger?.current().claims ?? [])],
    setup: choice.setup ?? project.tools.setup,
    memory: await shareMemory(run, objects),
    approved,
    repository: isDoLaunch(launch) ? launch : undefined,
  };
  const namespace = desk.visible ? 'cluster' : desk.namespace;
  await record.put(briefKey(session), brief, [{ kind: 'cluster_started', session, namespace, base: base.hash }]);
  return brief;
}

/** Which phases will turn out to read contained work is known only later, so all from the first one on are counted. */
function listContained({ workflow, project, record }: Run): string[] {
  const stages = stagesOf(workflow);
  const first = stages.findIndex((stage) =>
    stage.some(({ cascade }) => project.cascade.policies.get(cascade ?? '')?.contained),
  );
  const from = record.state.containment.policies.size > 0 ? 0 : first;
  return from === -1 ? [] : stages.slice(from).flatMap((stage) => stage.map(({ name }) => name));
}

/** What no agent may read never leaves this machine. */
async function withoutUnreadable(run: Run): Promise<Tree> {
  const tree = await run.desk.look();
  const { unreadable } = run;
  const isUnreadable = run.desk.visible ? unreadableTest(run, await run.desk.open()) : unreadable.matches;
  const gone = [...tree.entries()].filter(([path, { kind }]) =>
    isUnreadable(path, kind === 'folder' || kind === 'shared'),
  );
  return applyChanges(
    tree,
    gone.map(([path]) => ({ path })),
  );
}

/** Lands what the workers did in the real workspace, with the operator's edits meanwhile, and ends the session. */
async function takeBack(run: Run, objects: Objects, cancelled: boolean): Promise<Halt | undefined> {
  const { record, desk, ledger } = run;
  if (!record.state.cluster) return undefined;
  const { started, claims } = record.state.cluster;
  const { session, namespace, base } = started;
  return record.once(`${briefKey(session)}/landing`, async (step) => {
    const work = record.state.trees.get(namespace) ?? base;
    if (desk.visible && work !== base) {
      const merge = await mergeTrees(
        objects,
        await objects.loadTree(base),
        await desk.look(),
        await objects.loadTree(work),
      );
      if (merge.kind === 'conflict') {
        return pause('merge_conflict', {
          summary: 'your edits to the workspace conflict with what the workers did, so their work has not come back',
          evidence: merge.paths.slice(0, 100).join('\n'),
          remedy: 'Compare them with `harnessie diff {run}`, and move your edits aside',
        });
      }
      await land(run, desk, step, { phases: [], tree: merge.tree, namespaces: [] });
    }
    const { mapping } = record.boundary.sieve;
    ledger?.claim(
      new Map([...claims].map(([path, agent]) => [rehydrate(path, (placeholder) => mapping.get(placeholder)), agent])),
    );
    if (run.memory) await replayMemory(record, run.memory);
    step.emit({ kind: 'cluster_ended', session, cancelled });
    return undefined;
  });
}

function noWorker({ state }: ClusterRecord): Halt {
  return pause('environment', {
    summary: 'every worker that was offered a job refused it',
    evidence: [...(state.cluster?.refusals ?? [])].map(([worker, reason]) => `${worker}: ${reason}`).join('\n'),
    remedy: "Restart the workers with this project's settings",
  });
}
