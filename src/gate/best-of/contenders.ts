/** The contenders of a packet: each gets the same offer at once, in a fork of its own. */

import { forkWorkdir } from '../../change/workdir.ts';
import { allEnded } from '../../core/all-ended.ts';
import type { Halt, Stop } from '../../core/halt.ts';
import { isHalt } from '../../core/halt.ts';
import type { OutsideAgent } from '../../core/outside-agent.ts';
import { nameAgent } from '../../core/outside-agent.ts';
import type { HandIn, Round } from '../../core/results/best-of.ts';
import { lineupSchema, roundSchema } from '../../core/results/best-of.ts';
import { orHalt } from '../../core/results/common.ts';
import { keys } from '../../core/steps.ts';
import { withoutTools } from '../../policy/authority/grant.ts';
import { MEMORY_WRITERS } from '../../tools/builtin/memory-tools.ts';
import { listSaidTo } from '../../workers/loop/hearing.ts';
import type { AgentServices } from '../../workers/services.ts';
import { continuedBrief } from '../briefs.ts';
import type { GatedTask } from '../gate.ts';
import { firstAttempt, offerAttempt } from '../gate.ts';
import { stoppedByModel } from '../roles.ts';

export interface BestOf {
  readonly count: number;
  /** They take turns among the contenders. With none, each is our own worker. */
  readonly agents: readonly OutsideAgent[];
}

/** These are not one contender's failure, so the packet waits. */
const SHARED_STOPS: readonly Stop[] = ['budget', 'secret_egress', 'integrity', 'outcome_unknown'];

export function stopsAll({ stop }: Halt): boolean {
  return SHARED_STOPS.includes(stop);
}

/** What its worker, its checks and its verifier work with. */
export function servicesOf(services: AgentServices, { key }: GatedTask): AgentServices & { contender: string } {
  return { ...services, contender: key };
}

/** The task as each contender has it. The caller closes their workdirs. */
export async function lineUp(
  services: AgentServices,
  gated: GatedTask,
  { count, agents }: BestOf,
): Promise<GatedTask[]> {
  const { key, grant, role, workdir } = gated;
  const place = (at: number): Pick<GatedTask, 'key' | 'proofs' | 'outside'> => ({
    key: keys.contender(key, at + 1),
    proofs: `${gated.proofs}/contender-${at + 1}`,
    outside: agents[at % agents.length],
  });
  const lineup = await services.record.once(keys.lineup(key), lineupSchema, async (step) => {
    const { hash: tree } = await workdir.look();
    const [endpoint] = services.project.models.tiers[firstAttempt(services, gated).route.tier] ?? [];
    const contenders = Array.from({ length: count }, (_, at) => {
      const { key: namespace, proofs, outside = endpoint?.outside } = place(at);
      return { program: outside ? nameAgent(outside) : role.name, namespace, proofs };
    });
    step.emit({ kind: 'contenders_started', phase: grant.phase, packet: grant.packet ?? '', tree, contenders });
    return { count, tree };
  });
  const { origin, claims, meter } = workdir;
  return Array.from({ length: lineup.count }, (_, at) => {
    const own = place(at);
    const fork = forkWorkdir(services, { namespace: own.key, base: lineup.tree, origin, claims, meter });
    return { ...gated, ...own, workdir: fork };
  });
}

/**
 * What each hands in. One that had finished when the operator spoke gets another round, to hear it. Those that the
 * ceiling cut short are waited for only while no other's work `willDo`: one of them may use up any budget.
 */
export async function gatherWork(
  services: AgentServices,
  { key, grant }: GatedTask,
  contenders: readonly GatedTask[],
  willDo: (handIns: readonly HandIn[]) => Promise<boolean>,
): Promise<readonly HandIn[] | Halt> {
  const { record } = services;
  let last: Round | undefined;
  for (let number = 1; ; number++) {
    const round = await record.once(keys.handedIn(key, number), orHalt(roundSchema), async () => {
      const handIns = await allEnded(
        contenders.map(async (gated, at) => {
          const earlier = last?.handIns[at];
          if (earlier && !isBehind(earlier, last?.said ?? 0)) return earlier;
          return { contender: at + 1, ...(await work(services, gated, number)) };
        }),
      );
      // What a stop cuts short is no contender's failure.
      services.signal.throwIfAborted();
      const said = listSaidTo(record.state, grant).at(-1)?.seq ?? 0;
      const endings = handIns.map(({ ending }) => ending);
      const wait = findWait(endings);
      const isOnlyBudget =
        wait?.stop === 'budget' &&
        endings
          .filter(isHalt)
          .filter(stopsAll)
          .every(({ stop }) => stop === 'budget');
      const goesOn =
        !wait || (isOnlyBudget && !handIns.some((each) => isBehind(each, said)) && (await willDo(handIns)));
      return goesOn ? { kind: 'round' as const, handIns, said } : wait;
    });
    if (isHalt(round)) return round;
    if (round.said === last?.said || !round.handIns.some((each) => isBehind(each, round.said))) return round.handIns;
    last = round;
  }
}

function isBehind({ ending }: HandIn, said: number): boolean {
  return ending.kind === 'ending' && (ending.heard ?? 0) < said;
}

/** A provider or a sandbox that fails for all of them rules out none. */
export function findWait(outcomes: readonly unknown[]): Halt | undefined {
  const halts = outcomes.filter(isHalt);
  const shared = halts.find(({ stop }) => stop === 'secret_egress') ?? halts.find(stopsAll);
  return shared ?? (halts.length === outcomes.length ? halts.find(({ final }) => !final) : undefined);
}

async function work(services: AgentServices, gated: GatedTask, round: number): Promise<Omit<HandIn, 'contender'>> {
  const first = firstAttempt(services, gated);
  const attempt =
    round === 1 ? first : { ...first, key: keys.round(first.key, round), task: continuedBrief(first.task, []) };
  // A loser's fact would outlive it, and the others could read it.
  const grant = withoutTools(gated.grant, MEMORY_WRITERS);
  const ended = await offerAttempt(servicesOf(services, gated), { ...gated, grant }, attempt);
  const ending = ended.kind === 'ending' && ended.stop === 'model_error' ? stoppedByModel(ended) : ended;
  return { ending, tree: (await gated.workdir.look()).hash };
}
