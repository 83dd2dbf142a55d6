import type { Ledger } from '../core/project.ts';
import type { Rules } from '../policy/authority/changes.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Toolbox } from './toolbox.ts';
import { unreadableTest } from './unreadable.ts';
import type { Workdir } from './workdir.ts';

/** Read afresh for each operation, so that a lane the operator adds binds the very next call. */
export function rulesAt(toolbox: Toolbox, workdir: Workdir, workspace: Workspace): Rules {
  const claiming = toolbox.ledger !== undefined && workdir.claims !== 'none';
  return { ledger: ledgerAt(toolbox, workdir), claiming, isUnreadable: unreadableTest(toolbox, workspace) };
}

export function ledgerAt({ ledger, project }: Toolbox, workdir: Workdir): Ledger {
  const current = ledger?.current() ?? project.ledger;
  return workdir.claims === 'none' ? { lanes: current.lanes, claims: new Map() } : current;
}
