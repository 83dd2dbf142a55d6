/** The facts in a log that qualify a result, and that would otherwise scroll past in the progress lines. */
import type { LoggedEvent } from '../core/events.ts';
import { describeGuard } from './routing.ts';

const SHOWN_PATHS = 5;
const SHOWN_NOTES = 20;

export interface Notes {
  follow(event: LoggedEvent): void;
  list(): string[];
}

export function gatherNotes(): Notes {
  const notes = new Set<string>();
  // Kept apart, so that many other notes cannot crowd these out.
  const guards = new Set<string>();
  const legacy = followLegacyWork();
  let judged = false;
  let editedSince: string | undefined;
  return {
    follow(event: LoggedEvent): void {
      legacy.follow(event);
      const guard = describeGuard(event);
      if (guard && (guards.size < SHOWN_NOTES || event.kind === 'boundary_degraded')) guards.add(guard);
      const note = noteOn(event);
      if (note && notes.size < SHOWN_NOTES) notes.add(note);
      if (event.kind === 'phase_done' && event.assurance) [judged, editedSince] = [true, undefined];
      if (event.kind === 'workspace_adopted' && event.changed > 0 && judged) editedSince = namePaths(event);
    },
    list: (): string[] => [
      ...(editedSince ? [`No verdict covers what you changed after the last gate: ${editedSince}.`] : []),
      ...legacy.list(),
      ...guards,
      ...notes,
    ],
  };
}

/** Harnessie 1.1 hashed only the whole workflow, so an edit to a phase that it passed looks like any other. */
function followLegacyWork(): Notes {
  const passedUnder = new Map<string, string>();
  let workflow = '';
  return {
    follow(event: LoggedEvent): void {
      if (event.kind === 'workflow_start') workflow = event.workflow_sha256;
      if (event.kind !== 'phase_done') return;
      if (!event.visit && event.status === 'passed') passedUnder.set(event.phase, workflow);
      else passedUnder.delete(event.phase);
    },
    list(): string[] {
      const phases = [...passedUnder].filter(([, under]) => under !== workflow).map(([phase]) => phase);
      const note = `The workflow has changed since Harnessie 1.1 passed ${phases.join(', ')}. That work was not done again, so no edit to it was applied.`;
      return phases.length > 0 ? [note] : [];
    },
  };
}

function noteOn(event: LoggedEvent): string | undefined {
  switch (event.kind) {
    case 'workspace_restored':
      return (
        event.saved && `An interrupted call was undone at ${namePaths(event)}. What was there is in ${event.saved}.`
      );
    case 'dependencies_changed':
      return `\`${event.command}\` wrote in installed dependencies, which no diff shows: ${namePaths(event)}.`;
    case 'network_refused':
      return `The network allowlist of ${event.phase} refused ${event.host}.`;
    case 'workspace_set_aside':
      return `What an earlier run left for ${event.phase} is now in ${event.saved}.`;
    case 'changes_withheld':
      return `The verdict covers changes to files that git does not track, which no branch holds: ${namePaths(event)}.`;
    default:
      return undefined;
  }
}

export function namePaths({ paths, changed }: { paths: readonly string[]; changed: number }): string {
  const shown = paths.slice(0, SHOWN_PATHS);
  return shown.join(', ') + (changed > shown.length ? ` and ${changed - shown.length} more` : '');
}
