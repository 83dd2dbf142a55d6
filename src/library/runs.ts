import { resolve } from 'node:path';
import { doGoal } from '../app/do/do.ts';
import { resumeRun, runWorkflow } from '../app/project/run.ts';
import { toAgent } from '../config/outside-agent.ts';
import { isFinished } from '../core/halt.ts';
import type { ReportedClaim } from '../reports/shown.ts';
import { readView } from '../reports/view.ts';
import type { GoalSettings, RunOutcome, Supervision } from '../run/options.ts';
import { locateRun } from '../run/run-names.ts';
import { checkOptions, networkOf } from './options.ts';
import type { ResumeOptions, RunGoalOptions, RunWorkflowOptions } from './public-options.ts';
import type { RunResult } from './public-results.ts';
import { modelsFile } from './scripted.ts';
import { supervise } from './supervise.ts';
import { listResultWarnings } from './warnings.ts';

export function startWorkflow(options: RunWorkflowOptions): Promise<RunResult> {
  checkOptions('runWorkflow', options);
  const { workflow, goal = '' } = options;
  return superviseRun(options, (supervision, root) => runWorkflow({ ...supervision, root, workflow, goal }));
}

export function startGoal(options: RunGoalOptions): Promise<RunResult> {
  checkOptions('runGoal', options);
  const { goal, from, plan, tools, maxUsd, maxTokens } = options;
  const models = { file: modelsFile(options.models), maxUsd, maxTokens };
  const choices = { ...settingsOf(options), goal, from, plan, models, tools };
  return superviseRun(options, (supervision, root) => doGoal(supervision, root, choices));
}

export function continueRun(options: ResumeOptions): Promise<RunResult> {
  checkOptions('resume', options);
  const { goal, maxUsd, maxTokens, interrupted } = options;
  const settings = settingsOf(options);
  const models = typeof options.models === 'string' ? options.models : undefined;
  return superviseRun(options, (supervision, root) =>
    resumeRun({
      ...supervision,
      ...locateRun(root, options.runId),
      goal,
      models,
      maxUsd,
      maxTokens,
      interrupted,
      settings,
    }),
  );
}

/** What was not given stays undefined, so that an earlier value can take its place. */
function settingsOf(options: RunGoalOptions | ResumeOptions): GoalSettings {
  const { checks, allowRead, includeIgnored, unprotect, allowFailing, exam, bestOf } = options;
  const agents = options.agents?.map(toAgent);
  const allowNetwork = options.allowHosts?.length ? networkOf(options) : options.allowNetwork;
  return { checks, allowNetwork, allowRead, includeIgnored, unprotect, allowFailing, exam, agents, bestOf };
}

function superviseRun(
  options: RunWorkflowOptions | RunGoalOptions | ResumeOptions,
  start: (supervision: Supervision, root: string) => Promise<RunOutcome>,
): Promise<RunResult> {
  const root = resolve(options.root);
  const approvalPolicy = options.approvalPolicy && resolve(root, options.approvalPolicy);
  return supervise(options, async (supervision) =>
    toResult(await start({ ...supervision, approvalPolicy, plugins: options.plugins }, root)),
  );
}

/** It passes only if the record, read back from disk, agrees with this process. */
async function toResult({ home, runId, status: here }: RunOutcome): Promise<RunResult> {
  const report = await readView(home, runId, { own: true });
  const { status, answer, branch, halt, phases, evidence, notes, spend, scripted, folder } = report;
  const unfinished = status === 'running' || status === 'dismissed' || (isFinished(status) && here !== status);
  return {
    runId,
    status: unfinished ? 'interrupted' : status,
    answer: unfinished ? null : answer,
    branch: unfinished ? null : branch,
    halt: halt && {
      phase: halt.phase,
      code: halt.stop ?? 'unknown',
      summary: halt.summary,
      evidence: halt.evidence,
      remedy: halt.remedy,
    },
    phases: phases.map(({ name, status, unverified, report, claims, best_of }) => ({
      name,
      status,
      unverified,
      report,
      claims: claims.map(toClaim),
      bestOf: best_of,
    })),
    evidence,
    warnings: listResultWarnings(report),
    notes,
    spent: { usd: spend.usd, tokens: spend.tokens, costUnknown: spend.cost_unknown },
    scripted,
    folder,
  };
}

function toClaim(reported: ReportedClaim): RunResult['phases'][number]['claims'][number] {
  const { claim, status, evidence, shown_by: shownBy = 'verifier', tests = [], checks = [], probes = [] } = reported;
  return { claim, status, evidence, shownBy, tests, checks, probes };
}
