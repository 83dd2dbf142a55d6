/** A run is its event log. This fold is the only way that anything learns a run's state. */

import { type Authority, foldAuthority, noAuthority } from './authority.ts';
import { type ClusterState, foldCluster } from './cluster.ts';
import { type Containment, foldContainment, noContainment } from './containment.ts';
import { foldContenders, holdAsk, type Lineup } from './contenders.ts';
import type { Assurance } from './events/fields.ts';
import type { LoggedEvent } from './events.ts';
import type { Halt, PhaseStatus } from './halt.ts';
import { emptyInbox, foldInbox, type Inbox } from './inbox.ts';
import { foldKept, type Kept } from './kept.ts';
import { emptyMailbox, foldMailbox, type MailboxState } from './mailbox.ts';
import type { Part } from './plan.ts';
import type { Progress } from './plans.ts';
import { foldProgress } from './plans.ts';
import { foldSaid, type Said } from './said.ts';
import { foldSpend, noSpend, type Spend } from './spend.ts';
import { REPLAY_VERSION } from './steps.ts';
import type { Withdrawal } from './verdict.ts';

/** Where a phase or a packet works, and what it has changed. */
interface Work {
  /** Of a packet with contenders, the fork of the one that leads. */
  namespace: string;
  readonly base: string;
  /** Set once the visit ends or pauses. */
  readonly tree?: string;
  /** The position in the log at which it began. */
  readonly since: number;
  /** The latest visit takes it over from one of another replay version. */
  readonly continued?: boolean;
  readonly visit: number;
}

export interface PhaseState {
  /** `started` until the visit ends or pauses. */
  status: PhaseStatus | 'started';
  /** 0 for work that was logged without visits. */
  visit: number;
  /** Covers the phase's definition, the goal and the visits that it follows. */
  identity?: string;
  /** The replay version that its latest visit was made under. */
  replay?: number;
  /** How many visits have passed. */
  passes: number;
  report?: string;
  halt?: Halt;
  assurance?: Assurance;
  work?: Work;
  parts?: readonly Part[];
  /** The positions in the log of the lines that last started and ended it. */
  startedAt?: number;
  endedAt?: number;
}

export interface RunState {
  /** Absent until this implementation has written to the run. */
  formatVersion?: number;
  /** The latest launch settings. A legacy run has only `start`. */
  configured?: LoggedEvent<'run_configured'>;
  start?: LoggedEvent<'workflow_start'>;
  /** What a run that was begun in the format of `compat/` last worked on there. */
  legacy?: { readonly goal: string; readonly workflow: string };
  /** How the latest process ended. Absent while it runs, and after a kill. */
  end?: LoggedEvent<'workflow_done' | 'run_refused' | 'run_interrupted'>;
  /** Epoch seconds of the first event. */
  createdAt?: number;
  cluster?: ClusterState;
  readonly spend: Spend;
  readonly authority: Authority;
  readonly containment: Containment;
  readonly inbox: Inbox;
  readonly mailbox: MailboxState;
  /** In the order of the log. */
  readonly said: Said[];
  /** Some turn came from a mock. */
  scripted: boolean;
  queuedTurns: number;
  /** A packet is listed too, as `phase/packet`, with its step's key for an identity. */
  readonly phases: Map<string, PhaseState>;
  /** Plans held for review, by step, with the operator's answer once there is one. */
  readonly plans: Map<
    string,
    { readonly held: LoggedEvent<'plan_held'>; answer?: LoggedEvent<'plan_approved' | 'plan_rejected'> }
  >;
  readonly progress: Progress;
  /** The packets that had several contenders, oldest first. */
  readonly lineups: Lineup[];
  /** By phase. */
  readonly kept: Map<string, Kept>;
  /** By phase: the probes of its exam that verifiers have withdrawn. */
  readonly withdrawals: Map<string, readonly Withdrawal[]>;
  /** Every operation that could reach beyond its workspace. */
  readonly outsideCalls: LoggedEvent<'operation_start'>[];
  /** The proofs written, relative to `proofs/`. */
  readonly proofs: Set<string>;
  /** The result hash of each finished step. */
  readonly steps: Map<string, string>;
  /** The last recorded tree of each workspace. */
  readonly trees: Map<string, string>;
  /** The operation that has started and not ended in each workspace. */
  readonly operations: Map<string, LoggedEvent<'operation_start'>>;
  /** By its step: the last that was saved of each start of an outside agent, until that has been judged. */
  readonly unjudged: Map<string, LoggedEvent<'outside_edits_saved'>>;
  /** Unfinished steps whose effects a restore cannot undo, with the operator's decision once there is one. */
  readonly doubtful: Map<string, { readonly what: string; decision?: 'rerun' | 'skip' }>;
  /** What commands have written in dependency folders. */
  readonly dependencyChanges: LoggedEvent<'dependencies_changed'>[];
}

