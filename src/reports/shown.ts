/** What a gate that judges by evidence found behind a phase's work, and the words for it. */

import type { EvidenceEvents, Excuse, ShownClaim } from '../core/events/evidence.ts';
import type { ExamEvents } from '../core/events/exam.ts';
import type { SomePaths } from '../core/events/repository.ts';
import type { LoggedEvent } from '../core/events.ts';
import { isAboutTests, quoteRemoval } from '../core/holds.ts';
import type { RunState } from '../core/state.ts';
import type { Claim } from '../core/verdict.ts';
import { describeCounts } from './checks.ts';
import { findHeldWork } from './inbox-items.ts';
import { brief, namePaths } from './wording.ts';

export interface Evidence {
  readonly tone: 'good' | 'warn' | 'plain';
  readonly text: string;
  readonly detail?: string;
  /** The commands that the text or the detail quotes in backticks. */
  readonly commands?: readonly string[];
  /** Unless it is about checks, tests or probes: a claim, where the work began, its branch, an earlier run, or a script. */
  readonly topic?: 'claim' | 'start' | 'branch' | 'earlier' | 'script';
  /** A command that deals with it. */
  readonly next?: string;
}

interface Showing extends Omit<ShownClaim, 'claim'> {
  /** The first of these that shows it, or else only the verifier's word. */
  readonly shown_by: 'test' | 'check' | 'probe' | 'verifier';
}

/** Only a gate that judges by evidence says what shows a claim. */
export type ReportedClaim = Claim & Partial<Showing>;

export interface Shown extends Omit<EvidenceEvents['evidence_shown'], 'phase' | 'tree' | 'claims' | 'unverified'> {
  /** The exam's probes that were broken, and so never counted. */
  readonly dropped: ExamEvents['exam_set']['dropped'];
  /** How the operator stands to `holds`. */
  readonly approval: 'not_needed' | 'waiting' | 'approved';
}

/** By phase, the latest of each. */
export interface Showings {
  readonly shown: Map<string, LoggedEvent<'evidence_shown'>>;
  readonly dropped: Map<string, Shown['dropped']>;
}

export function foldShowings({ shown, dropped }: Showings, event: LoggedEvent): void {
  if (event.kind === 'evidence_shown') shown.set(event.phase, event);
  if (event.kind === 'exam_set') dropped.set(event.phase, event.dropped);
  if (event.kind === 'exam_missing') dropped.delete(event.phase);
}

/** Evidence holds only for the very tree that the phase passed with, or is held with. */
export function reportShown(
  state: RunState,
  showings: Showings,
  name: string,
  answers: readonly Claim[],
): { shown: Shown | null; claims: readonly ReportedClaim[] } {
  const event = showings.shown.get(name);
  const held = findHeldWork(state, name);
  if (!event || (!held && event.tree !== state.phases.get(name)?.assurance?.tree))
    return { shown: null, claims: answers };
  const { ts, seq, prev, kind, key, result, more, phase, tree, unverified, claims, ...facts } = event;
  if (held?.answer?.approved === false) return { shown: null, claims: [] };
  const approval = held && !held.answer ? 'waiting' : 'approved';
  return {
    shown: {
      ...facts,
      dropped: (facts.exam === 'set' && showings.dropped.get(name)) || [],
      approval: facts.holds.length > 0 ? approval : 'not_needed',
    },
    // Held work has no verdict in the log yet, so the answers are an earlier attempt's.
    claims: claims.map((claim, at) => ({
      ...claim,
      status: 'met',
      evidence: (!held && answers[at]?.evidence) || '',
      shown_by: nameShowing(claim),
    })),
  };
}

function nameShowing({ tests, checks, probes, guards }: ShownClaim): Showing['shown_by'] {
  if (tests.length > 0) return 'test';
  if (checks.length > 0) return 'check';
  return probes.length > 0 || guards ? 'probe' : 'verifier';
}

export const warn = (text: string): Evidence => ({ tone: 'warn', text });
export const plain = (text: string): Evidence => ({ tone: 'plain', text });

export const quoted = (command: string): string => `\`${command}\``;

/** One line that names them, if there are any. */
export function naming(say: typeof warn, lead: string, names: SomePaths | readonly string[]): Evidence[] {
  const { paths, changed } = 'paths' in names ? names : { paths: names, changed: names.length };
  return changed > 0 ? [say(`${lead}: ${namePaths({ paths: paths.map((path) => brief(path)), changed })}`)] : [];
}

