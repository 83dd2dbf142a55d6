/** Sorts a run's events into attempts, by their order and their fields. */
import { posix } from 'node:path';
import { isLegacyStep } from '../compat/reports.ts';
import { isEventOf } from '../core/contenders.ts';
import type { LoggedEvent } from '../core/events.ts';
import type { Spend } from '../core/spend.ts';
import { isComparison } from '../core/steps.ts';
import {
  type Attempt,
  type AttemptKind,
  type AttemptSummary,
  foldOutcome,
  foldStop,
  JUDGED,
  SCREENED,
  settle,
} from './attempt-outcome.ts';
import { placeOfCheck } from './checks.ts';
import { groupOf } from './event-groups.ts';

/** A visit to a phase, a packet within it, or a contender. Its attempts come one after another, except for a panel's. */
interface Track {
  readonly phase: string;
  readonly packet?: string;
  readonly visit?: number;
  attempts: Attempt[];
  readonly contender?: { readonly number: number; readonly namespace: string; readonly proofs: string };
  /** Set once the phase is known to be delegated. */
  plan?: number;
  hasBaseline?: boolean;
  /** The current plan's only packet. The phase's gate is its gate, so what judges it names no packet. */
  sole?: string;
  /** How many times the current plan's result has been judged. */
  gates: number;
  work?: { readonly namespace: string; readonly base: string };
}

export interface Attempts {
  readonly all: Attempt[];
  /** From a place in the log to an attempt and a place in it. */
  readonly places: Map<number, readonly [number, number]>;
  /** By phase, and by `phase/packet`. */
  readonly tracks: Map<string, Track>;
  /** The tracks of contenders, oldest first. */
  readonly contenders: Track[];
  /** By the key that a conversation's steps lie under. Seats speak at once, and nothing else tells them apart. */
  readonly conversations: Map<string, Attempt>;
  /** The phase that started last, for events that name none. */
  phase: string;
}

const PREPARING: readonly AttemptKind[] = ['baseline', 'examiner', 'orchestrator'];

export const planNode = (phase: string): string => `${phase}/(plan)`;
export const mergeNode = (phase: string): string => `${phase}/(merge)`;

export function noAttempts(): Attempts {
  return { all: [], places: new Map(), tracks: new Map(), contenders: [], conversations: new Map(), phase: '' };
}

/** Each attempt as it stands, with the cost of its requests that were cut off. */
export function listAttempts(attempts: Attempts, { cutOff }: Spend, isLive: boolean): AttemptSummary[] {
  const summaries = attempts.all.map((attempt) => settle(attempt, isLive));
  for (const { key, usd } of cutOff) {
    const summary = summaries[findConversation(attempts, key)?.summary.number ?? -1];
    if (summary) summary.usd += usd;
  }
  return summaries;
}

export function foldAttempts(attempts: Attempts, event: LoggedEvent, place: number): void {
  foldTracks(attempts, event);
  const attempt = findAttempt(attempts, event);
  if (!attempt) return;
  if (event.kind === 'role_start' && event.key) attempts.conversations.set(posix.dirname(event.key), attempt);
  foldStop(attempt, event);
  foldOutcome(attempt, event);
  const isOwnWork = event.kind === 'operation_end' && event.namespace === attempt.namespace;
  if (isOwnWork || (event.kind === 'check' && !placeOfCheck(event)) || event.kind === 'gate_verdict')
    attempt.tree = event.tree ?? attempt.tree;
  if (groupOf(event.kind) === 'routine') return;
  attempts.places.set(place, [attempt.summary.number, attempt.steps.length]);
  attempt.summary.steps = attempt.steps.push(place);
}

function trackOf({ tracks, contenders, phase: latest }: Attempts, event: LoggedEvent): Track {
  const own = contenders.findLast(({ contender }) => contender && isEventOf(contender, event));
  if (own) return own;
  const { phase = latest, packet } = event as { phase?: string; packet?: string };
  const name = packet ? `${phase}/${packet}` : phase;
  const track = tracks.get(name) ?? { phase, packet, attempts: [], gates: 0 };
  tracks.set(name, track);
  return track;
}

