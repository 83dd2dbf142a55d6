import type { SessionPlan, SessionResult } from '../graph/session.ts';

/** Runs a session's jobs elsewhere. */
export interface JobEngine {
  /** Starts the session, or finds it if it has started, and waits. Aborting ends only the wait. */
  run(plan: SessionPlan, signal: AbortSignal): Promise<SessionResult>;
  /** The queues of a session that no worker has asked for jobs lately. */
  findUnserved(plan: SessionPlan): Promise<string[]>;
  cancel(session: Pick<SessionPlan, 'runId' | 'session'>): Promise<void>;
  close(): Promise<void>;
}
