/** The facts in a log that qualify a result, and that would otherwise scroll past in the progress lines. */

import { followLegacyWork } from '../compat/reports.ts';
import type { LoggedEvent } from '../core/events.ts';
import { wordAs } from './meanings.ts';
import { namePaths } from './wording.ts';

const SHOWN_WARNINGS = 20;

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
