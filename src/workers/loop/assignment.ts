import type { Workdir } from '../../change/workdir.ts';
import type { RunEvent } from '../../core/events.ts';
import type { Halt } from '../../core/halt.ts';
import type { Route } from '../../core/model.ts';
import type { Role } from '../../core/project.ts';
import type { Refusal } from '../../core/refusal.ts';
import type { DraftExam, Exam } from '../../core/results/exam.ts';
import type { StepKey } from '../../core/steps.ts';
import type { Grant } from '../../policy/authority/grant.ts';
import type { Step } from '../../store/recorder.ts';
import type { ConversationState } from '../../tools/dispatch.ts';
import type { Use } from '../../tools/offer.ts';

/** One conversation's task, authority and place. */
export interface Assignment extends Use, Pick<ConversationState, 'claimsWanted' | 'exam' | 'checkPlan'> {
  readonly key: StepKey;
  readonly role: Role;
  readonly grant: Grant;
  readonly workdir: Workdir;
  /** What others wrote must be fenced in it. */
  readonly task: string;
  readonly taskClass: string | undefined;
  readonly route: Route;
  readonly attempt: number;
  readonly maxSteps: number;
  /** For an examiner. On its last try, broken probes are dropped and not refused. */
  tryExam?(draft: DraftExam, step: Step, isLastTry: boolean): Promise<Exam | Refusal | Halt>;
  /** For a panellist. */
  readonly turn?: { readonly seat: string; readonly round: number };
  /** For a verifier: the text in its task that others wrote. */
  readonly quotable?: readonly string[];
}

export function roleStart({ role, grant, attempt, route, turn }: Assignment): RunEvent {
  const { agent, phase, packet } = grant;
  return { kind: 'role_start', agent, role_kind: role.kind, phase, packet, attempt, route, ...turn };
}
