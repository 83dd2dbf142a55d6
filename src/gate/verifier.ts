/** The independent verifier: fresh context, a throw-away copy, and never the worker's reasoning. */

import { cloneOf } from '../change/clone.ts';
import { forkWorkdir } from '../change/workdir.ts';
import { isOfUnchosen } from '../core/contenders.ts';
import type { Halt } from '../core/halt.ts';
import type { Role } from '../core/project.ts';
import type { Ending } from '../core/results/conversation.ts';
import type { Exam, ProbeResult } from '../core/results/exam.ts';
import type { CheckResult, Finding, Met, Rejected } from '../core/results/gate.ts';
import type { RunState } from '../core/state.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { Verdict, Withdrawal } from '../core/verdict.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { routeFor } from '../policy/models/routing.ts';
import { judgeVerdict } from '../policy/verdicts/verdict.ts';
import { listSaidTo } from '../workers/loop/hearing.ts';
import type { AgentServices } from '../workers/services.ts';
import type { PlainTask } from '../workers/text/prompts.ts';
import { makeOffer } from '../workers/worker.ts';
import { verifierBrief } from './briefs.ts';
import { CLAIMS_SERVE_THE_TASK, describeSitting } from './exam-briefs.ts';
import { markExam } from './mark.ts';
import { adviceFor, stoppedByModel } from './roles.ts';
import { describeChanges } from './work-diff.ts';

export const VERIFIER_STEPS = 20;

export interface VerifierTerms {
  readonly role: Role;
  readonly grant: Grant;
  readonly taskClass: string;
  readonly maxSteps: number;
  readonly task: string;
  readonly criteria: string;
  /** What the verdict must answer, in order. With none, the verifier draws its own from the criteria. */
  readonly claims: readonly string[];
  /** Only the operator's criteria may show the verdict's format, which a true verdict then repeats. */
  readonly author: 'operator' | 'other';
  /** Its claims take the place of `claims`. */
  readonly exam?: Exam;
}

export interface Case {
  readonly key: StepKey;
  readonly attempt: number;
  /** Without it the verifier gets no diff. */
  readonly base?: string;
  readonly tree: string;
  readonly origin: string;
  readonly checks: readonly CheckResult[];
  readonly weakening: readonly string[];
  readonly report?: string;
  /** The folder for the exam's proof, relative to the run's, and what ends its name. */
  readonly proofs: string;
  readonly label: string;
  /** How the exam's probes did on `tree`. */
  readonly probes?: readonly ProbeResult[];
  /** What verifiers withdrew from the same exam at earlier attempts. */
  readonly withdrawn?: readonly Withdrawal[];
  /** The judge's account of what the tests showed. */
  readonly findings?: string;
  /** Whether a test, a check or a probe went from failing to passing. */
  readonly showsChange?: boolean;
}

export async function askVerifier(
  services: AgentServices,
  terms: VerifierTerms,
  given: Case,
): Promise<Met | Rejected | Halt> {
  const { role, grant, taskClass, maxSteps, task, criteria, exam } = terms;
  const claims = exam?.claims ?? terms.claims;
  const {
    attempt,
    base,
    tree,
    origin,
    checks,
    weakening,
    report,
    findings,
    probes: results = [],
    withdrawn = [],
  } = given;
  const { models } = services.project;
  const key = keys.conversation(given.key, 'verifier');
  const claimsWanted = claims.length > 0 ? claims.length : undefined;
  const route = routeFor(models, taskClass);
  // As characters, about a third of the window: the task cannot be compacted, and the verifier can read the rest.
  const window = models.tiers[route.tier]?.[0].contextWindow;
  const diff = base === undefined ? undefined : await describeChanges(services, base, tree, window);
  const outsideDiff = describeDependencyChanges(services.record.state, grant.phase);
  const foreign = terms.author === 'operator' ? [] : [task, criteria, ...claims];
  const sitting = exam && { exam, results, withdrawn };
  const probed = sitting && describeSitting(sitting);
  const drawn = exam?.claims.filter((claim) => !exam.goal.includes(claim)) ?? [];
  const examined = [probed ?? '', ...drawn];
  const copy = forkWorkdir(services, { namespace: key, base: await cloneOf(services, tree), origin });
  const ending = await makeOffer(services, {
    inPlainText: () => toPlainTask(services, terms, given),
    key,
    role,
    grant,
    workdir: copy,
    task: verifierBrief({
      task,
      criteria: drawn.length > 0 ? `${criteria}\n\n${CLAIMS_SERVE_THE_TASK}` : criteria,
      claims,
      diff,
      checks,
      report,
      outsideDiff,
      weakening,
      findings,
      exam: probed,
    }),
    taskClass,
    route,
    attempt,
    maxSteps,
    claimsWanted,
    exam,
    // A project's own verifier may be prompted to give its verdict as a report. The shipped one never is.
    unusedTools: services.checkout && !role.prompt.includes('task_complete') ? ['task_complete'] : [],
    unusedFields: { submit_verdict: results.every(({ passed }) => passed) ? ['withdrawn'] : [] },
    quotable: [
      report ?? '',
      diff ?? '',
      findings ?? '',
      ...foreign,
      ...examined,
      ...checks.map((check) => check.output),
    ],
  }).finally(copy.close);
  if (ending.kind === 'halt') return ending;
  const weighed = weighEnding(ending, tree, claimsWanted);
  const { heard } = ending;
  const finding = weighed.kind === 'met' ? { ...weighed, heard } : weighed;
  if (!sitting) return finding;
  const proof = `${given.proofs}/exam-${given.label}.txt`;
  const said = listSaidTo(services.record.state, grant).filter(({ seq }) => seq <= (heard ?? 0));
  const work = [task, diff, ...said.map(({ text }) => text)].join('\n');
  return markExam(services, { ...sitting, key: given.key, grant, attempt, tree, proof, work }, finding);
}

