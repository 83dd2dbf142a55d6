import { errorMessage } from '../core/problem.ts';
import { listRunHomes } from '../run/homes.ts';
import type { RunReport } from './report.ts';
import { readView } from './view.ts';

export interface RunEntry extends Pick<RunReport, 'run_id' | 'workflow' | 'goal' | 'started_at' | 'scripted'> {
  readonly status: RunReport['status'] | 'unreadable';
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
      const { run_id, status, workflow, goal, started_at, scripted, unverified, spend } = await readView(home, runId);
      entries.push({
        run_id,
        status,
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
        ...unknown,
        cost_unknown: false,
        error: errorMessage(error),
      });
    }
  }
  // Ids count whole seconds of local time, so they misorder quick runs and a change of time zone.
  return entries.sort((a, b) => (a.started_at ?? 0) - (b.started_at ?? 0));
}
