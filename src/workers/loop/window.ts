/** Keeps a conversation within its model's context window, and cheap. Each change of view is a recorded step. */

import { type Halt, isHalt, pause } from '../../core/halt.ts';
import type { Exchange, Prompt } from '../../core/model.ts';
import { promptBytes } from '../../core/prompt-size.ts';
import { orHalt } from '../../core/results/common.ts';
import type { Answer } from '../../core/results/conversation.ts';
import { type HistoryView, viewSchema } from '../../core/results/conversation.ts';
import type { StepKey } from '../../core/steps.ts';
import { keys } from '../../core/steps.ts';
import { ask } from '../../egress/ask.ts';
import type { Egress } from '../../egress/egress.ts';
import type { Question } from '../../egress/question.ts';
import { BYTES_PER_TOKEN } from '../../egress/size.ts';
import { actorOf } from '../../policy/authority/grant.ts';
import { fence } from '../../policy/injection/fence.ts';
import { escapeOperatorTag } from '../../policy/injection/operator-tag.ts';
import { quarantineFenced } from '../../policy/injection/quarantine.ts';
import { applyView, compact, type Room, SUMMARY_SHARE, WHOLE } from '../../policy/models/compaction.ts';
import { listSteps, summarise } from './summary.ts';

/** Our token counts are estimates. */
const USABLE_SHARE = 0.9;
/** After an overflow, the window is taken to be this share of what was sent. */
const SHRINK = 0.7;
const SMALLEST_OUTPUT = 512;
/** With less than this for its history, a model would never see a result. */
const SMALLEST_ROOM_BYTES = 1500;

type TurnQuestion = Omit<Question, 'prompt'>;

export interface Window {
  /** Asks for the next turn of `history`, which only ever grows. */
  ask(question: TurnQuestion, history: readonly Exchange[]): Promise<Answer | Halt>;
}

