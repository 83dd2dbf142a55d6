/** The client's side of Temporal: start a session's workflow, or find it again, and wait for it. */

import { once, setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadPeer } from '../../core/optional-peer.ts';
import { errorMessage, OperatorError } from '../../core/problem.ts';
import type { SessionPlan, SessionResult } from '../../graph/session.ts';
import type { JobEngine } from '../engine.ts';
import { connectionOptions, namespaceOf, type TemporalAddress, unreachable } from './connection.ts';

const RETRY_MS = 500;
const DEADLINE_MS = 3000;

export async function openEngine(where: TemporalAddress, env: NodeJS.ProcessEnv): Promise<JobEngine> {
  const temporal = await loadPeer('@temporalio/client', () => import('@temporalio/client'));
  const namespace = namespaceOf(where, env);
  const connection = await temporal.Connection.connect({
    ...connectionOptions(where, env),
    connectTimeout: 5000,
  }).catch((error: unknown) => {
    throw unreachable(where, error);
  });
  const { workflow } = new temporal.Client({ connection, namespace });
  const idOf = ({ runId, session }: Pick<SessionPlan, 'runId' | 'session'>): string => `harnessie-${runId}-${session}`;

  async function startAndWait(plan: SessionPlan): Promise<SessionResult> {
    const workflowId = idOf(plan);
    const options = {
      workflowId,
      taskQueue: where.taskQueue,
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
    } as const;
    await workflow.start('harnessieSession', { ...options, args: [plan] }).catch((error: unknown) => {
      if (!(error instanceof temporal.WorkflowExecutionAlreadyStartedError)) throw error;
    });
    return workflow.getHandle(workflowId).result();
  }

  /** The SDK hears an abort only during a call, and leaves a listener behind for each poll. */
  async function untilAborted(plan: SessionPlan, signal: AbortSignal): Promise<SessionResult> {
    signal.throwIfAborted();
    const own = AbortSignal.any([signal]);
    setMaxListeners(0, own);
    const aborted = once(own, 'abort').then(() => Promise.reject(own.reason));
    return Promise.race([aborted, connection.withAbortSignal(own, () => startAndWait(plan))]);
  }

  return {
    async run(plan: SessionPlan, signal: AbortSignal): Promise<SessionResult> {
      for (;;) {
        try {
          return await untilAborted(plan, signal);
        } catch (error) {
          signal.throwIfAborted();
          // Somebody ended it in Temporal itself.
          if (error instanceof temporal.WorkflowFailedError) return { status: 'cancelled', reached: [] };
          // A server that restarted is asked again, and one that lost the workflow starts it again from the log.
          const cause = error instanceof temporal.ServiceError ? error.cause : undefined;
          const passing =
            temporal.isGrpcServiceError(cause) &&
            (temporal.isRetryableError(cause) ||
              temporal.isGrpcDeadlineError(cause) ||
              temporal.isGrpcCancelledError(cause));
          if (!passing && !(error instanceof temporal.WorkflowNotFoundError)) {
            throw new OperatorError(
              'cluster.temporal_refused',
              `Temporal refused the run in namespace ${namespace}: ${errorMessage(cause ?? error)}`,
            );
          }
          await sleep(RETRY_MS, undefined, { signal });
        }
      }
    },
    async findUnserved({ contained, containedQueue }: SessionPlan): Promise<string[]> {
      const queues = [...new Set([where.taskQueue, (contained.length > 0 && containedQueue) || where.taskQueue])];
      const describe = (name: string): Promise<{ pollers: unknown[] } | undefined> =>
        connection
          .withDeadline(Date.now() + DEADLINE_MS, () =>
            connection.workflowService.describeTaskQueue({ namespace, taskQueue: { name } }),
          )
          // It is only advice. Starting the workflow reports what is wrong with the server.
          .catch(() => undefined);
      const answers = await Promise.all(queues.map(describe));
      return queues.filter((_, at) => answers[at]?.pollers.length === 0);
    },
    async cancel(plan): Promise<void> {
      // The leases are already revoked, so a job that this does not reach ends when it next looks at its own.
      await connection
        .withDeadline(Date.now() + DEADLINE_MS, () => workflow.getHandle(idOf(plan)).cancel())
        .catch(() => undefined);
    },
    close: (): Promise<void> => connection.close(),
  };
}
