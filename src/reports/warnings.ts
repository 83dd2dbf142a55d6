/** All that qualifies a run's result. */

import { quote } from 'shlex';
import { followLegacyWork } from '../compat/reports.ts';
import type { LoggedEvent } from '../core/events.ts';
import type { FollowUp } from '../core/results/follow-up.ts';
import { type BranchNow, warnOfBranch } from './branch.ts';
import type { InboxItem } from './inbox-items.ts';
import { wordAs } from './meanings.ts';
import type { PhaseReport, RunReport } from './report.ts';
import { type Evidence, warn } from './shown.ts';
import { brief, counted, namePaths } from './wording.ts';

const SHOWN_WARNINGS = 20;

interface Sources extends Omit<RunReport, 'warnings'> {
  readonly evidence: readonly Evidence[];
  readonly items: readonly InboxItem[];
}

/** The one list that the terminal, the page, the report and a pull request show. */
export function listWarnings(run: Sources, branch: BranchNow | null): Evidence[] {
  const { evidence, phases, notes, repository, items, run_id } = run;
  const warnings = [
    ...warnOfBranch(branch),
    ...phases.flatMap(warnOfPhase),
    ...evidence.filter(({ tone }) => tone === 'warn'),
    ...notes.map(warn),
  ];
  const hooks = repository?.delivery?.hooks ?? [];
  if (hooks.length > 0) warnings.push(warn(`Your git hooks were not run on its commits: ${hooks.join(', ')}.`));
  if (repository?.delivery)
    for (const { run: id, text } of repository.earlier_warnings ?? [])
      warnings.push({ ...warn(`From the earlier run ${id}: ${text}`), topic: 'earlier' });
  // A halt says what to do itself.
  if (items.some(({ kind }) => kind !== 'halt')) {
    const text = `${counted(items.length, 'item')} ${items.length === 1 ? 'waits' : 'wait'} for you`;
    warnings.push({ ...warn(text), next: `harnessie inbox ${quote(run_id)}` });
  }
  if (!run.sealed && run.status !== 'broken')
    warnings.push(warn("The run's log is unsealed, so a change to its end would not show."));
  if (run.scripted)
    warnings.push({ ...warn('The model was scripted: a mock played prepared turns.'), topic: 'script' });
  return warnings;
}

/** Those that still qualify the work once a follow-up has built on it. */
export function listLastingWarnings({ run_id: run, repository, warnings }: RunReport): FollowUp['warnings'] {
  const own = warnings.filter(({ topic, next }) => !next && (topic === undefined || topic === 'start'));
  const lasting = own.map(({ text, detail }) => ({ run, text: detail ? `${text} ${brief(detail)}` : text }));
  return [...(repository?.earlier_warnings ?? []), ...(repository?.delivery ? lasting : [])];
}

function warnOfPhase({ name, unverified, shown, assurance, routing, packets }: PhaseReport): Evidence[] {
  const lack = assurance?.unverified ? 'no check or probe runs the changed code' : 'no check or verifier judged it';
  // Where there is evidence, it says so.
  const isUnsaid = unverified && !shown;
  const parts = unverified ? [] : packets.filter((packet) => packet.delivered && packet.assurance?.unverified);
  return [
    ...(isUnsaid ? [warn(`${name} passed, unverified: ${lack}.`)] : []),
    ...parts.map(({ id }) => warn(`Packet ${id} passed, unverified.`)),
    ...(routing?.left_out ?? []).map((detail) => ({
      ...warn(`The scope was reduced in ${name}. Left out, in the worker's words:`),
      detail,
    })),
  ];
}

/** The status, and for a pass, whether it can be taken as it is. Every view tags a scripted run as such. */
export function nameResult(
  { status, phases }: Pick<RunReport, 'status' | 'phases'>,
  warnings: readonly Evidence[],
): Result {
  if (status !== 'passed') return status;
  if (phases.some(({ unverified }) => unverified)) return 'passed, unverified';
  return warnings.some(({ topic }) => topic !== 'script') ? 'passed with warnings' : 'passed';
}

export type Result = RunReport['status'] | 'passed, unverified' | 'passed with warnings';

/** Gathers the facts in a log that would otherwise scroll past in the progress lines. */
export interface Warnings {
  follow(event: LoggedEvent): void;
  list(): string[];
}

export function gatherWarnings(): Warnings {
  const warnings = new Set<string>();
  // Kept apart, so that many other warnings cannot crowd these out.
  const guards = new Set<string>();
  const legacy = followLegacyWork();
  let isGoal = false;
  let checksInCopies = false;
  let judged = false;
  let editedSince: string | undefined;
  return {
    follow(event: LoggedEvent): void {
      legacy.follow(event);
      const guard = wordAs('guard', event);
      if (guard && (guards.size < SHOWN_WARNINGS || event.kind === 'boundary_degraded')) guards.add(guard);
      isGoal ||= event.kind === 'repository_opened';
      // Only the evidence gate names the failing tests, and its checks never use the dependencies that a worker wrote in.
      checksInCopies ||= isGoal && event.kind === 'baseline' && event.failing_tests !== undefined;
      const isMoot = checksInCopies && event.kind === 'dependencies_changed';
      const warning = isMoot ? undefined : wordAs('warning', event);
      if (warning && warnings.size < SHOWN_WARNINGS) warnings.add(warning);
      if (event.kind === 'phase_done' && event.assurance) {
        judged = true;
        editedSince = undefined;
      }
      if (event.kind === 'workspace_adopted' && event.changed > 0 && judged) editedSince = namePaths(event);
    },
    list: (): string[] => [
      ...(editedSince ? [`No verdict covers what you changed after the last gate: ${editedSince}.`] : []),
      ...legacy.list(),
      ...guards,
      ...warnings,
    ],
  };
}
