/**
 * The part of a run's state that follows the contenders of a packet. At any moment one of them leads, and the rest of
 * the state takes its fork for the packet's. So drafts, diffs, claims and the inbox know of that one alone.
 */

import type { Authority } from './authority.ts';
import type { Screening } from './events/best-of.ts';
import type { LoggedEvent } from './events.ts';
import type { Inbox } from './inbox.ts';
import { foldInbox } from './inbox.ts';
import type { Kept } from './kept.ts';
import type { Progress } from './plans.ts';
import { foldProgress } from './plans.ts';
import type { Amount } from './spend.ts';
import { add } from './spend.ts';

export interface Contender {
  readonly lineup: Lineup;
  readonly number: number;
  /** The outside agent or the role that does its work. */
  readonly program: string;
  readonly namespace: string;
  readonly proofs: string;
  /** By its worker, without what judging it cost. */
  readonly spent: Amount;
  /** What it has asked of the operator or the orchestrator. That counts only once it is chosen. */
  readonly asks: LoggedEvent[];
  /** How its worker's latest conversation ended. */
  stop?: string;
  screened?: { readonly screening: Screening; readonly detail: string; readonly rank: number };
}

/** The contenders of one packet of one plan. */
export interface Lineup {
  readonly phase: string;
  readonly packet: string;
  readonly plan: number;
  /** The packet's step, the fork that it had before, and the tree that its changes are counted from. */
  readonly identity?: string;
  readonly namespace: string;
  readonly base: string;
  /** The tree that each contender started from. */
  readonly tree: string;
  readonly contenders: Contender[];
  /** In order. The last one stands. */
  readonly choices: LoggedEvent<'contender_chosen'>[];
  done?: LoggedEvent<'packet_done'>;
}

/** What this fold reads and moves. */
interface State {
  readonly lineups: Lineup[];
  readonly phases: ReadonlyMap<
    string,
    { identity?: string; visit: number; work?: { namespace: string; base: string } }
  >;
  readonly progress: Progress;
  readonly kept: ReadonlyMap<string, Kept>;
  readonly trees: Map<string, string>;
  readonly authority: Authority;
  readonly inbox: Inbox;
}

type Lineups = Pick<State, 'lineups'>;

/** Checks are shared between equal trees, so their keys name no contender, and only their proofs do. */
export function isEventOf({ namespace, proofs }: Pick<Contender, 'namespace' | 'proofs'>, event: LoggedEvent): boolean {
  const { key, proof } = event as { key?: string; proof?: string };
  return `${key}/`.startsWith(`${namespace}/`) || String(proof).startsWith(`${proofs}/`);
}

export function findContender({ lineups }: Lineups, event: LoggedEvent): Contender | undefined {
  const isIts = (contender: Contender): boolean => isEventOf(contender, event);
  return lineups.findLast(({ contenders }) => contenders.some(isIts))?.contenders.findLast(isIts);
}

export function isChosen({ lineups }: Lineups, namespace: string): boolean {
  return lineups.some(
    ({ contenders, choices }) => contenders[(choices.at(-1)?.contender ?? 0) - 1]?.namespace === namespace,
  );
}

/** Whether the event is of a contender whose work does not count, or not yet. */
export function isOfUnchosen(state: Lineups, event: LoggedEvent): boolean {
  const contender = findContender(state, event);
  return contender !== undefined && !isChosen(state, contender.namespace);
}

export function findLineup({ lineups }: Lineups, name: { phase: string; packet: string }): Lineup | undefined {
  return lineups.findLast(({ phase, packet }) => phase === name.phase && packet === name.packet);
}

/** Those that have finished with edits. */
export function listFinished({ trees }: Pick<State, 'trees'>, { contenders, tree }: Lineup): Contender[] {
  return contenders.filter(({ namespace, stop }) => stop === 'complete' && trees.get(namespace) !== tree);
}

/** The one that was chosen, or else the most promising as far as is known. */
function findLeader({ trees }: Pick<State, 'trees'>, lineup: Lineup): Contender {
  const { contenders, choices, tree } = lineup;
  const chosen = contenders.find(({ number }) => number === choices.at(-1)?.contender);
  const changed = contenders.filter(({ namespace, stop }) => trees.get(namespace) !== tree && stop !== 'secret_egress');
  return (chosen ??
    contenders.find(({ screened }) => screened?.rank === 0) ??
    listFinished({ trees }, lineup)[0] ??
    changed[0] ??
    contenders[0]) as Contender;
}