/** `recap` gives what the operator said during the first so many exchanges, which is never left out with them. */
export function openWindow(
  egress: Egress,
  opening: Omit<Prompt, 'history'>,
  recap: (exchanges: number) => string | undefined,
): Window {
  const { record, project } = egress;
  let fixedBytes = promptBytes({ ...opening, history: [] });
  let view = WHOLE;
  let shown: Exchange[] = [];
  let task = opening.task;
  /** The window as overflows and answers have shown it. It is not recorded: the operator may enlarge it. */
  let learned = Infinity;
  let bytesPerToken = BYTES_PER_TOKEN;

  function show(next: HistoryView, history: readonly Exchange[]): void {
    view = next;
    shown = applyView(history, next);
    const kept = [opening.task, recap(next.start)].filter(Boolean).join('\n\n');
    fixedBytes = promptBytes({ ...opening, task: kept, history: [] });
    const notes = next.summary && escapeOperatorTag(quarantineFenced(fence('notes', next.summary)).text);
    task = notes ? `${kept}\n\n## Notes on your first ${next.start} steps, which no longer fit\n\n${notes}` : kept;
  }

  /** Replies get a quarter of a window, or less where the task leaves little of it. */
  function divide(window: number, maxTokens: number): { maxOutput: number; bytes: number } {
    const free = window - fixedBytes / bytesPerToken;
    const maxOutput = Math.floor(Math.min(maxTokens, Math.max(SMALLEST_OUTPUT, Math.min(window / 4, free / 2))));
    return { maxOutput, bytes: (free - maxOutput) * USABLE_SHARE * bytesPerToken };
  }

  /** Only the tier's own window can rule a request out unsent: what overflows have shown is a guess. */
  function sizeUp({ route, earlier }: TurnQuestion): { maxOutput: number; room: Room; full: boolean } {
    const endpoints = project.models.tiers[route.tier];
    const { contextWindow = Infinity, maxTokens = Infinity } = endpoints?.[earlier?.alt ?? 0] ?? endpoints?.[0] ?? {};
    const { maxOutput, bytes } = divide(Math.min(learned, contextWindow), maxTokens);
    const full = divide(contextWindow, maxTokens).bytes < SMALLEST_ROOM_BYTES;
    return { maxOutput, room: { bytes: Math.max(SMALLEST_ROOM_BYTES, bytes), bytesPerToken }, full };
  }

  /** The recorded view under `key`, or a new one if the turn is still to be asked and needs it. */
  async function nextView(
    question: Question,
    key: StepKey,
    history: readonly Exchange[],
    overflow: Halt | undefined,
  ): Promise<HistoryView | Halt | undefined> {
    if (record.state.steps.has(key)) return record.recall(key, orHalt(viewSchema));
    if (record.state.steps.has(question.key)) return undefined;
    const { room, full } = sizeUp(question);
    const next = compact(history, shown, view, room);
    if (!next) return undefined;
    if (full) return overflow ?? noRoom(question);
    return record.once(key, orHalt(viewSchema), async (step) => {
      const asked = { ...question, key: keys.summary(key), earlier: withoutMeasure(question) };
      const summary = await summaryOf(asked, history.slice(view.start, next.start), room, overflow !== undefined);
      if (isHalt(summary)) return summary;
      const facts = { masked: next.masked, left_out: next.start, cause: overflow ? 'overflow' : 'size' } as const;
      step.emit({ kind: 'context_compacted', ...actorOf(question.caller), step: question.caller.step, ...facts });
      return { ...next, summary };
    });
  }

  /** After an overflow it is made without a model call, which could overflow too. */
  async function summaryOf(
    question: Question,
    exchanges: readonly Exchange[],
    room: Room,
    overflowed: boolean,
  ): Promise<string | Halt | undefined> {
    if (exchanges.length === 0) return view.summary;
    const characters = { summary: (room.bytes * SUMMARY_SHARE) / 2, record: room.bytes / 2 };
    const leftOut = { exchanges, earlier: view.summary, characters };
    return overflowed ? listSteps(leftOut) : summarise(egress, question, leftOut);
  }

  return {
    async ask(given: TurnQuestion, history: readonly Exchange[]): Promise<Answer | Halt> {
      shown.push(...history.slice(view.start + shown.length));
      let turn = given;
      let overflow: Halt | undefined;
      let sent = { bytes: Infinity, maxOutput: Infinity };
      let changes = 1;
      while (true) {
        const { maxOutput } = sizeUp(turn);
        const question = { ...turn, maxOutput, prompt: { ...opening, task, history: shown } };
        const changed = await nextView(question, keys.view(turn.key, changes), history, overflow);
        if (isHalt(changed)) return changed;
        if (changed) {
          show(changed, history);
          turn = { ...turn, earlier: withoutMeasure(turn) };
          changes++;
          continue;
        }
        const bytes = promptBytes(question.prompt);
        const smaller = bytes < sent.bytes || maxOutput < sent.maxOutput;
        if (overflow && !smaller) return overflow;
        const answer = await ask(egress, question);
        if (answer.kind === 'answer') {
          const { measure } = answer;
          if (measure?.tokens) bytesPerToken = Math.min(4, Math.max(1, measure.bytes / measure.tokens));
          learned = Math.max(learned, bytes / bytesPerToken + maxOutput);
          return answer;
        }
        if (answer.stop !== 'context_overflow') return answer;
        overflow = answer;
        sent = { bytes, maxOutput };
        learned = Math.min(learned, bytes / bytesPerToken + maxOutput) * SHRINK;
      }
    },
  };
}

/** What a server counted no longer describes the start of the prompt. */
function withoutMeasure({ earlier }: TurnQuestion): Answer | undefined {
  return earlier && { ...earlier, measure: undefined };
}

function noRoom({ route }: TurnQuestion): Halt {
  return pause('context_overflow', {
    summary: `the task and its tools fill the context window of tier ${route.tier}, leaving no room for any result`,
    advice: { kind: 'raise_window' },
  });
}