function foldTracks(attempts: Attempts, event: LoggedEvent): void {
  const { tracks } = attempts;
  switch (event.kind) {
    case 'phase_start': {
      const { phase, visit } = event;
      const earlier = tracks.get(phase);
      attempts.phase = phase;
      if (visit === undefined || visit !== earlier?.visit)
        tracks.set(phase, { phase, visit, attempts: [], gates: 0, work: earlier?.work, sole: earlier?.sole });
      break;
    }
    case 'work_start':
      trackOf(attempts, event).work = event;
      break;
    case 'baseline':
      trackOf(attempts, event).hasBaseline = true;
      break;
    case 'role_start': {
      const track = trackOf(attempts, event);
      if (event.role_kind === 'orchestrator' && track.hasBaseline) delegate(track, track.plan ?? 1);
      break;
    }
    case 'plan_submitted': {
      const track = trackOf(attempts, event);
      delegate(track, event.plan);
      track.sole = event.packets.length === 1 ? event.packets[0]?.id : undefined;
      track.gates = 0;
      break;
    }
    case 'packet_start': {
      const { phase, packet, plan } = event;
      const parent = tracks.get(phase);
      // A visit can carry on with the plan of an earlier one.
      if (parent) delegate(parent, plan);
      const visit = parent?.visit;
      const earlier = tracks.get(`${phase}/${packet}`);
      // A resume starts the packet again, and its attempt goes on.
      if (earlier && earlier.visit === visit && earlier.plan === plan) break;
      tracks.set(`${phase}/${packet}`, { phase, packet, visit, plan, attempts: [], gates: 0, work: event });
      break;
    }
    case 'contenders_started': {
      const packet = trackOf(attempts, event);
      for (const [at, { namespace, proofs }] of event.contenders.entries()) {
        const work = { namespace, base: packet.work?.base ?? event.tree };
        attempts.contenders.push({ ...packet, attempts: [], work, contender: { number: at + 1, namespace, proofs } });
      }
      break;
    }
    case 'contenders_screened':
      for (const { contender, screening, tree } of event.results) {
        const attempt = findContenderTrack(attempts, event, contender)?.attempts.at(-1);
        if (!attempt) continue;
        attempt.tree = tree;
        attempt.summary.outcome = SCREENED[screening] ?? 'failed';
      }
      break;
    case 'contender_chosen': {
      // What judges the packet from here on may name no contender.
      const packet = trackOf(attempts, event);
      packet.attempts = findContenderTrack(attempts, event, event.contender)?.attempts ?? [];
      const summary = packet.attempts.at(-1)?.summary;
      if (summary && summary.verdict === undefined) summary.outcome = 'running';
      break;
    }
    case 'phase_done': {
      // A phase with no gate ends with no verdict.
      const last = trackOf(attempts, event).attempts.at(-1);
      if (last?.summary.outcome === 'running' && (event.status === 'passed' || event.visit === undefined))
        Object.assign(last.summary, last.stop ? settle(last, false) : { outcome: 'done' });
      break;
    }
  }
}

function findContenderTrack(
  { contenders }: Attempts,
  name: { phase: string; packet: string },
  number: number,
): Track | undefined {
  return contenders.findLast(
    ({ phase, packet, contender }) => phase === name.phase && packet === name.packet && contender?.number === number,
  );
}

function delegate(track: Track, plan: number): void {
  track.plan = plan;
  for (const { summary } of track.attempts) if (PREPARING.includes(summary.kind)) summary.node = planNode(track.phase);
}

function findSole({ tracks }: Attempts, { phase, sole }: Track): Attempt | undefined {
  return sole === undefined ? undefined : tracks.get(`${phase}/${sole}`)?.attempts.at(-1);
}

/** The attempt that still waits for its verdict. */
function findOpen(attempts: Attempts, track: Track): Attempt | undefined {
  return [findSole(attempts, track), track.attempts.at(-1)].find(
    (each) =>
      each && JUDGED.includes(each.summary.kind) && ['running', 'needs_approval'].includes(each.summary.outcome),
  );
}

