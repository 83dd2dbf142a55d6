/** The exam: claims and probes that a verifier writes from the goal and the old code, before it sees any work. */

import fs from 'node:fs';
import { forkWorkdir } from '../change/workdir.ts';
import { type Halt, isHalt } from '../core/halt.ts';
import { packagePath } from '../core/package-path.ts';
import type { Role } from '../core/project.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import { orHalt } from '../core/results/common.ts';
import type { DraftExam, DraftProbe, Exam, Probe } from '../core/results/exam.ts';
import { examSchema } from '../core/results/exam.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { Check } from '../core/workflow.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { examinerGrant } from '../policy/authority/grant.ts';
import { routeFor } from '../policy/models/routing.ts';
import { findRunFault } from '../policy/verdicts/marking.ts';
import type { Step } from '../store/recorder.ts';
import { runAgent } from '../workers/loop/loop.ts';
import type { AgentServices } from '../workers/services.ts';
import { findEarlierExam } from './earlier-exam.ts';
import { examinerBrief } from './exam-briefs.ts';
import { describeMap } from './map.ts';
import { runProbe } from './probes.ts';
import { stoppedByModel } from './roles.ts';

export interface ExamTerms {
  /** What the exam belongs to. */
  readonly key: StepKey;
  /** The verifier's role and grant. The examiner takes its name and authority, and has a prompt of its own. */
  readonly role: Role;
  readonly grant: Grant;
  /** The probes run under it. */
  readonly checkGrant: Grant;
  readonly taskClass: string;
  readonly maxSteps: number;
  readonly goal: string;
  /** What the examiner should know besides, and that asks for nothing. */
  readonly background?: string;
  /** The operator's claims. With any, the exam only adds probes. */
  readonly claims?: readonly string[];
  readonly checks: readonly Check[];
  /** The old code. */
  readonly tree: string;
  readonly origin: string;
}

type Trial = { readonly kind: 'sound'; readonly probe: Probe } | { readonly kind: 'broken'; readonly reason: string };

/** Nothing, if the examiner gave no exam. */
export function setExam(services: AgentServices, terms: ExamTerms): Promise<Exam | undefined | Halt> {
  const { taskClass, maxSteps, goal, background, claims = [], checks, checkGrant, tree, origin } = terms;
  const { phase } = terms.grant;
  return services.record.once(keys.exam(terms.key), orHalt(examSchema.optional()), async (step) => {
    const trials = new Map<string, Trial>();
    const earlier = await retryEarlier({ services, terms, step, trials });
    if (isHalt(earlier)) return earlier;
    if (earlier) return announce(step, phase, earlier);
    const key = keys.examiner(step.key);
    const prompt = fs.readFileSync(packagePath('templates/examiner.md'), 'utf8');
    const map = await describeMap(services, tree, goal);
    const copy = forkWorkdir(services, { namespace: key, base: tree, origin });
    const ending = await runAgent(services, {
      key,
      role: { name: terms.role.name, kind: 'examiner', prompt },
      grant: examinerGrant(terms.grant),
      workdir: copy,
      task: examinerBrief({ goal, background, claims, checks, shell: checkGrant.shell, map }),
      unusedFields: { submit_exam: claims.length > 0 ? ['claims'] : [] },
      taskClass,
      route: routeFor(services.project.models, taskClass),
      attempt: 1,
      maxSteps,
      tryExam: (draft, call, isLastTry) => tryExam({ services, terms, step: call, trials }, draft, isLastTry),
    }).finally(copy.close);
    if (ending.kind === 'halt') return ending;
    if (ending.stop === 'model_error') return stoppedByModel(ending);
    const exam = ending.stop === 'complete' ? ending.exam : undefined;
    if (!exam) {
      step.emit({ kind: 'exam_missing', phase, stop: ending.stop });
      return undefined;
    }
    return announce(step, phase, exam);
  });
}

