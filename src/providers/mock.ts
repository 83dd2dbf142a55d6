import { setTimeout as sleep } from 'node:timers/promises';
import type { Brain, Caller, Reply, Script, ScriptedConversation, ScriptTurn } from '../core/model.ts';

const UNSCRIPTED: ScriptTurn = { content: 'done' };
const NO_EXAM: ScriptTurn = { tool: 'task_complete', args: { report: 'The script sets no exam.' } };

/** A scripted model. `turnsTaken` turns of the shared queue are skipped. */
export function openMock(script: Script | undefined, turnsTaken: number): Brain {
  let next = turnsTaken;
  return {
    async send({ caller }, signal): Promise<Reply> {
      signal.throwIfAborted();
      const conversation = script?.conversations.find(({ when }) => matches(when, caller));
      const examines = caller.role === 'examiner';
      const queued = conversation || examines ? undefined : script?.queue[next];
      if (queued) next += 1;
      const turn = queued ?? conversation?.turns[caller.step - 1] ?? (examines ? NO_EXAM : UNSCRIPTED);
      const reply = play(turn, queued ? next : caller.step);
      if (turn.delayMs) await sleep(turn.delayMs, undefined, { signal });
      return queued ? { ...reply, queued: true } : reply;
    },
  };
}

/** An examiner takes only turns that name its role, so a script that knows of no exam plays as it is written. */
function matches(when: ScriptedConversation['when'], caller: Caller): boolean {
  if (caller.role === 'examiner' && when.role !== 'examiner') return false;
  return (['role', 'agent', 'phase', 'packet', 'attempt'] as const).every(
    (field) => when[field] === undefined || when[field] === caller[field],
  );
}

function play(turn: ScriptTurn, position: number): Reply {
  const calls = turn.tool ? [{ id: turn.id ?? `call_${position}`, name: turn.tool, args: turn.args ?? {} }] : [];
  const stop = turn.stopReason ?? 'end_turn';
  return {
    kind: 'reply',
    turn: { text: turn.content ?? '', calls, stop: turn.tool && stop === 'end_turn' ? 'tool_use' : stop },
    usage: { input: turn.inputTokens ?? 0, output: turn.outputTokens ?? 0, cacheRead: 0, cacheWrite: 0 },
    repairs: [],
  };
}
