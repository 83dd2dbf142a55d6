/** What waits for the operator in one run, drawn from its state. The shapes here are what `--json` prints. */
import { basename, join } from 'node:path';
import { quote } from 'shlex';
import type { HoldReason, RemovedCode } from '../core/events/evidence.ts';
import { quoteRemoval } from '../core/holds.ts';
import type { Decline, HeldWork, ProposedCall, Question, RequestedChange } from '../core/inbox.ts';
import { nameOfDecliner } from '../core/inbox.ts';
import type { PhaseState, RunState } from '../core/state.ts';
import { keys } from '../core/steps.ts';
import { declares } from '../policy/authority/writes.ts';
import { readProof } from './proofs.ts';

/** A command that answers an item. A word in capitals, such as TEXT, is for the operator to replace. */
interface Choice {
  readonly action: 'approve' | 'deny' | 'accept' | 'reply' | 'decide' | 'rerun' | 'skip' | 'continue' | 'dismiss';
  readonly command: string;
}

type Subject =
  | {
      kind: 'decline';
      phase: string;
      packet: string | null;
      agent: string;
      reason: string;
      counter_proposal: string | null;
    }
  | { kind: 'question'; phase: string; question: string }
  /** Any halt that no other item stands for. After the `remedy`, the command `next` goes on. */
  | {
      kind: 'halt';
      phase: string;
      stop: string | null;
      summary: string;
      evidence: string | null;
      remedy: string;
      next: string;
    }
  | {
      kind: 'change_request';
      phase: string;
      ref: string;
      agent: string;
      path: string;
      owner: string | null;
      description: string;
      /** The refusal that no approval would lift. With one, no approval is offered. */
      barred: string | null;
    }
  /** `arguments` is JSON as the log holds it. With `at_once` an approval makes the call; without, it is held. */
  | { kind: 'proposal'; phase: string; ref: string; agent: string; tool: string; arguments: string; at_once: boolean }
  /** `tests` are the originals that fail or are gone. `diff` is of the tests alone. */
  | {
      kind: 'held_work';
      phase: string;
      ref: string;
      reasons: readonly HoldReason[];
      why: readonly string[];
      paths: readonly string[];
      tests: readonly string[];
      excused: readonly string[];
      removals: readonly RemovedCode[];
      diff: string;
    }
  | { kind: 'maiden_voyage'; phase: string; staged_workspace: string }
  | { kind: 'plan'; phase: string; plan: number; outline: string }
  | { kind: 'arbitration'; phase: string; record: string }
  /** One answer covers all of a run's calls. */
  | { kind: 'outcome_unknown'; calls: readonly string[] };

export type InboxItem = Readonly<Subject & { run_id: string; answers: readonly Choice[] }>;

/** Calls that mean the same outside the conversation that made them. */
const STANDALONE_TOOLS = ['expire_fact'];

export function isStandalone({ asked }: ProposedCall): boolean {
  return STANDALONE_TOOLS.includes(asked.tool);
}

/** Whether the call was made, by its own step or by a conversation that was granted it. */
export function wasMade({ steps }: RunState, proposal: ProposedCall): boolean {
  const key = keys.approvedCall(proposal.asked.ref);
  return proposal.usedBy === key ? steps.has(key) : proposal.usedBy !== undefined;
}

/** A phase's state, unless a later process stopped before it came to that phase. */
function standing({ phases, end }: RunState, phase: string): PhaseState | undefined {
  const bypassed = end?.kind === 'workflow_done' && !Object.hasOwn(end.statuses ?? {}, phase);
  return bypassed ? undefined : phases.get(phase);
}

/** A decline waits only while it is what holds the phase up. A halt with no recorded cause may be its. */
export function findDeclines(state: RunState, phase: string): Decline[] {
  const { status, halt } = standing(state, phase) ?? {};
  if (status !== 'needs_human') return [];
  const caused = ({ packet }: Decline): boolean =>
    packet === undefined ? !halt || halt.stop === 'declined' : isOver(state, nameOfDecliner({ phase, packet }));
  return [...state.inbox.declines.values()].filter((decline) => decline.phase === phase && caused(decline));
}

