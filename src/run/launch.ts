/** Takes a launch through to its outcome in this process, whatever kind of run it is. */

import { removeForks } from '../change/forks.ts';
import type { Workdir } from '../change/workdir.ts';
import { MECHANISM, TRUST } from '../core/events/extensions.ts';
import { FORMAT_VERSION, type RunEvent } from '../core/events.ts';
import type { Halt } from '../core/halt.ts';
import { OperatorError } from '../core/problem.ts';
import type { Project } from '../core/project.ts';
import type { Launch } from '../core/results/launch.ts';
import { launchSchema } from '../core/results/launch.ts';
import { hasForeignSession } from '../core/state.ts';
import { keys, REPLAY_VERSION } from '../core/steps.ts';
import { addPrints } from '../policy/secrets/prints.ts';
import type { BoundaryOptions } from '../store/boundary.ts';
import { type Lease, leaseHome } from '../store/lease.ts';
import { mailboxOf } from '../store/mailbox.ts';
import { runPlaces } from '../store/places.ts';
import type { Recorder } from '../store/recorder.ts';
import { adaptSetup } from './adapt-models.ts';
import { openApprover } from './approvals.ts';
import { chooseCluster } from './choose-cluster.ts';
import type { ClusterClient } from './cluster.ts';
import { listKeys, recallPrints } from './configured-keys.ts';
import { executeRun, STOPPED } from './execute.ts';
import { addExternalTools } from './external-tools.ts';
import { type MailWatch, watchMailbox } from './mailbox.ts';
import { requireNamedTools } from './named-tools.ts';
import type { RunOutcome, Supervision } from './options.ts';
import { listAgentErrors, listPlacements } from './outside-agents.ts';
import { describeBlankGoal, previewOf } from './preflight.ts';
import { openRecord } from './record.ts';
import type { Setup } from './setup.ts';
import { supplyPlace } from './supplies.ts';
import { keepVariables, mergeVariables, printVariables, recallVariables } from './variables.ts';
import { wireLocalRun } from './wire.ts';

export interface Start {
  readonly id: string;
  readonly launch: Launch;
  readonly setup: Setup;
  /** The open record of a run that is being resumed. */
  readonly record?: Recorder;
  /** Logged with the launch. */
  readonly opening?: readonly RunEvent[];
  /** False skips fsync, for a throw-away run. */
  readonly durable?: boolean;
}