export function emptyState(): RunState {
  return {
    spend: noSpend(),
    authority: noAuthority(),
    containment: noContainment(),
    inbox: emptyInbox(),
    mailbox: emptyMailbox(),
    said: [],
    scripted: false,
    queuedTurns: 0,
    phases: new Map(),
    plans: new Map(),
    progress: new Map(),
    lineups: [],
    kept: new Map(),
    withdrawals: new Map(),
    outsideCalls: [],
    proofs: new Set(),
    steps: new Map(),
    trees: new Map(),
    operations: new Map(),
    unjudged: new Map(),
    doubtful: new Map(),
    dependencyChanges: [],
  };
}

export function foldEvent(state: RunState, event: LoggedEvent): void {
  state.createdAt ??= event.ts;
  foldSpend(state.spend, event);
  foldAuthority(state.authority, event);
  foldContainment(state.containment, event);
  const isHeld = holdAsk(state, event);
  if (!isHeld) foldInbox(state.inbox, event);
  foldMailbox(state.mailbox, event);
  foldSaid(state.said, event, state.start?.goal);
  state.cluster = foldCluster(state.cluster, event);
  foldRun(state, event);
  foldKept(state, event);
  foldPhase(state, event);
  foldDelegation(state, event);
  if (!isHeld) foldProgress(state.progress, event);
  foldWorkspace(state, event);
  foldContenders(state, event);
  if (event.key !== undefined && event.result !== undefined) {
    state.steps.set(event.key, event.result);
    state.doubtful.delete(event.key);
  }
}