/** A packet that only paused goes on by itself, with its second offer. */
function isOver({ phases }: RunState, packet: string): boolean {
  return phases.get(packet)?.halt?.final === true;
}

export function findQuestion(state: RunState, phase: string): Question | undefined {
  const question = [...state.inbox.questions.values()].findLast(({ asked }) => asked.phase === phase);
  return standing(state, phase)?.halt?.stop === 'question' && !question?.answered ? question : undefined;
}

export function awaitsReview(state: RunState, phase: string): boolean {
  return standing(state, phase)?.halt?.stop === 'plan_review';
}

function hasPassed({ phases }: RunState, name: string): boolean {
  return phases.get(name)?.status === 'passed';
}

/** A call that only its own conversation can make needs one that is still to come. */
export function canUseApproval(state: RunState, proposal: ProposedCall): boolean {
  const { asked, outdated } = proposal;
  return isStandalone(proposal) || !(outdated || hasPassed(state, asked.phase));
}

/** A claim that moves outlasts the run. Any other answer is words, for agents that still lack the path. */
export function stillMatters(
  state: RunState,
  { last: { phase, agent, path, owner, barred, seq } }: RequestedChange,
): boolean {
  if (owner && owner !== agent && barred === undefined) return true;
  const plan = state.progress.get(phase)?.at(-1);
  const isGiven = (name: string, writes: readonly string[]): boolean =>
    (state.phases.get(name)?.work?.since ?? 0) > seq && declares(writes, path);
  return !hasPassed(state, phase) && !plan?.packets.some(({ id, writes }) => isGiven(`${phase}/${id}`, writes));
}

/** The work that the phase is halted on, answered or not. */
export function findHeldWork(state: RunState, phase: string): HeldWork | undefined {
  const advice = standing(state, phase)?.halt?.advice;
  return advice?.kind === 'review_held' ? state.inbox.heldWork.get(advice.ref) : undefined;
}

/** In a run that is going on, an unfinished call is not in doubt. */
export function listItems(state: RunState, runId: string, folder: string, running: boolean): InboxItem[] {
  const calls = [...state.doubtful.values()].filter(({ decision }) => !decision).map(({ what }) => what);
  const doubts: Subject[] = calls.length > 0 && !running ? [{ kind: 'outcome_unknown', calls }] : [];
  return [
    ...doubts,
    ...[...state.phases.keys()].flatMap((phase) => listDeclines(state, phase)),
    ...[...state.phases.keys()].flatMap((phase) => listHalts(state, runId, phase)),
    ...[...state.phases.keys()].flatMap((phase) => listHeldWork(state, folder, phase)),
    ...listAsks(state),
  ].map((subject) => toItem(runId, subject));
}

export function toItem(runId: string, subject: Subject): InboxItem {
  return { run_id: runId, ...subject, answers: listChoices(runId, subject) };
}

function listDeclines(state: RunState, phase: string): Subject[] {
  return findDeclines(state, phase).map(({ packet = null, agent, reason, counter }) => {
    return { kind: 'decline', phase, packet, agent, reason: String(reason), counter_proposal: counter || null };
  });
}

function listHalts(state: RunState, runId: string, phase: string): Subject[] {
  const { status, halt } = standing(state, phase) ?? {};
  const question = findQuestion(state, phase);
  if (question) return [{ kind: 'question', phase, question: question.asked.question }];
  const dispute = state.inbox.disputes.get(phase);
  if (status === 'needs_arbitration' && dispute?.decided === false) {
    // The logged path may be absolute, which is wrong once the project has moved.
    return [{ kind: 'arbitration', phase, record: join('runs', runId, 'decisions', basename(dispute.record)) }];
  }
  if (status !== 'needs_approval') return [];
  const staged = state.authority.proposals.get(phase);
  if (staged) return [{ kind: 'maiden_voyage', phase, staged_workspace: staged.staged_workspace }];
  const plan = [...state.plans.values()].findLast(({ held }) => held.phase === phase);
  return plan && !plan.answer && awaitsReview(state, phase)
    ? [{ kind: 'plan', phase, plan: plan.held.plan, outline: halt?.evidence ?? '' }]
    : [];
}