export async function launchRun(supervision: Supervision, start: Start): Promise<RunOutcome> {
  const { id, launch, opening = [], durable = true } = start;
  const { home, project, release } = start.setup;
  const { cluster, env } = supervision;
  let { record } = start;
  let lease: Lease | undefined;
  let client: ClusterClient | undefined;
  let workdir: Workdir | undefined;
  let mail: MailWatch | undefined;
  try {
    lease = await leaseHome(home);
    const earlier = await record?.recall(keys.launch(), launchSchema);
    const approvalPolicy = supervision.approvalPolicy ?? earlier?.approvalPolicy;
    const { approver, events } = openApprover(project.root, approvalPolicy, supervision);
    const choice = chooseCluster(supervision, earlier, record);
    const variables = mergeVariables(recallVariables(home, id, earlier?.variables), supervision.variables);
    const command = supervision.setup ?? earlier?.setup ?? earlier?.cluster?.setup;
    if (choice && variables.some(({ from }) => from === 'flag')) {
      const message = 'No value travels to other machines. Give --env NAME here, and --env NAME=VALUE to each worker.';
      throw new OperatorError('usage', message);
    }
    const unpassed = start.setup.workflow.phases.filter(
      ({ name }) => record?.state.phases.get(name)?.status !== 'passed',
    );
    const placements = listPlacements(adaptSetup(start.setup, supervision).project, unpassed);
    // A resume, and a run from another commit, do not work on the files that the checkout now has.
    const hasOtherFiles = launch.kind === 'do' && (earlier !== undefined || launch.installedFor !== undefined);
    const site = choice ? undefined : { project, env, workspace: start.setup.workspaceRoot, hasOtherFiles };
    const [obstacle] = await listAgentErrors(placements, { site, launch });
    if (obstacle) throw obstacle;
    const local = { env, variables: choice ? [] : variables, setup: command };
    const { setup, receipts } = await addExternalTools(supervision, {
      ...start,
      setup: supplyPlace(start.setup, local, { trusted: true, revision: launch.revision }),
      earlier,
      onCluster: choice !== undefined,
    });
    requireNamedTools(setup, approver.policy);
    const connected = choice && (await cluster?.connect(choice));
    client = connected;
    record ??= await openRecord(
      { home, id, create: true, durable, inPostgres: client !== undefined, env },
      supervision.onEvent,
    );
    const boundary = boundaryOf(project, id, env, setup.secrets);
    const keyPrints = addPrints(await recallPrints(record), boundary.keys);
    keepVariables(home, id, variables);
    const supplied = { variables: variables.map(({ name }) => name), setup: command };
    const variablePrints = printVariables(id, setup.supplies?.variables ?? {});
    const launched: Launch = {
      ...launch,
      ...supplied,
      variablePrints,
      approvalPolicy,
      cluster: choice,
      keyPrints,
      ...receipts,
    };
    await record.raiseBoundary({ ...boundary, prints: keyPrints });
    // While workers have the run, its launch stands, and this process only attaches.
    if (!record.state.cluster?.open) await recordLaunch(record, launched, [...opening, ...events]);
    const failure = new AbortController();
    const signal = AbortSignal.any([failure.signal, supervision.signal ?? []].flat());
    mail = watchMailbox(record, mailboxOf(home, id), () => failure.abort(new Error(STOPPED)));
    const wired = wireLocalRun(adaptSetup(setup, supervision), { id, record, env, signal, approver }, launch.goal);
    const run = { ...wired, collectMail: mail.collect };
    ({ workdir } = run);
    const cautions = [
      setup.cautions ?? [],
      (await connected?.describeLeftOut(run)) ?? [],
      describeBlankGoal(run),
    ].flat();
    supervision.onPreview?.(previewOf(run, setup.warnings, cautions, placements));
    const withdraw = async (): Promise<Halt | undefined> => {
      const { state } = run.record;
      if (!connected || !(hasForeignSession(state) || (state.cluster?.open && state.cluster.stopped))) return undefined;
      const held = await connected.withdraw(run);
      if (!held) await recordLaunch(run.record, launched, [...opening, ...events]);
      return held;
    };
    const elsewhere = connected && (() => connected.execute(run, { ...launch, ...supplied }, setup.tools ?? []));
    const hooks = { stop: (reason: unknown) => failure.abort(reason), deliver: setup.deliver, elsewhere, withdraw };
    return { runId: id, home, ...(await executeRun(run, hooks)) };
  } finally {
    const closeForks = workdir && ((): void => removeForks(runPlaces(home, id).private));
    await closeAll([mail?.close, workdir?.close, closeForks, release, lease?.release, client?.close, record?.close]);
  }
}

/** One that fails must not leave the rest held: a program that embeds the library goes on, and may resume the run. */
async function closeAll([first, ...rest]: readonly ((() => unknown) | undefined)[]): Promise<void> {
  try {
    await first?.();
  } finally {
    if (rest.length > 0) await closeAll(rest);
  }
}

export function boundaryOf(
  { boundary, models, tools }: Project,
  runId: string,
  env: NodeJS.ProcessEnv,
  secrets: readonly string[] = [],
): BoundaryOptions {
  return {
    runId,
    enabled: boundary.enabled,
    contextual: boundary.includeContextual,
    allow: boundary.allow,
    keys: [...listKeys({ models, tools }, env), ...secrets],
    passwords: secrets,
  };
}

async function recordLaunch(record: Recorder, launch: Launch, events: readonly RunEvent[]): Promise<void> {
  const { sieve, settings, degraded } = record.boundary;
  const { workflow, goal, plugins = [], servers = [] } = launch;
  // Such a goal refuses the run, and its secret is kept nowhere.
  const kept = sieve.strict && sieve.findSecrets(goal).length > 0 ? { ...launch, goal: sieve.sift(goal).text } : launch;
  await record.put(keys.launch(), launchSchema, kept, [
    { kind: 'plugin_set_admitted', plugins, mechanism: MECHANISM, trust: TRUST },
    ...servers.map((receipt) => ({ kind: 'mcp_server_admitted', ...receipt }) as const),
    {
      kind: 'run_configured',
      format_version: FORMAT_VERSION,
      replay_version: REPLAY_VERSION,
      workflow,
      goal,
      boundary: settings,
    },
    ...(degraded ? [degraded] : []),
    ...events,
  ]);
}
