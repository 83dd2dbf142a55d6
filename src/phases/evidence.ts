/** What a phase that is judged by evidence needs before any work: its baseline, its excused failures and its exam. */

import type { Halt } from '../core/halt.ts';
import { isHalt } from '../core/halt.ts';
import { listPlans } from '../core/plans.ts';
import type { Phase } from '../core/workflow.ts';
import { findBaselineCause } from '../gate/baseline-causes.ts';
import { addEarlierProbes } from '../gate/earlier-probes.ts';
import type { Terms } from '../gate/judge.ts';
import { examine } from '../gate/proof.ts';
import type { Baseline, EvidenceTerms } from '../gate/rows.ts';
import { excuseFailures, listFailureIds, runBaseline } from '../gate/rows.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { classCallsTools } from '../policy/models/tool-calls.ts';
import type { Run } from './run.ts';
import { renderDemand, renderTask } from './task-text.ts';
import { checksOf, termsOf } from './terms.ts';
import { currentVisit } from './visit.ts';

const GOAL_CLAIM = 'The goal is met, all of it, and nothing unrelated was changed.';

export interface Prepared {
  readonly kind: 'prepared';
  readonly terms: EvidenceTerms;
  readonly baseline: Baseline;
}

/** Runs the baseline the first time. A missing runner or an unclear name halts here, before anything is spent. */
export async function prepareEvidence(run: Run, phase: Phase): Promise<Prepared | Halt | undefined> {
  const { evidence, checks } = phase.gate;
  const { phases, progress } = run.record.state;
  const old = phases.get(phase.name)?.work?.base;
  if (!evidence || old === undefined) return undefined;
  const { key: scope, proofs } = currentVisit(run, phase);
  const { grant } = checksOf(run, phase);
  const terms = {
    scope,
    old,
    origin: run.workdir.origin,
    checks,
    grant,
    proofs,
    excuses: [],
    unprotected: evidence.unprotect,
    ownTests: evidence.earlier?.ownTests,
  };
  const baseline = await runBaseline(run, terms);
  if (isHalt(baseline)) return baseline;
  const allowed = excuseFailures(baseline, evidence.allowFailing);
  if (isHalt(allowed)) return allowed;
  const plans = listPlans(progress, phase.name);
  const isPlanned = plans.some(({ outdated }) => !outdated);
  const cause = isPlanned ? undefined : await findBaselineCause(run, { ...terms, excuses: allowed }, baseline);
  if (cause) return cause;
  const unrelated = plans
    .flatMap((plan) => plan.unrelated)
    .filter((id) => listFailureIds(baseline).includes(id) && !allowed.some((excuse) => excuse.id === id))
    .map((id) => ({ id, by: 'orchestrator' }) as const);
  return { kind: 'prepared', terms: { ...terms, excuses: [...allowed, ...unrelated] }, baseline };
}

/** The phase's gate for the whole of its work. The exam is set the first time. */
export async function wholeTerms(run: Run, phase: Phase, grant: Grant): Promise<Terms | Halt> {
  const task = renderTask(run, phase);
  const terms = termsOf(run, phase, grant, task);
  const prepared = await prepareEvidence(run, phase);
  if (isHalt(prepared)) return prepared;
  const listed = terms.verifier;
  const answersGoal = listed?.claims.length === 0 && (prepared !== undefined || phase.delegation !== undefined);
  const verifier = listed && answersGoal ? { ...listed, claims: [GOAL_CLAIM] } : listed;
  if (!prepared) return { ...terms, verifier };
  const demand = { task: renderDemand(run, phase), background: phase.background };
  const isExamined = phase.gate.evidence?.exam && classCallsTools(run.project.models, phase.gate.taskClass);
  const own = listed && isExamined ? await examine(run, prepared.terms, { ...listed, ...demand }) : 'off';
  if (isHalt(own)) return own;
  const blank = { goal: demand.task, claims: verifier?.claims ?? [] };
  const exam = await addEarlierProbes(run, prepared.terms, {
    own,
    blank,
    probes: phase.gate.evidence?.earlier?.probes,
  });
  if (isHalt(exam)) return exam;
  return {
    ...terms,
    checks: [],
    verifier,
    evidence: { extent: 'whole', terms: prepared.terms, exam, asksOperator: true },
  };
}

/** These terms for a part of the phase's work, whose checks may fail as they did before it. */
export async function partTerms(run: Run, phase: Phase, terms: Terms): Promise<Terms | Halt> {
  const prepared = await prepareEvidence(run, phase);
  if (isHalt(prepared)) return prepared;
  return prepared ? { ...terms, evidence: { extent: 'part', terms: prepared.terms } } : terms;
}
