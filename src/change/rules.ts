import type { Ledger } from '../core/project.ts';
import type { Rules } from '../policy/authority/changes.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Toolbox } from './toolbox.ts';
import { unreadableTest } from './unreadable.ts';
import type { Desk } from './workdir.ts';

/** Read afresh for each operation, so that a lane the operator adds binds the very next call. */
export function rulesAt(toolbox: Toolbox, desk: Desk, workspace: Workspace): Rules {
  const claiming = toolbox.ledger !== undefined && desk.claims !== 'none';
  return { ledger: ledgerAt(toolbox, desk), claiming, isUnreadable: unreadableTest(toolbox, workspace) };
}

export function ledgerAt({ ledger, project }: Toolbox, desk: Desk): Ledger {
  const current = ledger?.current() ?? project.ledger;
  return desk.claims === 'none' ? { lanes: current.lanes, claims: new Map() } : current;
}
