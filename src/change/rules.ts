import type { Ledger } from '../core/project.ts';
import type { Rules } from '../policy/authority/changes.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ChangeServices } from './services.ts';
import { unreadableTest } from './unreadable.ts';
import type { Workdir } from './workdir.ts';

/** Read afresh for each operation, so that a lane the operator adds binds the very next call. */
export function rulesAt(services: ChangeServices, workdir: Workdir, workspace: Workspace): Rules {
  const claiming = services.ledger !== undefined && workdir.claims !== 'none';
  return { ledger: ledgerAt(services, workdir), claiming, isUnreadable: unreadableTest(services, workspace) };
}

export function ledgerAt({ ledger, project }: ChangeServices, workdir: Workdir): Ledger {
  const current = ledger?.current() ?? project.ledger;
  return workdir.claims === 'none' ? { lanes: current.lanes, claims: new Map() } : current;
}
