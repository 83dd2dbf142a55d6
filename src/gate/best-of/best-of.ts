/** Several contenders work on one packet. Evidence and a verifier choose among them, and the usual gate judges the choice. */

import { adoptDependencies, dropDependencies } from '../../change/dependencies.ts';
import { allEnded } from '../../core/all-ended.ts';
import { isChosen } from '../../core/contenders.ts';
import type { Halt } from '../../core/halt.ts';
import { isHalt } from '../../core/halt.ts';
import { listRefused } from '../../core/kept.ts';
import type { Choice, HandIn } from '../../core/results/best-of.ts';
import { choiceSchema } from '../../core/results/best-of.ts';
import { orHalt } from '../../core/results/common.ts';
import { keys } from '../../core/steps.ts';
import type { AgentServices } from '../../workers/services.ts';
import { retryBrief } from '../briefs.ts';
import type { GatedTask, GatePass } from '../gate.ts';
import { judgeSubmitted, runGate } from '../gate.ts';
import { choose } from './compare.ts';
import type { BestOf } from './contenders.ts';
import { gatherWork, lineUp, servicesOf, stopsAll } from './contenders.ts';
import type { Field } from './screen.ts';
import { hasSoundWork, screenContenders } from './screen.ts';

export async function runBestOf(
  services: AgentServices,
  given: GatedTask,
  { base, exam, ...bestOf }: BestOf & Pick<Field, 'base' | 'exam'>,
): Promise<GatePass | Halt> {
  const first = await judgeSubmitted(services, given);
  if (first && first.kind !== 'rejected') return first;
  const gated = { ...given, task: first ? retryBrief(given.task, first) : given.task, submitted: undefined };
  const contenders = await lineUp(services, gated, bestOf);
  try {
    const fieldOf = (handIns: readonly HandIn[]): Field => ({ gated, contenders, handIns, base, exam });
    const handIns = await gatherWork(services, gated, contenders, (some) => hasSoundWork(services, fieldOf(some)));
    const result = isHalt(handIns) ? handIns : await gateBest(services, fieldOf(handIns));
    if (!isHalt(result) || result.final) await keepChosenDependencies(services, contenders);
    return result;
  } finally {
    await allEnded(contenders.map(({ workdir }) => workdir.close()));
  }
}

async function keepChosenDependencies(services: AgentServices, contenders: readonly GatedTask[]): Promise<void> {
  for (const contender of contenders) {
    const own = servicesOf(services, contender);
    if (isChosen(services.record.state, contender.key)) await adoptDependencies(own, contender.workdir);
    await dropDependencies(own);
  }
}

/**
 * The winner has the gate's retries. If it never passes, each other contender that could is judged once, as it stands.
 * That includes some that were ruled out, because the probe or the test that they fail may be what is wrong.
 */
async function gateBest(services: AgentServices, field: Field): Promise<GatePass | Halt> {
  const ranking = await screenContenders(services, field);
  if (isHalt(ranking)) return ranking;
  const winner = await recordChoice(services, field, 1, () => choose(services, field, ranking));
  if (isHalt(winner)) return winner;
  const result = await gateOne(services, field, winner.contender, field.gated.maxAttempts);
  const others = ranking.filter(({ mayPass, contender }) => mayPass && contender !== winner.contender);
  // The orchestrator answers a request for paths before the operator is asked about a changed test.
  if (!isRejected(result) || others.length === 0 || ranking[0]?.screening === 'asked_for_paths') return result;
  for (const [at, { contender }] of others.entries()) {
    const reason = `The gate rejected contender ${winner.contender}, which was chosen first: ${result.summary}.`;
    await recordChoice(services, field, at + 2, () => ({ contender, by: 'runner_up', reason }));
    const attempts = wasSentBack(services, field, contender) ? field.gated.maxAttempts : 1;
    const next = await gateOne(services, field, contender, attempts);
    if (!isRejected(next)) return next;
  }
  const reason = 'The gate rejected every contender that it judged, and this one was the first choice.';
  await recordChoice(services, field, others.length + 2, () => ({
    contender: winner.contender,
    by: 'nearest',
    reason,
  }));
  return result;
}

/** The operator has refused its held work, and so expects it to be mended. */
function wasSentBack({ record }: AgentServices, { contenders }: Field, contender: number): boolean {
  const { grant, proofs } = contenders[contender - 1] as GatedTask;
  return listRefused(record.state, grant.phase).some(({ proof }) => proof.startsWith(`${proofs}/`));
}

function isRejected(result: GatePass | Halt): result is Halt {
  return isHalt(result) && result.final && !stopsAll(result);
}

function recordChoice(
  { record }: AgentServices,
  { gated: { key, grant } }: Field,
  number: number,
  make: () => Choice | Promise<Choice | Halt>,
): Promise<Choice | Halt> {
  return record.once(keys.choice(key, number), orHalt(choiceSchema), async (step) => {
    const choice = await make();
    if (!isHalt(choice))
      step.emit({ kind: 'contender_chosen', phase: grant.phase, packet: grant.packet ?? '', ...choice });
    return choice;
  });
}

async function gateOne(
  services: AgentServices,
  { contenders, handIns }: Field,
  contender: number,
  maxAttempts: number,
): Promise<GatePass | Halt> {
  const { ending } = handIns[contender - 1] as HandIn;
  if (isHalt(ending)) return ending;
  const gated = contenders[contender - 1] as GatedTask;
  return runGate(servicesOf(services, gated), { ...gated, maxAttempts, firstEnding: ending });
}
