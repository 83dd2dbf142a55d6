/** What the log of a run in a git repository says about its checkout and its branch. */

import type { RepositoryEvents } from '../core/events/repository.ts';
import type { LoggedEvent } from '../core/events.ts';

type Opened = RepositoryEvents['repository_opened'];

export interface RepositoryReport extends Opened {
  /** How the checks stood before any work. */
  baseline: { passed: boolean; failed: readonly string[] } | null;
  /** What the checks did on the old code with only the new test files added. */
  new_tests: Pick<LoggedEvent<'new_tests'>, 'files' | 'on_base'> | null;
  /** Skips added and tests removed. */
  weakened: readonly string[];
  delivery: RepositoryEvents['branch_created'] | null;
  /** The address of the one that `pr` opened. */
  pull_request: string | null;
}

export function followRepository(known: RepositoryReport | null, event: LoggedEvent): RepositoryReport | null {
  if (event.kind === 'repository_opened') {
    const { commit, follows, ref, earlier_warnings, checks, unprotected, carried, left_out } = event;
    return {
      commit,
      follows,
      ref,
      earlier_warnings,
      checks,
      unprotected,
      carried,
      left_out,
      baseline: null,
      new_tests: null,
      weakened: [],
      delivery: null,
      pull_request: null,
    };
  }
  if (!known) return null;
  switch (event.kind) {
    case 'baseline':
      return { ...known, baseline: { passed: event.passed, failed: event.failed } };
    case 'settings_changed': {
      const { checks = known.checks, unprotect: unprotected = known.unprotected } = event.settings;
      return { ...known, checks, unprotected, baseline: null, new_tests: null, weakened: [] };
    }
    // What was found in an earlier plan's result says nothing about this one's.
    case 'plan_submitted':
      return { ...known, new_tests: null, weakened: [] };
    case 'new_tests':
      return { ...known, new_tests: { files: event.files, on_base: event.on_base } };
    case 'tests_weakened':
      return { ...known, weakened: event.findings };
    case 'branch_created': {
      const { branch, tip, changed, added, removed, files, hooks } = event;
      return { ...known, delivery: { branch, tip, changed, added, removed, files, hooks } };
    }
    case 'pull_request_sent':
      return { ...known, pull_request: event.url };
    default:
      return known;
  }
}
