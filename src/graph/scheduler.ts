/** The one scheduler. It has no clock, randomness or I/O of its own, so a workflow engine can replay it. */

export interface Job {
  readonly id: string;
  /** Jobs of the same graph that must pass first. */
  readonly needs: readonly string[];
}

export type JobOutcome<J extends Job> =
  | { readonly kind: 'passed' | 'halted' }
  /** Run these as a graph of their own, then this job again, for its next round. */
  | { readonly kind: 'split'; readonly jobs: readonly J[] };

export type JobRunner<J extends Job> = (job: J, round: number) => Promise<JobOutcome<J>>;

/**
 * Runs each job once its needs have passed, at most `limit` at a time. A halt holds back only the jobs that need it.
 * After an exception nothing more starts, and it is thrown once the running jobs have ended.
 */
export async function runGraph<J extends Job>(jobs: readonly J[], run: JobRunner<J>, limit: number): Promise<boolean> {
  const unmet = new Map(jobs.map((job) => [job.id, new Set(job.needs)]));
  const dependants = new Map<string, J[]>(jobs.map((job) => [job.id, []]));
  for (const job of jobs) for (const need of new Set(job.needs)) dependants.get(need)?.push(job);
  const ready = jobs.filter((job) => job.needs.length === 0);
  const running = new Set<Promise<void>>();
  const errors: unknown[] = [];
  let passed = 0;

  async function finish(job: J): Promise<void> {
    let outcome = await run(job, 0);
    for (let round = 1; outcome.kind === 'split'; round++) {
      await runGraph(outcome.jobs, run, limit);
      outcome = await run(job, round);
    }
    if (outcome.kind === 'halted') return;
    passed++;
    for (const next of dependants.get(job.id) ?? []) {
      unmet.get(next.id)?.delete(job.id);
      if (unmet.get(next.id)?.size === 0) ready.push(next);
    }
  }

  for (;;) {
    for (const job of errors.length > 0 ? [] : ready.splice(0, limit - running.size)) {
      const work: Promise<void> = finish(job)
        .catch((error: unknown) => void errors.push(error))
        .finally(() => running.delete(work));
      running.add(work);
    }
    if (running.size === 0) break;
    await Promise.race(running);
  }
  if (errors.length > 0) throw errors[0];
  return passed === jobs.length;
}
