/** The independent verifier: fresh context, a throw-away copy, and never the worker's reasoning. */

import { forkWorkdir } from '../change/workdir.ts';
import type { Halt } from '../core/halt.ts';
import type { Role } from '../core/project.ts';
import type { CheckResult, Finding, Rejected } from '../core/results/gate.ts';
import type { RunState } from '../core/state.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { Verdict } from '../core/verdict.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { routeFor } from '../policy/models/routing.ts';
import { judgeVerdict } from '../policy/verdicts/verdict.ts';
import { runAgent } from '../workers/loop/loop.ts';
import type { AgentServices } from '../workers/services.ts';
import { verifierBrief } from './briefs.ts';
import { stoppedByModel } from './roles.ts';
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
}

interface Case {
  readonly key: StepKey;
  readonly attempt: number;
  /** Without it the verifier gets no diff. */
  readonly base?: string;
  readonly tree: string;
  readonly origin: string;
  readonly checks: readonly CheckResult[];
  readonly weakening: readonly string[];
  readonly report?: string;
}

export type Met = Finding & { readonly kind: 'met' };

export async function askVerifier(
  services: AgentServices,
  terms: VerifierTerms,
  given: Case,
): Promise<Met | Rejected | Halt> {
  const { role, grant, taskClass, maxSteps, task, criteria, claims } = terms;
  const { attempt, base, tree, origin, checks, weakening, report } = given;
  const { models } = services.project;
  const key = keys.conversation(given.key, 'verifier');
  const claimsWanted = claims.length > 0 ? claims.length : undefined;
  const route = routeFor(models, taskClass);
  // As characters, about a third of the window: the task cannot be compacted, and the verifier can read the rest.
  const window = models.tiers[route.tier]?.[0].contextWindow;
  const diff = base === undefined ? undefined : await describeChanges(services, base, tree, window);
  const outsideDiff = describeDependencyChanges(services.record.state, grant.phase);
  const foreign = terms.author === 'operator' ? [] : [task, criteria, ...claims];
  const copy = forkWorkdir(services, { namespace: key, base: tree, origin });
  const ending = await runAgent(services, {
    key,
    role,
    grant,
    workdir: copy,
    task: verifierBrief({ task, criteria, claims, diff, checks, report, outsideDiff, weakening }),
    taskClass,
    route,
    attempt,
    maxSteps,
    claimsWanted,
    quotable: [report ?? '', diff ?? '', ...foreign, ...checks.map((check) => check.output)],
  }).finally(copy.close);
  if (ending.kind === 'halt') return ending;
  if (ending.stop === 'model_error') return stoppedByModel(ending);
  if (ending.stop === 'complete' && ending.verdict) {
    const weighed = weighVerdict(ending.verdict, claimsWanted);
    return weighed.kind === 'met' ? weighed : { ...weighed, tree };
  }
  const evidence = 'detail' in ending ? `The verifier stopped: ${ending.detail}` : '';
  return {
    kind: 'rejected',
    source: 'gate',
    summary: `the verifier gave no verdict (${ending.stop})`,
    evidence,
    reasons: [],
    tree,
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
  const finding = { source: 'verifier', summary: SUMMARIES[outcome], evidence, verdict } as const;
  if (outcome === 'met') return { ...finding, kind: 'met' };
  const isMalformed = outcome === 'incomplete' || outcome === 'unreadable';
  return { ...finding, kind: 'rejected', reasons: isMalformed ? ['schema_fail', 'gate_fail'] : ['gate_fail'] };
}

/** Whether the verifier found a claim false, as against being unable to tell. */
export function isRefuted({ verdict }: Finding, claims: readonly string[]): boolean {
  return verdict !== undefined && judgeVerdict(verdict, claims.length).outcome === 'unmet';
}

function describeDependencyChanges({ dependencyChanges }: RunState, phase: string): string {
  return dependencyChanges
    .filter((change) => change.phase === phase)
    .map(({ command, changed, paths }) => `$ ${command}\nwrote ${changed} files, among them ${paths.join(', ')}`)
    .join('\n');
}