/** For each lineup, the forks of which one may yet be its packet's work. A contender assumes that it is that one. */
export function listPossibleForks(state: Pick<State, 'lineups' | 'trees'>, own: string): string[][] {
  return state.lineups.map((lineup) => {
    const forks = lineup.contenders.map(({ namespace }) => namespace);
    if (forks.includes(own)) return [own];
    const isOpen = !hasEnded(lineup) && findLineup(state, lineup) === lineup;
    return isOpen ? forks : [findLeader(state, lineup).namespace];
  });
}

export function hasEnded({ done }: Lineup): boolean {
  return done !== undefined && done.halt?.final !== false;
}

/** Whether the event is held back from the inbox and the plan, because its contender has not been chosen. */
export function holdAsk(state: Lineups, event: LoggedEvent): boolean {
  const isAsk =
    ['consent_declined', 'paths_requested', 'change_request'].includes(event.kind) ||
    (event.kind === 'approval_denied' && event.ref !== undefined);
  const contender = isAsk ? findContender(state, event) : undefined;
  if (!contender || isChosen(state, contender.namespace)) return false;
  contender.asks.push(event);
  return true;
}

/** It reads the rest of the state as it stands after the event. */
export function foldContenders(state: State, event: LoggedEvent): void {
  if (event.kind === 'contenders_started') startLineup(state, event);
  const contender = findContender(state, event);
  if (contender) foldWork(contender, event);
  const lineup = contender?.lineup ?? foldLineup(state, event);
  if (lineup) followLeader(state, lineup);
}

function startLineup({ lineups, phases, trees, authority }: State, event: LoggedEvent<'contenders_started'>): void {
  const { phase, packet, tree } = event;
  const { identity, visit: plan = 1, work } = phases.get(`${phase}/${packet}`) ?? {};
  const { namespace = '', base = tree } = work ?? {};
  const lineup: Lineup = { phase, packet, plan, identity, namespace, base, tree, contenders: [], choices: [] };
  for (const [at, each] of event.contenders.entries()) {
    lineup.contenders.push({ ...each, lineup, number: at + 1, spent: { usd: 0, tokens: 0 }, asks: [] });
    trees.set(each.namespace, tree);
    // The edits that were carried into the packet are now each contender's own.
    authority.proposedClaims.set(each.namespace, new Map(authority.proposedClaims.get(namespace)));
  }
  lineups.push(lineup);
}

function foldWork(contender: Contender, event: LoggedEvent): void {
  if (!('role' in event) || event.role !== 'worker') return;
  if (event.kind === 'model_turn' || event.kind === 'model_failure') add(contender.spent, event);
  if (event.kind === 'loop_finished') contender.stop = event.stop;
}

/** Gives the lineup that the event is about. */
function foldLineup(state: State, event: LoggedEvent): Lineup | undefined {
  const { phase = '', packet = '' } = event as { phase?: string; packet?: string };
  const lineup = findLineup(state, { phase, packet });
  if (!lineup || !isCurrent(state, lineup)) return undefined;
  if (event.kind === 'packet_start') lineup.done = undefined;
  if (event.kind === 'packet_done') lineup.done = event;
  if (event.kind === 'contenders_screened') {
    for (const [rank, { contender, screening, detail }] of event.results.entries()) {
      const screened = lineup.contenders[contender - 1];
      if (screened) screened.screened = { screening, detail, rank };
    }
  }
  if (event.kind === 'contender_chosen') {
    lineup.choices.push(event);
    for (const ask of lineup.contenders[event.contender - 1]?.asks.splice(0) ?? []) {
      foldInbox(state.inbox, ask);
      foldProgress(state.progress, ask);
    }
  }
  return lineup;
}

/** A later plan may have a packet of the same id. */
function isCurrent({ phases }: State, { phase, packet, identity }: Lineup): boolean {
  return phases.get(`${phase}/${packet}`)?.identity === identity;
}

function followLeader(state: State, lineup: Lineup): void {
  const { phase, packet, contenders } = lineup;
  const { namespace } = findLeader(state, lineup);
  const work = state.phases.get(`${phase}/${packet}`)?.work;
  if (!work || work.namespace === namespace || !isCurrent(state, lineup)) return;
  work.namespace = namespace;
  const begun = state.progress.get(phase)?.at(-1)?.begun;
  const place = begun?.get(packet);
  if (place) begun?.set(packet, { ...place, namespace });
  const kept = state.kept.get(phase);
  const forks = [lineup.namespace, ...contenders.map((each) => each.namespace)];
  const draft = kept?.drafts.findLast((each) => forks.includes(each.namespace));
  if (kept && draft)
    kept.drafts = [...kept.drafts.filter((each) => !forks.includes(each.namespace)), { ...draft, namespace }];
}
