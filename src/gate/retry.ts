/** What follows each attempt at a task: a pass, a second offer, a retry up the ladder, a smaller task, or a halt. */

import { clip } from '../core/clip.ts';
import type { Halt } from '../core/halt.ts';
import { halt, isHalt } from '../core/halt.ts';
import type { Route } from '../core/model.ts';
import type { CascadePolicy } from '../core/project.ts';
import type { Ending } from '../core/results/conversation.ts';
import type { Accepted, Rejected } from '../core/results/gate.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { firstRung, routeFor } from '../policy/models/routing.ts';
import { LOGGED_EVIDENCE_CHARACTERS, reofferBrief, retryBrief, smallerBrief } from './briefs.ts';
import type { Judgment } from './judge.ts';
import type { LadderServices } from './ladder.ts';
import { nextRung } from './ladder.ts';
import { adviceFor } from './roles.ts';

export interface Retrying {
  readonly key: StepKey;
  readonly task: string;
  readonly grant: Grant;
  readonly taskClass: string | undefined;
  readonly policy: CascadePolicy | undefined;
  readonly maxAttempts: number;
  /** Whether a decline with a counter-proposal earns a second offer. By default it does. */
  readonly reoffers?: boolean;
}

export interface Attempt {
  readonly key: StepKey;
  readonly attempt: number;
  readonly task: string;
  readonly route: Route;
  /** What `task` tells of the attempt before. */
  readonly failure?: Rejected;
}

export interface Attempted {
  readonly kind: 'attempted';
  readonly ending: Ending;
  readonly report: string;
  readonly judgment: Judgment;
}

interface Succeeded {
  readonly kind: 'succeeded';
  readonly report: string;
  readonly judgment: Accepted;
  readonly attempts: number;
}

type MakeAttempt = (attempt: Attempt) => Promise<Attempted | Halt>;

/** `failed` is the verdict on work that was already there. That was attempt 1, and does not count against the limit. */
export async function retry(
  services: LadderServices,
  retrying: Retrying,
  make: MakeAttempt,
  failed?: Rejected,
): Promise<Succeeded | Halt> {
  const { grant, policy } = retrying;
  let rung = firstRung(routeFor(services.project.models, retrying.taskClass, policy));
  let task = failed ? retryBrief(retrying.task, failed) : retrying.task;
  let told = failed;
  let mayReoffer = retrying.reoffers ?? true;
  let failedChecks = failed?.source === 'checks' ? failed : undefined;
  const before = failed ? 1 : 0;
  for (let attempt = before + 1; ; attempt++) {
    const key = keys.attempt(retrying.key, attempt);
    const made = await make({ key, attempt, task, route: rung.route, failure: told });
    if (made.kind === 'halt') return made;
    const { ending, report, judgment } = made;
    if (judgment.kind === 'accepted') return { kind: 'succeeded', report, judgment, attempts: attempt };
    const last = attempt >= before + retrying.maxAttempts;
    if (ending.stop === 'declined') {
      // A decline is disagreement, not incapacity, so it never moves the route.
      if (last || !mayReoffer || !ending.counter.trim()) return exhausted(ending, judgment, attempt);
      mayReoffer = false;
      task = reofferBrief(task, judgment.evidence);
      continue;
    }
    if (judgment.source === 'checks') failedChecks = judgment;
    else if (judgment.source === 'verifier' || judgment.tree !== undefined) failedChecks = undefined;
    // An attempt that never reached the checks must not hide what they last said.
    const failure = judgment.source === 'gate' && failedChecks ? withEarlier(judgment, failedChecks) : judgment;
    const next = await nextRung(services, { key, grant, policy, rung, reasons: judgment.reasons, last });
    task = retryBrief(retrying.task, failure);
    told = failure;
    if (isHalt(next)) return next;
    if (next !== 'exhausted') {
      rung = next;
      continue;
    }
    // A smaller task is no answer to a provider's refusal, or to a verifier that gave no verdict.
    if (policy?.onExhaust !== 'reduce_scope' || !judgment.reasons.includes('gate_fail'))
      return exhausted(ending, failure, attempt);
    const smaller = { attempt: attempt + 1, task: smallerBrief(task), route: rung.route, failure };
    const reduced = await make({ ...smaller, key: keys.attempt(retrying.key, smaller.attempt) });
    return reduced.kind === 'halt' ? reduced : settleReduced(services.record, retrying, reduced, smaller.attempt);
  }
}

/** The gate is not lowered for a smaller task: what falls short of it is kept, and halts. */
async function settleReduced(
  record: LadderServices['record'],
  { key, grant: { phase, packet } }: Retrying,
  { ending, report, judgment }: Attempted,
  attempts: number,
): Promise<Succeeded | Halt> {
  if (ending.stop !== 'complete' && judgment.kind === 'rejected') return exhausted(ending, judgment, attempts);
  const leftOut = report.split(/left out:/i).at(-1) ?? '';
  // With no check and no verifier, nothing says that the part will do for the whole.
  const passed = judgment.kind === 'accepted' && judgment.source !== 'gate';
  const left_out = clip(leftOut.trim(), LOGGED_EVIDENCE_CHARACTERS);
  await record.emitOnce(keys.reducedScope(key), { kind: 'scope_reduced', phase, packet, left_out, passed });
  if (passed) return { kind: 'succeeded', report, judgment, attempts };
  const evidence = `${judgment.evidence}\n\nWhat was done and left out, in the worker's words:\n${report}`;
  return halt('gate_failed', {
    summary: `the ladder ran out, so the scope was reduced, and ${judgment.summary}`,
    evidence: clip(evidence, LOGGED_EVIDENCE_CHARACTERS),
    proof: judgment.kind === 'rejected' ? judgment.proof : undefined,
    advice: { kind: 'cut_task' },
  });
}

function withEarlier(judgment: Rejected, earlier: Rejected): Rejected {
  const evidence = `${judgment.evidence}\n\nBefore that, ${earlier.summary}:\n${earlier.evidence}`;
  return { ...judgment, evidence, proof: earlier.proof };
}

function exhausted(ending: Ending, { summary, evidence, proof, advice }: Rejected, attempts: number): Halt {
  const details = { evidence: clip(evidence, LOGGED_EVIDENCE_CHARACTERS), proof };
  if (ending.stop === 'declined') {
    return halt('declined', { ...details, summary, advice: { kind: 'answer_decline' } });
  }
  const after = `${summary} after ${attempts} attempt${attempts === 1 ? '' : 's'}`;
  if (ending.stop === 'complete')
    return halt('gate_failed', { ...details, summary: after, advice: advice ?? { kind: 'fix_task' } });
  return halt(ending.stop, { ...details, summary: after, advice: adviceFor(ending) });
}
