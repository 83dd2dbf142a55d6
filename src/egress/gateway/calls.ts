/** Records an outside agent's turns and tool calls as our own worker's are, for the viewer and the audit to show. */

import { clip } from '../../core/clip.ts';
import type { RunEvent } from '../../core/events.ts';
import { mapStrings } from '../../core/map-strings.ts';
import type { ToolCall } from '../../core/model.ts';
import { type Answer, answerSchema, dispatchedSchema } from '../../core/results/conversation.ts';
import { keys, type StepKey } from '../../core/steps.ts';
import { actorOf } from '../../policy/authority/grant.ts';
import type { Recorder } from '../../store/recorder.ts';
import type { Priced } from '../meter.ts';
import type { Asker } from '../question.ts';
import { type CallResult, showOutput } from './wire.ts';

const STORED_CHARACTERS = 40_000;
const LOGGED_ARGUMENT_CHARACTERS = 2000;
const LOGGED_RESULT_CHARACTERS = 300;
const MAX_CALLS = 256;
const NO_RESULT = { ok: false, output: 'The agent sent no result for this call.' };

export interface CallLog {
  recordTurn(key: StepKey, alt: number, priced: Priced): Promise<void>;
  /** Logs those of a request's results that answer a call for the first time. */
  recordResults(results: readonly CallResult[]): Promise<void>;
  /** Logs the calls that were never answered. */
  close(): Promise<void>;
}

export function openCallLog(record: Recorder, caller: Omit<Asker['caller'], 'step'>): CallLog {
  const unanswered = new Map<StepKey, ToolCall>();
  // Sifted first, so that no cut hides a value from the sieve.
  const bound = (text: string): string => clip(record.boundary.sieve.sift(text).text, STORED_CHARACTERS);

  function recordCall(key: StepKey, { name, args }: ToolCall, { ok, output }: Omit<CallResult, 'id'>): Promise<void> {
    unanswered.delete(key);
    const content = clip(showOutput(output), STORED_CHARACTERS);
    const event: RunEvent = {
      kind: 'tool_result',
      ...actorOf(caller),
      tool: name.slice(0, 80),
      provenance: 'outside',
      ok,
      arguments: clip(bound(JSON.stringify(args)), LOGGED_ARGUMENT_CHARACTERS),
      content: clip(content, LOGGED_RESULT_CHARACTERS),
    };
    return record.put(key, dispatchedSchema, { kind: 'dispatched', ok, content }, [event]);
  }

  return {
    recordTurn(key, alt, { reply: { turn }, event }): Promise<void> {
      const calls = turn.calls.slice(0, MAX_CALLS).map((call) => ({ ...call, args: mapStrings(call.args, bound) }));
      for (const [at, call] of calls.entries()) unanswered.set(keys.call(key, at + 1), call);
      const { model, provider } = event;
      const answer: Answer = { kind: 'answer', turn: { ...turn, text: bound(turn.text), calls }, alt, model, provider };
      return record.put(key, answerSchema, answer, [{ ...event, provenance: 'outside' }]);
    },
    async recordResults(results): Promise<void> {
      const left = [...results];
      // Some servers give many calls one id, so the latest call takes the latest result.
      const answered = [...unanswered].toReversed().flatMap(([key, call]) => {
        const at = left.findLastIndex(({ id }) => id === call.id);
        return at < 0 ? [] : left.splice(at, 1).map((result) => ({ key, call, result }));
      });
      await Promise.all(answered.toReversed().map(({ key, call, result }) => recordCall(key, call, result)));
    },
    async close(): Promise<void> {
      for (const [key, call] of unanswered) await recordCall(key, call, NO_RESULT);
    },
  };
}
