import { errorMessage } from '../core/problem.ts';
import { listRunHomes } from '../run/homes.ts';
import type { RunReport } from './report.ts';
import { readView } from './view.ts';
import type { Result } from './warnings.ts';

export interface RunEntry extends Pick<RunReport, 'run_id' | 'workflow' | 'goal' | 'started_at' | 'scripted'> {
  readonly status: RunReport['status'] | 'unreadable';
  readonly result: Result | 'unreadable';
  /** Why it halted or was interrupted. */
  readonly cause: string | null;
  /** Some phase is. */
  readonly unverified: boolean;
  readonly usd: number | null;
  /** A model with no price was used, so `usd` is only the least that it cost. */
  readonly cost_unknown: boolean;
  /** Why it is unreadable. */
  readonly error?: string;
}

/** Oldest first. A run that cannot be read is listed as such, and does not hide the others. */
export async function listRuns(root: string): Promise<RunEntry[]> {
  const entries: RunEntry[] = [];
  for (const { home, runId } of listRunHomes(root)) {
    try {
      const view = await readView(home, runId);
      const { run_id, status, result, cause, workflow, goal, started_at, scripted, unverified, spend } = view;
      entries.push({
        run_id,
        status,
        result,
        cause,
        workflow,
        goal,
        started_at,
        scripted,
        unverified,
        usd: spend.usd,
        cost_unknown: spend.cost_unknown,
      });
    } catch (error) {
      const unknown = { workflow: null, goal: null, started_at: null, scripted: false, unverified: false, usd: null };
      entries.push({
        run_id: runId,
        status: 'unreadable',
        result: 'unreadable',
        cause: null,
        ...unknown,
        cost_unknown: false,
        error: errorMessage(error),
      });
    }
  }
  // Ids count whole seconds of local time, so they misorder quick runs and a change of time zone.
  return entries.sort((a, b) => (a.started_at ?? 0) - (b.started_at ?? 0));
}