function listHeldWork(state: RunState, folder: string, phase: string): Subject[] {
  const work = findHeldWork(state, phase);
  if (!work || work.answer || work.held.phase !== phase) return [];
  const { ref, reasons, paths, tests, excused, removals = [], proof, proof_sha256 } = work.held;
  const why = reasons.map((reason) => explainHold(reason, work));
  const diff = readProof(folder, proof, proof_sha256);
  return [{ kind: 'held_work', phase, ref, reasons, why, paths, tests, excused, removals, diff }];
}

function explainHold(reason: HoldReason, { held: { tests, excused, removals = [] } }: HeldWork): string {
  switch (reason) {
    case 'changed_tests':
      return `It changes or removes existing tests, and these originals no longer pass: ${tests.join(', ')}`;
    case 'unrun_tests':
      return 'It removes lines from tests that no check runs.';
    case 'nothing_mended':
      return `No test or probe went from failing to passing, and these may go on failing: ${excused.join(', ')}`;
    case 'removed_code':
      return [
        'It removes this code, and the checks pass as well with it put back. Was it meant to go?',
        ...removals.map(quoteRemoval),
      ].join('\n');
  }
}

function listAsks(state: RunState): Subject[] {
  const { latestProposals, latestRequests } = state.inbox;
  // An approval that a kill cut short stays, so that it can be given again.
  const waits = (proposal: ProposedCall): boolean =>
    !wasMade(state, proposal) && (proposal.approved === undefined || (proposal.approved && isStandalone(proposal)));
  const proposals = [...latestProposals.values()]
    .filter((proposal) => waits(proposal) && canUseApproval(state, proposal))
    .map((proposal): Subject => {
      const { phase, ref, agent, tool, arguments: args } = proposal.asked;
      return { kind: 'proposal', phase, ref, agent, tool, arguments: args, at_once: isStandalone(proposal) };
    });
  const requests = [...latestRequests.values()]
    .filter((request) => request.approved === undefined && stillMatters(state, request))
    .map(({ asked: { phase, ref, agent, path, owner, description }, last: { barred = null } }): Subject => {
      return {
        kind: 'change_request',
        phase,
        ref,
        agent,
        path,
        owner: owner ?? null,
        description: String(description),
        barred,
      };
    });
  return [...proposals, ...requests];
}

function listChoices(runId: string, subject: Subject): Choice[] {
  const choice = (action: Choice['action'], name: string, ...words: string[]): Choice => ({
    action,
    command: ['harnessie', name, ...[runId, ...words].map((word) => quote(String(word)))].join(' '),
  });
  switch (subject.kind) {
    case 'decline': {
      const name = nameOfDecliner({ phase: subject.phase, packet: subject.packet ?? undefined });
      const reply = choice('reply', 'answer', name, '--reply', 'TEXT');
      return subject.counter_proposal ? [choice('accept', 'answer', name, '--accept'), reply] : [reply];
    }
    case 'question':
      return [choice('reply', 'answer', subject.phase, '--reply', 'TEXT')];
    case 'halt':
      return [{ action: 'continue', command: subject.next }, choice('dismiss', 'dismiss')];
    case 'change_request': {
      const deny = choice('deny', 'deny', subject.ref);
      return subject.barred ? [deny] : [choice('approve', 'approve', subject.ref), deny];
    }
    case 'held_work':
    case 'proposal':
      return [choice('approve', 'approve', subject.ref), choice('deny', 'deny', subject.ref)];
    case 'maiden_voyage':
    case 'plan': {
      const what = subject.kind === 'plan' ? 'plan' : 'maiden';
      return [
        choice('approve', `approve-${what}`, subject.phase),
        choice('deny', `reject-${what}`, subject.phase, '--feedback', 'TEXT'),
      ];
    }
    case 'arbitration':
      return [choice('decide', 'arbitrate', subject.phase, '--decision', 'TEXT')];
    case 'outcome_unknown':
      return (['rerun', 'skip'] as const).map((action) => choice(action, 'resume', '--interrupted', action));
  }
}
