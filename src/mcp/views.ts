/** What a caller is shown of a run: enough to follow and judge it, in few tokens. */

import type { VerifyReport } from '../app/verify/report.ts';
import { followLog } from '../library/follow-log.ts';
import { listResultWarnings, listStartWarnings } from '../library/warnings.ts';
import { OUT_OF_BUDGET } from '../policy/models/budget.ts';
import { milestoneFields } from '../reports/meanings.ts';
import type { RunView } from '../reports/view.ts';
import type { Preview } from '../run/options.ts';
import { renewCommand } from './allowance.ts';
import type { Scope } from './scope.ts';

const EVENTS_PER_PAGE = 50;

export interface Page {
  readonly events: readonly object[];
  /** The `after` of the next call. */
  readonly after: number;
  /** The page was full, so more may be waiting. */
  readonly more: boolean;
}

/** Waits until the page is full, the run has ended or `until` aborts. */
export async function readPage(home: string, runId: string, after: number, until: AbortSignal): Promise<Page> {
  const events: object[] = [];
  let last = after;
  for await (const event of followLog(home, runId, { after, until })) {
    last = event.seq;
    const fields = milestoneFields(event);
    if (!fields) continue;
    const shown = ['seq', 'kind', ...fields];
    events.push(Object.fromEntries(Object.entries(event).filter(([field]) => shown.includes(field))));
    if (events.length === EVENTS_PER_PAGE) break;
  }
  return { events, after: last, more: events.length === EVENTS_PER_PAGE };
}

export function showStart(preview: Preview): object {
  const { runId, live, ceiling, endpoints } = preview;
  return {
    run_id: runId,
    status: 'running',
    scripted: !live,
    max_usd: ceiling.maxUsd,
    max_tokens: ceiling.maxTokens,
    cost_unknown: endpoints.some(({ costUnknown }) => costUnknown),
    warnings: listStartWarnings(preview),
  };
}

/** The last of the caps is seldom spent to the cent, so it is more often a halt than a refusal that meets their end. */
function adviseRenewal(scope: Scope): string {
  return `If the server's caps set this ceiling, only the operator may renew them, with: ${renewCommand(scope)}`;
}

export function showReport(report: RunView, scope: Scope): object {
  const { run_id, status, workflow, goal, answer, branch, repository, halt, interruption, next } = report;
  const { evidence, notes, spend, scripted, faults } = report;
  if (status === 'broken') return { run_id, status, faults, for_the_operator: next };
  const advice = [halt?.remedy ?? [], next ?? []].flat().join(': ');
  const renewal = halt?.stop === 'budget' ? `\n${adviseRenewal(scope)}` : '';
  return {
    run_id,
    status,
    workflow,
    goal,
    answer,
    branch,
    interruption,
    evidence,
    warnings: listResultWarnings(report),
    notes,
    spend,
    scripted,
    halt: halt && { phase: halt.phase, stop: halt.stop, summary: halt.summary, evidence: halt.evidence },
    for_the_operator: status === 'running' || next === null ? null : advice + renewal,
    inbox: report.items,
    phases: report.phases.map(({ name, status, unverified, claims, report, packets, best_of }) => ({
      name,
      status,
      unverified,
      claims,
      report,
      packets: packets.map(({ id, status, delivered }) => ({ id, status, delivered })),
      best_of: best_of.length > 0 ? best_of : undefined,
    })),
    repository: repository && {
      checks: repository.checks,
      baseline: repository.baseline,
      new_tests: repository.new_tests,
      weakened: repository.weakened,
      files: repository.delivery?.files ?? [],
    },
  };
}

export function showVerification(report: VerifyReport, path: string, scope: Scope): object {
  const { status, summary, detail, claims, notes, verifier_model, spent_usd, spent_tokens, cost_unknown } = report;
  return {
    status,
    summary,
    detail,
    claims,
    left_out: report.left_out,
    regressions: report.regressions,
    notes,
    verifier_model,
    spent_usd,
    spent_tokens,
    cost_unknown,
    checks: report.checks.map(({ command, status, exit_code, output }) => ({ command, status, exit_code, output })),
    report: path,
    for_the_operator: status === 'cannot_verify' && summary.includes(OUT_OF_BUDGET) ? adviseRenewal(scope) : null,
  };
}