/** It cannot read on, so its diff is not cut to fit. */
async function toPlainTask(
  services: AgentServices,
  { task, criteria }: VerifierTerms,
  { base, tree, checks, showsChange, weakening }: Case,
): Promise<PlainTask> {
  const goal = criteria.trim() ? `${task}\n\nThis must hold:\n${criteria.trim()}` : task;
  const diff = base === undefined ? undefined : await describeChanges(services, base, tree, 'whole');
  const checked = checks.length > 0 ? 'pass' : 'none';
  return { kind: 'verdict', goal, diff, tests: showsChange ? 'mended' : checked, weakening };
}

function weighEnding(ending: Ending, tree: string, claimsWanted?: number): Met | Rejected | Halt {
  if (ending.stop === 'model_error') return stoppedByModel(ending);
  if (ending.stop === 'complete' && ending.verdict) {
    const weighed = weighVerdict(ending.verdict, claimsWanted);
    return weighed.kind === 'met' ? weighed : { ...weighed, tree };
  }
  const advice = 'detail' in ending ? adviceFor(ending) : undefined;
  const evidence = 'detail' in ending ? `The verifier stopped: ${ending.detail}` : '';
  return {
    kind: 'rejected',
    source: 'gate',
    summary: `the verifier gave no verdict (${ending.stop})`,
    evidence,
    reasons: [],
    tree,
    advice: advice?.kind === 'use_tool_model' ? advice : undefined,
  };
}

const SUMMARIES = {
  met: 'the verifier found the criteria met',
  unmet: 'the verifier found the criteria not met',
  unverifiable: 'the verifier could not confirm the criteria',
  incomplete: 'the verifier did not answer every criterion',
  unreadable: "the verifier's verdict cannot be trusted",
};

export function weighVerdict(verdict: Verdict, claimsWanted?: number): Met | Rejected {
  const { outcome, reasons: evidence } = judgeVerdict(verdict, claimsWanted);
  const hasRegressed = verdict.form === 'claims' && (verdict.regressions ?? []).length > 0;
  const summary = hasRegressed ? 'the verifier found a regression' : SUMMARIES[outcome];
  const finding = { source: 'verifier', summary, evidence, verdict } as const;
  if (outcome === 'met') return { ...finding, kind: 'met' };
  const isMalformed = outcome === 'incomplete' || outcome === 'unreadable';
  return { ...finding, kind: 'rejected', reasons: isMalformed ? ['schema_fail', 'gate_fail'] : ['gate_fail'] };
}

/** Whether a claim is false, a failing probe stands or something regressed, as against being unable to tell. */
export function isRefuted({ verdict, blocking = [] }: Finding, claims: readonly string[]): boolean {
  if (blocking.length > 0) return true;
  return verdict !== undefined && judgeVerdict(verdict, claims.length).outcome === 'unmet';
}

function describeDependencyChanges(state: RunState, phase: string): string {
  return state.dependencyChanges
    .filter((change) => change.phase === phase && !isOfUnchosen(state, change))
    .map(({ command, changed, paths }) => `$ ${command}\nwrote ${changed} files, among them ${paths.join(', ')}`)
    .join('\n');
}