/** In the order in which a reviewer reads them. */
export function describeShown(shown: Shown, claims: readonly ReportedClaim[], isUnverified: boolean): Evidence[] {
  return [
    ...(isUnverified ? [warn('The result is unverified: no check or probe runs the changed code.')] : []),
    ...describeTests(shown),
    ...(isUnverified ? [] : describeUntested(shown, claims)),
    ...claims.map(describeClaim),
    ...describeExam(shown),
    ...describeExcuses(shown),
    ...describeChangedTests(shown),
    ...describeRemovals(shown),
    ...naming(warn, 'Flaky on the old code too, and passed once on the new', shown.flaky),
    ...naming(warn, 'New tests that are skipped', shown.skipped),
    ...naming(shown.needed.changed > 0 ? plain : warn, 'New tests that also pass on the old code', shown.idle),
    ...naming(warn, 'New test files that no check reported', shown.unreported),
    ...naming(warn, 'The checks rewrite these test files, so a write to them goes unnoticed', shown.unguarded),
  ];
}

function describeTests({ before, after, exit_code_only }: Shown): Evidence[] {
  const hasTests = [before, after].some(({ passed, failed, skipped }) => passed + failed + skipped > 0);
  const commands = exit_code_only.map((command) => brief(command));
  const exitOnly = `Only the exit code is known, and no single test, for: ${namePaths({ paths: commands.map(quoted) })}`;
  return [
    ...(hasTests ? [plain(`Tests before: ${describeCounts(before)}. After: ${describeCounts(after)}.`)] : []),
    ...(commands.length > 0 ? [{ ...plain(exitOnly), commands }] : []),
  ];
}

/** Probes are not kept with the work, so only a test or a check would notice if it were undone. */
function describeUntested({ mended, needed, idle, holds }: Shown, claims: readonly ReportedClaim[]): Evidence[] {
  const isTested =
    mended.changed + needed.changed > 0 || claims.some(({ shown_by: by }) => by === 'test' || by === 'check');
  const isSaid = idle.changed > 0 || holds.includes('nothing_mended');
  return isTested || isSaid ? [] : [warn('No test or check went from failing to passing, so none shows the change.')];
}

function describeClaim({ claim, evidence, tests = [], checks = [], probes = [], guards }: ReportedClaim): Evidence {
  const commands = checks.map((command) => brief(command));
  const paths = [
    ...probes.map((probe) => `probe ${probe}`),
    ...commands.map(quoted),
    ...tests.map((id) => `test "${brief(id)}"`),
  ];
  const line = { tone: 'good', topic: 'claim', text: brief(claim) } as const;
  if (paths.length > 0) return { ...line, commands, detail: `Went from failing to passing: ${namePaths({ paths })}` };
  if (guards) return { ...line, detail: `Holds before and after the work: probe ${guards.join(', ')}` };
  return { ...line, tone: 'plain', detail: `Only the verifier's word${evidence ? `: ${evidence}` : '.'}` };
}

function describeExam({ exam, withdrawn, dropped }: Shown): Evidence[] {
  if (exam === 'missing') return [warn('There was no exam: the model gave none.')];
  if (exam === 'off') return [plain('There was no exam: it was switched off, as by --no-exam or --no-tool-calls.')];
  return [
    ...withdrawn.map(({ probe, reason }) => warn(`The verifier withdrew probe ${probe}: ${brief(reason, 400)}`)),
    ...dropped.map(({ claim, reason }) => plain(`A broken probe of claim ${claim} was dropped: ${brief(reason)}`)),
  ];
}

function describeExcuses({ excused, holds, approval }: Shown): Evidence[] {
  const namedBy = (who: Excuse['by']): string[] => excused.filter(({ by }) => by === who).map(({ id }) => id);
  const idle = `No test or probe went from failing to passing. ${APPROVALS[approval]}.`;
  return [
    ...naming(warn, 'Still failing, as you allowed', namedBy('operator')),
    ...naming(warn, 'Still failing, and named as unrelated by the orchestrator', namedBy('orchestrator')),
    ...(holds.includes('nothing_mended') ? [warn(idle)] : []),
  ];
}

const APPROVALS: Record<Shown['approval'], string> = {
  not_needed: 'That needed no approval, or you gave it beforehand',
  waiting: 'That waits for your approval',
  approved: 'You approved that',
};

function describeChangedTests({ changed_tests: changed, holds, approval }: Shown): Evidence[] {
  const isHeld = holds.some(isAboutTests);
  if (!isHeld) return naming(plain, `Existing tests were edited. ${APPROVALS.not_needed}`, changed);
  const lead = `Existing tests were changed. ${APPROVALS[approval]}`;
  return changed.changed > 0 ? naming(warn, lead, changed) : [warn(`${lead}.`)];
}

function describeRemovals({ removals = [], approval }: Shown): Evidence[] {
  const lead = `Code was removed, and no test needs that removal. ${APPROVALS[approval]}`;
  return removals.map((removal) => warn(`${lead}: ${quoteRemoval(removal)}`));
}
