/** The independent verifier: fresh context, a throw-away copy, and never the worker's reasoning. */

import { forkWorkdir } from '../change/workdir.ts';
import type { Halt } from '../core/halt.ts';
import type { FailureReason } from '../core/project.ts';
import type { Verdict } from '../core/verdict.ts';
import type { Phase } from '../core/workflow.ts';
import { grantFor } from '../policy/authority/grant.ts';
import { routeFor } from '../policy/models/routing.ts';
import { judgeVerdict } from '../policy/verdicts/verdict.ts';
import { runAgent } from '../workers/loop/loop.ts';
import type { Run } from '../workers/run.ts';
import { verifierBrief } from './briefs.ts';
import type { CheckResult } from './checks.ts';
import { roleNamed, stoppedByModel } from './roles.ts';
import { describeChanges, listWeakening } from './work-diff.ts';

const VERIFIER_STEPS = 20;

export interface Judgment {
  readonly kind: 'judgment';
  readonly passed: boolean;
  readonly source: 'gate' | 'consent' | 'checks' | 'verifier';
  /** One clause, such as `check "tests" fails`. */
  readonly summary: string;
  readonly evidence: string;
  /** Why it failed, the most specific first, where another worker could help. */
  readonly reasons?: readonly FailureReason[];
  readonly proof?: string;
  readonly tree?: string;
  /** On a pass, the tree before any check ran. */
  readonly submitted?: string;
  readonly verdict?: Verdict;
}

export interface Case {
  readonly key: string;
  /** Its gate names the verifier, its class and the criteria. */
  readonly phase: Phase;
  readonly packet?: string;
  readonly task: string;
  readonly attempt: number;
  /** What the verdict must answer, in order. With none, the verifier draws its own from the criteria. */
  readonly claims: readonly string[];
  /** Without it the verifier gets no diff. */
  readonly base?: string;
  readonly tree: string;
  readonly origin: string;
  readonly checks: readonly CheckResult[];
  readonly report?: string;
  /** The author of the work may have written the criteria. */
  readonly isSelfDescribed?: boolean;
  readonly maxSteps?: number;
}

export async function askVerifier(run: Run, given: Case): Promise<Judgment | Halt> {
  const { key, phase, packet, task, attempt, claims, base, tree, origin, checks, report } = given;
  const { verifier = '', criteria, taskClass } = phase.gate;
  const role = roleNamed(run, verifier);
  const claimsWanted = claims.length > 0 ? claims.length : undefined;
  const route = routeFor(run.project.models, taskClass);
  // As characters, about a third of the window: the task cannot be compacted, and the verifier can read the rest.
  const window = run.project.models.tiers[route.tier]?.[0].contextWindow;
  const diff = base === undefined ? undefined : await describeChanges(run, base, tree, window);
  const weakening = base === undefined ? [] : await listWeakening(run, base, tree);
  const outsideDiff = describeDependencyChanges(run, phase.name);
  // An operator's criteria may show the verdict's format, which a true verdict then repeats. Nobody else's may.
  const foreign = given.isSelfDescribed || packet !== undefined ? [task, criteria, ...claims] : [];
  const copy = forkWorkdir(run, { namespace: `${key}/verifier`, base: tree, origin });
  const ending = await runAgent(run, {
    key: `${key}/verifier`,
    role,
    grant: { ...grantFor(run, role, phase), packet },
    workdir: copy,
    task: verifierBrief({ task, criteria, claims, diff, checks, report, outsideDiff, weakening }),
    taskClass,
    route,
    attempt,
    maxSteps: given.maxSteps ?? VERIFIER_STEPS,
    claimsWanted,
    quotable: [report ?? '', diff ?? '', ...foreign, ...checks.map((check) => check.output)],
  }).finally(copy.close);
  if (ending.kind === 'halt') return ending;
  if (ending.stop === 'model_error') return stoppedByModel(ending);
  if (ending.stop === 'complete' && ending.verdict) return { ...weighVerdict(ending.verdict, claimsWanted), tree };
  const evidence = 'detail' in ending ? `The verifier stopped: ${ending.detail}` : '';
  return {
    kind: 'judgment',
    passed: false,
    source: 'gate',
    summary: `the verifier gave no verdict (${ending.stop})`,
    evidence,
    tree,
  };
}

export function weighVerdict(verdict: Verdict, claimsWanted?: number): Judgment {
  const { outcome, reasons: evidence } = judgeVerdict(verdict, claimsWanted);
  const summaries = {
    met: 'the verifier found the criteria met',
    unmet: 'the verifier found the criteria not met',
    unverifiable: 'the verifier could not confirm the criteria',
    incomplete: 'the verifier did not answer every criterion',
    unreadable: "the verifier's verdict cannot be trusted",
  };
  const reasons: FailureReason[] =
    outcome === 'incomplete' || outcome === 'unreadable' ? ['schema_fail', 'gate_fail'] : ['gate_fail'];
  return {
    kind: 'judgment',
    passed: outcome === 'met',
    source: 'verifier',
    summary: summaries[outcome],
    evidence,
    reasons,
    verdict,
  };
}

function describeDependencyChanges({ record }: Run, phase: string): string {
  return record.state.dependencyChanges
    .filter((change) => change.phase === phase)
    .map(({ command, changed, paths }) => `$ ${command}\nwrote ${changed} files, among them ${paths.join(', ')}`)
    .join('\n');
}
