/** Starts and resumes runs for the page, and says what came of it. */

import { quote } from 'shlex';
import { isFinished } from '../core/halt.ts';
import { OperatorError } from '../core/problem.ts';
import { newRunId } from '../core/reference.ts';
import type { Raise } from '../reports/advice.ts';
import type { RunReport } from '../reports/report.ts';
import type { Done } from '../reports/viewer/acts.ts';
import type { ShownRun } from '../reports/viewer/shapes.ts';
import { brief, counted, dollars } from '../reports/wording.ts';
import { makeOffer } from './offer.ts';
import { type Beginning, begin } from './process.ts';
import type { Site } from './site.ts';

const MOST_AT_ONCE = 4;
/** A new run's own page then takes over, while a resume is soon back at the request that it halted on. */
const WATCH_MS = { started: 1500, resumed: 8000 };

/** Of this process: the goals that are still at work, and the resumes that are still being watched. */
const goals = new Set<string>();
const resumes = new Set<string>();

export interface GoalRequest {
  readonly goal: string;
  readonly ticket: string;
  readonly from?: string;
}

export async function startGoal(site: Site, { goal, ticket, from }: GoalRequest): Promise<Done> {
  if ((await makeOffer(site, from)).ticket !== ticket) {
    const message = 'The models, the ceiling or the settings have changed, so nothing was started. Look again.';
    throw new OperatorError('do.stale', message);
  }
  // Two follow-ups at once would race for one branch.
  const release = admit(goals, `${site.root}\0${from === undefined ? goal.trim() : `\0${from}`}`, {
    twice: `${from === undefined ? 'That goal' : `A follow-up of ${from}`} is already at work, so no second run was started.`,
    many: `${MOST_AT_ONCE} goals from this page are at work, which is the most. Wait for one, or stop it.`,
  });
  const runId = newRunId();
  const { file, model, baseUrl, provider, apiKeyEnv, maxUsd, maxTokens, maxParallel } = site.flags ?? {};
  const flags = spell({
    'run-id': runId,
    from,
    models: file,
    model,
    'base-url': baseUrl,
    provider,
    'api-key-env': apiKeyEnv,
    'max-usd': maxUsd?.toFixed(9),
    'max-tokens': maxTokens,
    'max-parallel': maxParallel,
  });
  const args = ['do', '--json', ...flags, '--', '-'];
  try {
    const beginning = await begin(site, { runId, args, input: goal, watchMs: WATCH_MS.started, onExit: release });
    return describeBeginning(runId, 'started', beginning);
  } catch (error) {
    release();
    throw error;
  }
}

export async function startResume(site: Site, run: ShownRun, flags: readonly string[] = []): Promise<Done> {
  if (!run.resumable)
    throw new OperatorError('run.not_resumable', `Run ${run.id} is ${run.status}, so it cannot be resumed.`);
  const release = admit(resumes, `${site.root}\0${run.id}`, {
    twice: `Run ${run.id} is already being resumed.`,
    many: `${MOST_AT_ONCE} runs are being resumed, which is the most at once. Try again in a moment.`,
  });
  const args = ['resume', '--json', ...flags, '--', run.id];
  const beginning = await begin(site, { runId: run.id, args, watchMs: WATCH_MS.resumed }).finally(release);
  return describeBeginning(run.id, 'resumed', beginning);
}

export async function raiseAndResume(site: Site, run: ShownRun, unit: Raise['unit'], to: number): Promise<Done> {
  if (run.raise?.unit !== unit)
    throw new OperatorError(
      'inbox.stale',
      'That ceiling is not what holds this run, so nothing was changed. Look again.',
    );
  const { from } = run.raise;
  if (to <= from)
    throw new OperatorError(
      'usage',
      `The ceiling must be above ${unit === 'usd' ? dollars(from) : counted(from, 'token')}.`,
    );
  return startResume(site, run, spell({ [`max-${unit}`]: unit === 'usd' ? to.toFixed(9) : to }));
}

/** Gives what frees the place. */
function admit(held: Set<string>, key: string, refusals: { twice: string; many: string }): () => void {
  if (held.has(key)) throw new OperatorError('run.busy', refusals.twice);
  if (held.size >= MOST_AT_ONCE) throw new OperatorError('run.busy', refusals.many);
  held.add(key);
  return (): void => void held.delete(key);
}

/** Joined to its flag, a value cannot be taken for another. */
function spell(flags: Record<string, string | number | undefined>): string[] {
  return Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`));
}

function describeBeginning(run: string, verb: keyof typeof WATCH_MS, beginning: Beginning): Done {
  switch (beginning.kind) {
    case 'failed': {
      const { code, message, problems, next } = beginning.error;
      const fallback = verb === 'resumed' ? `harnessie resume ${quote(run)}` : undefined;
      throw new OperatorError(code, `The run could not be ${verb}. ${message}`, { problems, next: next ?? fallback });
    }
    case 'starting':
      return { message: `The run is still starting, as process ${beginning.pid}.`, stopped: true };
    case 'working':
      return {
        run,
        working: true,
        message: `The run has ${verb}${beginning.isAnswered ? '.' : ', and no model has answered it yet.'}`,
      };
    case 'ended':
      return { run, ...describeEnding(verb, beginning.report) };
  }
}

function describeEnding(verb: keyof typeof WATCH_MS, report: RunReport): Done {
  const { status, halt, interruption, next, phases } = report;
  if (status === 'passed' && phases.some(({ unverified }) => unverified))
    return { message: `The run ${verb} and passed, unverified.`, stopped: true };
  if (isFinished(status)) return { message: `The run ${verb} and ${status}.` };
  const stop = { stopped: true, next: next ?? undefined };
  if (!halt) return { ...stop, message: `The run is ${status}${interruption ? `: ${interruption}` : ''}.` };
  const lead = `The run halted ${verb === 'resumed' ? 'again' : 'at once'}: ${halt.summary}`;
  return { ...stop, message: [lead, brief(halt.evidence ?? '', 300)].join('\n').trim() };
}
