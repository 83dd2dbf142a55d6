/** Starts a session: all that its workers need goes to the shared store, and then into the log. */

import { unreadableTest } from '../change/unreadable.ts';
import { OperatorError } from '../core/problem.ts';
import type { Brief } from '../core/results/cluster.ts';
import { briefSchema, pastBriefSchema } from '../core/results/cluster.ts';
import type { ClusterChoice, Launch } from '../core/results/launch.ts';
import { keys } from '../core/steps.ts';
import type { Tree } from '../core/tree.ts';
import { stagesOf } from '../graph/jobs.ts';
import type { Run } from '../phases/run.ts';
import type { ClusterRecord } from '../run/postgres/record.ts';
import { shareDecisions } from '../run/postgres/record.ts';
import type { Tool } from '../tools/tool.ts';
import { mergeTrees } from '../workspace/merge.ts';
import { applyChanges } from '../workspace/tree.ts';
import type { Objects } from '../workspace/workspace.ts';
import { hashConfig } from './config-hashes.ts';
import { adoptMembers, setMembersAside } from './members.ts';
import { shareMemory } from './memory.ts';
import { chooseUpload } from './upload.ts';

export interface Opening {
  readonly run: Run;
  readonly record: ClusterRecord;
  /** Besides the built-in ones. */
  readonly tools: readonly Tool[];
  readonly launch: Launch;
  readonly choice: ClusterChoice;
}

export async function startSession({ run, record, tools, launch, choice }: Opening, objects: Objects): Promise<Brief> {
  const { id: runId, workflow, project, workdir } = run;
  const session = (record.state.cluster?.started.session ?? 0) + 1;
  const contained = listContained(run);
  if (contained.length > 0 && choice.containedQueue === undefined) {
    const message = `Phase ${contained[0]} is contained, so its jobs need a queue of their own. Pass --contained-queue NAME, and start its workers with --contained.`;
    throw new OperatorError('cluster.no_contained_queue', message);
  }
  await setMembersAside(run);
  const readable = await withoutUnreadable(run);
  // The tree of a run of `do` was chosen when its checkout was imported.
  const base = workdir.kind === 'folder' ? await chooseUpload(run, readable) : readable;
  await objects.saveTree(base);
  await shareDecisions(record, record.database, run.home, runId);
  const operatorTree = await withoutAgentsWork(record, objects, base);
  const command = launch.setup ?? project.tools.setup;
  const approved: string[] = [];
  for (const { phaseType, fingerprint } of workflow.phases)
    if (phaseType && (await run.wasApproved(fingerprint))) approved.push(fingerprint);
  const brief: Brief = {
    launch,
    workflow,
    contained,
    containedQueue: choice.containedQueue,
    leaseSeconds: choice.leaseSeconds,
    ceiling: run.egress.ceiling,
    config: hashConfig(project, tools),
    policy: run.approver.policy,
    unreadable: run.unreadable.patterns,
    claims: [...(run.ledger?.current().claims ?? [])],
    operatorTree,
    setup: command === undefined ? undefined : { command, tree: operatorTree },
    memory: await shareMemory(run, objects, contained.length > 0),
    approved,
  };
  const namespace = workdir.kind === 'folder' ? 'cluster' : workdir.namespace;
  await record.put(keys.session(session), briefSchema, brief, [
    ...(await adoptMembers(run, objects, base)),
    {
      kind: 'cluster_started',
      session,
      namespace,
      base: base.hash,
      workspace: record.state.trees.get(workdir.namespace),
    },
  ]);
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
  const tree = await run.workdir.look();
  const { unreadable } = run;
  const isUnreadable =
    run.workdir.kind === 'folder' ? unreadableTest(run, await run.workdir.open()) : unreadable.matches;
  const gone = [...tree.entries()].filter(([path, { kind }]) =>
    isUnreadable(path, kind === 'folder' || kind === 'shared'),
  );
  return applyChanges(
    tree,
    gone.map(([path]) => ({ path })),
  );
}

/**
 * The set-up command has the network, and runs the workspace's own scripts. So it sees the operator's edits, and not
 * those of agents in earlier sessions. Where the two cannot be told apart, it sees neither.
 */
async function withoutAgentsWork({ state, recall }: ClusterRecord, objects: Objects, base: Tree): Promise<string> {
  if (!state.cluster) return base.hash;
  const { session, namespace, base: earlier } = state.cluster.started;
  const clean = (await recall(keys.session(session), pastBriefSchema))?.operatorTree ?? earlier;
  const worked = await objects.loadTree(state.trees.get(namespace) ?? earlier);
  const merge = await mergeTrees(objects, worked, base, await objects.loadTree(clean));
  return merge.kind === 'merged' ? merge.tree.hash : clean;
}