function foldRun(state: RunState, event: LoggedEvent): void {
  switch (event.kind) {
    case 'run_configured':
      state.formatVersion = event.format_version;
      state.configured = event;
      state.end = undefined;
      break;
    case 'workflow_start':
      state.start = event;
      state.end = undefined;
      break;
    case 'phase_done':
      // An approval passes a phase after its process has ended. Without a list of phases, more may be left.
      if (event.source === 'maiden-approval' && state.end?.kind === 'workflow_done' && state.start?.phases)
        state.end = { ...state.end, statuses: { ...state.end.statuses, [event.phase]: event.status } };
      break;
    case 'workflow_done':
    case 'run_refused':
    case 'run_interrupted':
      state.end = event;
      break;
    case 'phase_reopened': {
      // Its pass is no longer for what the operator asks, as after a change of goal.
      const phase = state.phases.get(event.phase);
      if (phase) state.phases.set(event.phase, { ...phase, visit: Math.max(phase.visit, 1), identity: undefined });
      break;
    }
    case 'exam_set':
      state.withdrawals.delete(event.phase);
      break;
    case 'exam_marked':
      state.withdrawals.set(event.phase, event.withdrawn);
      break;
    case 'model_turn':
      state.scripted ||= event.provider === 'mock';
      if (event.queued) state.queuedTurns++;
      break;
    case 'check':
      if (event.proof) state.proofs.add(event.proof.replace(/^proofs\//, ''));
      break;
    case 'routing_trace':
      state.scripted ||= event.provider === 'mock';
      break;
  }
}

/** Whether its latest process ended with every phase passed. */
export function hasRunPassed({ start, end }: RunState): boolean {
  if (end?.kind !== 'workflow_done') return false;
  const ended = end.statuses ?? {};
  const statuses = [...Object.keys(ended), ...(start?.phases ?? [])].map((phase) => ended[phase]);
  return statuses.length > 0 && statuses.every((status) => status === 'passed' || status === 'skipped_resume');
}

/** Whether workers still have the run under another replay version, whose steps this one must not replay. */
export function hasForeignSession({ cluster, configured }: RunState): boolean {
  return cluster?.open === true && configured?.replay_version !== REPLAY_VERSION;
}

function foldPhase({ phases, configured }: RunState, event: LoggedEvent): void {
  if (event.kind !== 'phase_start' && event.kind !== 'phase_done' && event.kind !== 'work_start') return;
  const earlier = phases.get(event.phase);
  if (event.kind === 'work_start') {
    if (earlier)
      earlier.work = { namespace: event.namespace, base: event.base, since: event.seq, visit: earlier.visit };
    return;
  }
  const passes = earlier?.passes ?? 0;
  const visit = event.visit ?? 0;
  if (event.kind === 'phase_start') {
    const replay = configured?.replay_version ?? 1;
    const isNew = visit !== earlier?.visit;
    let work: Work | undefined = earlier?.work && { ...earlier.work, tree: undefined };
    if (work && isNew)
      work = work.visit === event.continues ? { ...work, visit, continued: true } : { ...work, continued: false };
    phases.set(event.phase, {
      status: 'started',
      visit,
      replay,
      identity: event.identity,
      passes,
      work,
      startedAt: event.seq,
    });
    return;
  }
  const { status, report, halt, assurance, parts } = event;
  phases.set(event.phase, {
    status,
    visit,
    report,
    halt,
    assurance,
    parts,
    replay: earlier?.replay,
    identity: earlier?.identity,
    passes: passes + (status === 'passed' ? 1 : 0),
    work: earlier?.work && { ...earlier.work, tree: event.tree ?? earlier.work.tree },
    startedAt: earlier?.startedAt,
    endedAt: event.seq,
  });
}

function foldDelegation({ phases, plans, trees }: RunState, event: LoggedEvent): void {
  switch (event.kind) {
    case 'packet_start': {
      const { namespace, base, plan: visit } = event;
      phases.set(`${event.phase}/${event.packet}`, {
        status: 'started',
        visit,
        identity: event.key,
        passes: 0,
        work: { namespace, base, since: event.seq, visit },
      });
      break;
    }
    case 'packet_done': {
      const { status, report, assurance, halt, tree } = event;
      const packet = phases.get(`${event.phase}/${event.packet}`);
      if (packet?.work)
        Object.assign(packet, { status, report, assurance, halt, endedAt: event.seq, work: { ...packet.work, tree } });
      break;
    }
    case 'packets_merged':
      trees.set(event.namespace, event.tree);
      break;
    case 'plan_held':
      plans.set(event.step, { held: event });
      break;
    case 'plan_approved':
    case 'plan_rejected': {
      const plan = plans.get(event.step);
      if (plan) plan.answer = event;
      break;
    }
  }
}

function foldWorkspace(
  { trees, operations, unjudged, doubtful, outsideCalls, dependencyChanges }: RunState,
  event: LoggedEvent,
): void {
  switch (event.kind) {
    case 'operation_start':
      trees.set(event.namespace, event.tree);
      operations.set(event.namespace, event);
      if (event.external) outsideCalls.push(event);
      if (event.external) doubtful.set(event.key ?? '', { what: `${event.operation}: ${event.external}` });
      else doubtful.delete(event.key ?? '');
      break;
    case 'cluster_started':
      trees.set(event.namespace, event.base);
      break;
    case 'workspace_adopted':
    case 'workspace_restored':
    case 'operation_end':
      trees.set(event.namespace, event.tree);
      operations.delete(event.namespace);
      // It ended and is known, even if its step then paused.
      if (event.kind === 'operation_end') doubtful.delete(event.key ?? '');
      break;
    case 'operation_abandoned': {
      const what = `${operations.get(event.namespace)?.operation}, after which another run used the workspace`;
      operations.delete(event.namespace);
      doubtful.set(event.step, { what: doubtful.get(event.step)?.what ?? what });
      break;
    }
    case 'operator_action': {
      const doubt = doubtful.get(event.step ?? '');
      if (doubt && (event.action === 'rerun' || event.action === 'skip')) doubt.decision = event.action;
      break;
    }
    case 'outside_edits_saved':
      unjudged.set(event.step, event);
      break;
    case 'outside_edits_judged':
      unjudged.delete(event.step);
      break;
    case 'dependencies_changed':
      dependencyChanges.push(event);
      break;
  }
}
