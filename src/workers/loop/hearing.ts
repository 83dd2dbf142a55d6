/** Brings what the operator has said into a conversation. Which turn first saw what is a recorded step. */

import * as z from 'zod';
import type { RoleKind } from '../../core/model.ts';
import { findHeirs } from '../../core/plans.ts';
import type { Said } from '../../core/said.ts';
import type { RunState } from '../../core/state.ts';
import type { StepKey } from '../../core/steps.ts';
import { keys } from '../../core/steps.ts';
import type { Grant } from '../../policy/authority/grant.ts';
import { actorOf } from '../../policy/authority/grant.ts';
import { markAsOperator } from '../../policy/injection/operator-tag.ts';
import { quarantineFenced } from '../../policy/injection/quarantine.ts';
import type { Recorder } from '../../store/recorder.ts';

const RANK =
  'These words of the operator amend the goal. Where they differ from your task, or from earlier ones, they win.';

const OUTRANKED =
  '\nThe operator has changed the goal since saying that. As an exception, where the two differ, the goal wins.';

const DUTIES: Record<RoleKind, string> = {
  orchestrator: 'Plan and report by them. Workers and the verifier are shown them too.',
  worker:
    'Follow them as far as they concern your task, and change any work of yours that goes against them. The verifier holds the work to them.',
  examiner: 'Set the exam for the goal as amended: cover what they add, and expect nothing that they rule out.',
  verifier:
    'Hold the work to them as far as they concern this task, even if the worker had finished before they came. ' +
    'Judge each claim as they amend it: one that they cancel is met, and your evidence says why. If the work does ' +
    'not do what they ask, mark the nearest claim unmet and name what is missing. They count as words of the goal: ' +
    'withdraw a probe that they make wrong, and quote them in the reason.',
};

export interface Hearing {
  /** All that the agent has been shown so far. */
  readonly heard: readonly Said[];
  /** The words for what is new to this turn, if anything is. */
  before(step: number): Promise<string | undefined>;
  /** The words for what turns up to this one were shown, apart from the first, whose words are in the task. */
  recap(step: number): string | undefined;
}

/** Whoever works on or judges a whole phase hears what was said to each of its packets. */
export function listSaidTo({ said, progress }: RunState, grant: Pick<Grant, 'phase' | 'packet'>): Said[] {
  const isFor = (packet: string | undefined): boolean =>
    packet === undefined ||
    grant.packet === undefined ||
    findHeirs(progress.get(grant.phase) ?? [], packet).includes(grant.packet);
  return said.filter(({ phase = grant.phase, packet }) => phase === grant.phase && isFor(packet));
}

/** Whether nothing has been said to it after a position in the log. */
export function hasHeardAll(state: RunState, grant: Pick<Grant, 'phase' | 'packet'>, heard = 0): boolean {
  return listSaidTo(state, grant).every(({ seq }) => seq <= heard);
}

export function openHearing(record: Recorder, conversation: StepKey, grant: Grant): Hearing {
  const heard: (Said & { readonly step: number })[] = [];
  const word = (said: readonly Said[]): string | undefined => {
    const messages = said.map(
      ({ text, forEarlierGoal }) => markAsOperator(quarantineFenced(text).text) + (forEarlierGoal ? OUTRANKED : ''),
    );
    return said.length > 0 ? [...messages, `${RANK} ${DUTIES[grant.role]}`].join('\n\n') : undefined;
  };
  return {
    heard,
    recap: (until) => word(heard.filter(({ step }) => step > 1 && step <= until)),
    async before(step): Promise<string | undefined> {
      const { state } = record;
      const turn = keys.turn(conversation, step);
      // A turn that was cut off hears again on resume.
      for (let round = 1; ; round++) {
        const key = keys.heard(turn, round);
        const news = listSaidTo(state, grant).filter(({ seq }) => !heard.some((each) => each.seq === seq));
        if (!state.steps.has(key) && (news.length === 0 || state.steps.has(turn))) break;
        const shown = await record.once(key, z.array(z.int()), ({ emit }) => {
          const said = news.map(({ seq }) => seq);
          emit({ kind: 'messages_heard', ...actorOf(grant), step, said });
          return said;
        });
        for (const each of state.said) if (shown.includes(each.seq)) heard.push({ ...each, step });
      }
      return word(heard.filter((each) => each.step === step));
    },
  };
}
