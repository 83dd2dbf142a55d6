/** A worker: one heartbeating activity per job. No text of an error reaches Temporal, since it could quote a file. */

import { loadPeer } from '../../core/optional-peer.ts';
import { packagePath } from '../../core/package-path.ts';
import { errorCode, errorMessage, OperatorError } from '../../core/problem.ts';
import type { JobOrder, JobResult } from '../../graph/session.ts';
import type { JobHost } from '../host.ts';
import { connectionOptions, namespaceOf, type TemporalAddress, unreachable } from './connection.ts';

const HEARTBEAT_MS = 500;

export interface WorkerOptions extends TemporalAddress {
  readonly concurrency: number;
  /** How long running jobs may go on once `drain` aborts. After that they move to other workers. */
  readonly drainSeconds: number;
  readonly drain: AbortSignal;
  readonly env: NodeJS.ProcessEnv;
  onReady(): void;
  onWarning(message: string): void;
}

export async function serveJobs(host: JobHost, options: WorkerOptions): Promise<void> {
  const { NativeConnection, Runtime, Worker, DefaultLogger } = await loadPeer(
    '@temporalio/worker',
    () => import('@temporalio/worker'),
  );
  const { ApplicationFailure, Context } = await loadPeer('@temporalio/activity', () => import('@temporalio/activity'));
  const { env, taskQueue, concurrency, drain } = options;
  // Read first: once installed, the runtime keeps the process alive until a connection has been tried.
  const settings = connectionOptions(options, env);
  const logger = new DefaultLogger('ERROR', ({ message }) => options.onWarning(message));
  Runtime.install({
    shutdownSignals: [],
    logger,
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });

  async function runJob(order: JobOrder): Promise<JobResult> {
    const context = Context.current();
    const beat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await host.run(order, context.info.attempt, context.cancellationSignal);
    } catch (error) {
      const type = errorCode(error) ?? 'interrupted';
      throw ApplicationFailure.retryable(type, type);
    } finally {
      clearInterval(beat);
    }
  }

  const connection = await NativeConnection.connect(settings).catch((error: unknown) => {
    throw unreachable(options, error);
  });
  const namespace = namespaceOf(options, env);
  try {
    // The SDK asks this too, but its failure says nothing and keeps the process alive.
    await connection.workflowService.describeNamespace({ namespace }).catch((error: unknown) => {
      const message = `Temporal refused the worker in namespace ${namespace}: ${errorMessage(error)}`;
      throw new OperatorError('cluster.temporal_refused', message);
    });
    const worker = await Worker.create({
      connection,
      namespace,
      taskQueue,
      identity: host.name,
      workflowBundle: { codePath: packagePath('dist', 'temporal-workflow.js') },
      activities: { runJob },
      maxConcurrentActivityTaskExecutions: concurrency,
      maxHeartbeatThrottleInterval: 1000,
      stickyQueueScheduleToStartTimeout: 1000,
      shutdownGraceTime: options.drainSeconds * 1000,
    });
    if (drain.aborted) return;
    drain.addEventListener('abort', () => worker.shutdown());
    const running = worker.run();
    options.onReady();
    await running;
  } finally {
    await connection.close();
  }
}