function findAttempt(attempts: Attempts, event: LoggedEvent): Attempt | undefined {
  const track = trackOf(attempts, event);
  if (event.kind === 'role_start' && event.key !== undefined) {
    const { seat, round } = event;
    if (seat) return begin(attempts, track, 'seat', `${seat}: ${round ? `rebuttal ${round}` : 'position'}`);
    if (isComparison(event.key)) return begin(attempts, track, 'comparison', 'Comparison');
    if (event.role_kind === 'examiner') return begin(attempts, track, 'examiner', 'Exam', 1);
    if (event.role_kind === 'orchestrator')
      return begin(attempts, track, 'orchestrator', 'Orchestrator', event.attempt);
    return findJudged(attempts, track, event.attempt);
  }
  const latest = track.attempts.at(-1);
  switch (event.kind) {
    case 'check':
      return findChecked(attempts, track, event);
    case 'gate_verdict':
      // The phase only repeats the verdict on its sole packet.
      if (!findOpen(attempts, track) && findSole(attempts, track)?.accepted) return undefined;
      return findJudged(attempts, track, event.key === undefined ? undefined : event.attempt);
    case 'baseline':
    case 'new_tests':
      return latest?.summary.kind === event.kind ? latest : undefined;
    case 'exam_set':
    case 'exam_missing':
      return track.attempts.findLast(({ summary }) => summary.kind === 'examiner');
    case 'probe_run':
      return findJudged(attempts, track);
    case 'exam_marked':
    case 'evidence_shown':
    case 'work_held':
    case 'work_answered':
      return findOpen(attempts, track);
    case 'cascade_decision':
    case 'tests_weakened':
      return findOpen(attempts, track) ?? (latest && JUDGED.includes(latest.summary.kind) ? latest : undefined);
    default:
      return isLegacyStep(event) ? findJudged(attempts, track) : findConversation(attempts, event.key);
  }
}

function findConversation({ conversations }: Attempts, key = ''): Attempt | undefined {
  for (let end = key.length; end > 0; end = key.lastIndexOf('/', end - 1)) {
    const attempt = conversations.get(key.slice(0, end));
    if (attempt) return attempt;
  }
  return undefined;
}

function findChecked(attempts: Attempts, track: Track, event: LoggedEvent<'check'>): Attempt {
  const latest = track.attempts.at(-1);
  const join = (kind: AttemptKind, title: string): Attempt =>
    latest?.summary.kind === kind ? latest : begin(attempts, track, kind, title);
  const { purpose } = event;
  if (purpose === 'baseline') return join('baseline', 'Checks before any work');
  if (purpose === 'new_tests') return findOpen(attempts, track) ?? join('new_tests', 'New tests on the old code');
  if (purpose === 'merged' && track.plan === undefined) return join('group', 'Checks on the merged work');
  return findJudged(attempts, track, event.key === undefined ? undefined : event.attempt);
}

/** The open attempt, or else the next one. */
function findJudged(attempts: Attempts, track: Track, number?: number): Attempt {
  const open = findOpen(attempts, track);
  if (open) return open;
  if (track.plan !== undefined && track.packet === undefined)
    return begin(attempts, track, 'merged', `Merged gate ${++track.gates}`);
  const made = attempts.all.filter(({ summary }) => summary.node === track.phase).length;
  return begin(attempts, track, 'work', `Attempt ${number ?? made + 1}`);
}

function begin({ all }: Attempts, track: Track, kind: AttemptKind, name: string, plan = track.plan ?? 1): Attempt {
  const { visit = 1, work } = track;
  const contender = track.contender && { plan, number: track.contender.number };
  const title = [
    contender ? `Contender ${contender.number}, ${name.toLowerCase()}` : name,
    plan > 1 && `plan ${plan}`,
    visit > 1 && `visit ${visit}`,
  ]
    .filter(Boolean)
    .join(', ');
  const attempt: Attempt = {
    summary: {
      number: all.length,
      kind,
      node: nodeOf(track, kind),
      title,
      contender,
      outcome: 'running',
      usd: 0,
      steps: 0,
    },
    steps: [],
    namespace: work?.namespace,
    base: JUDGED.includes(kind) ? work?.base : undefined,
  };
  all.push(attempt);
  track.attempts.push(attempt);
  return attempt;
}

function nodeOf({ phase, packet, plan }: Track, kind: AttemptKind): string {
  if (packet !== undefined) return `${phase}/${packet}`;
  if (PREPARING.includes(kind) && plan !== undefined) return planNode(phase);
  return kind === 'merged' || kind === 'new_tests' ? mergeNode(phase) : phase;
}