function announce(step: Step, phase: string, exam: Exam): Exam {
  step.emit({
    kind: 'exam_set',
    phase,
    claims: exam.claims,
    probes: exam.probes.map(({ claim, basis, passedBefore }) => ({ claim, basis, passed_before: passedBefore })),
    dropped: exam.dropped.map(({ claim, reason }) => ({ claim, reason })),
  });
  return exam;
}

/** An exam for the same goal still holds if each probe is sound on the old code under the present settings. */
async function retryEarlier(trying: Trying): Promise<Exam | Halt | undefined> {
  const earlier = await findEarlierExam(trying.services.record, trying.terms.grant.phase);
  // The settings may be what broke all of its probes.
  if (!earlier || (earlier.probes.length === 0 && earlier.dropped.length > 0)) return undefined;
  const tried = await tryExam(trying, earlier, false);
  if (tried.kind === 'refusal') return undefined;
  return isHalt(tried) ? tried : { ...earlier, probes: tried.probes };
}

interface Trying {
  readonly services: AgentServices;
  readonly terms: ExamTerms;
  readonly step: Step;
  /** By probe, so that one that is submitted again is not run again. */
  readonly trials: Map<string, Trial>;
}

async function tryExam(trying: Trying, draft: DraftExam, isLastTry: boolean): Promise<Exam | Refusal | Halt> {
  const { terms, trials } = trying;
  const given = terms.claims ?? [];
  const claims = given.length > 0 ? given : draft.claims;
  if (claims.length === 0) return refuse('bad_arguments', 'claims: give at least one.');
  const goal = [terms.goal, ...given].join('\n');
  const probes: Probe[] = [];
  const broken: { number: number; claim: number; command: string; reason: string }[] = [];
  for (const [at, probe] of draft.probes.entries()) {
    const id = JSON.stringify([probe, claims.length]);
    const trial = trials.get(id) ?? (await tryProbe(trying, probe, { goal, claims }));
    if (isHalt(trial)) return trial;
    trials.set(id, trial);
    if (trial.kind === 'sound') probes.push(trial.probe);
    else broken.push({ number: at + 1, claim: probe.claim, command: probe.command, reason: trial.reason });
  }
  if (broken.length === 0 || isLastTry) return { kind: 'exam', goal, claims, probes, dropped: broken };
  const faults = broken.map(({ number, reason }) => `Probe ${number}: ${reason}`);
  return refuse(
    'exam_refused',
    [...faults, 'Mend these or leave them out, and submit the whole exam again.'].join('\n'),
  );
}

async function tryProbe(
  { services, terms, step }: Trying,
  probe: DraftProbe,
  { goal, claims }: Pick<Exam, 'goal' | 'claims'>,
): Promise<Trial | Halt> {
  const { tree, origin, checkGrant: grant } = terms;
  const broken = (reason: string): Trial => ({ kind: 'broken', reason });
  if (probe.claim < 1 || probe.claim > claims.length) return broken(`its claim must be from 1 to ${claims.length}`);
  if (probe.expect.trim() === '') return broken('it expects nothing, which a crash would also print');
  if (probe.command.trim() === '' || probe.command.includes('\0')) return broken('its command is blank or holds a NUL');
  const old = await services.objects.loadTree(tree);
  const replaced = Object.keys(probe.files ?? {}).find((path) => old.get(path));
  if (replaced !== undefined) return broken(`its file ${JSON.stringify(replaced)} would replace one of the project's`);
  const run = (): ReturnType<typeof runProbe> => runProbe(services, step, { tree, origin, grant }, probe);
  const first = await run();
  if (first.kind !== 'probed') return isHalt(first) ? first : broken(first.detail);
  // A hang may be the very fault that the goal is about, and one wait for it is enough.
  const second = first.timedOut ? first : await run();
  if (second.kind !== 'probed') return isHalt(second) ? second : broken(second.detail);
  const fault = findRunFault(probe, goal, first, second);
  return fault ? broken(fault) : { kind: 'sound', probe: { ...probe, passedBefore: first.passed } };
}
