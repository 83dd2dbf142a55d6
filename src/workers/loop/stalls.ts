/** Notices a conversation that has stopped getting anywhere, and nudges it before that. */

import { clip } from '../../core/clip.ts';
import type { Turn } from '../../core/model.ts';
import type { Dispatched, Stall } from '../../core/results/conversation.ts';

const MAX_IDLE_TURNS = 2;
const MAX_PAUSED_TURNS = 5;
const MAX_SAME_FAILURES = 3;
const COMPARED_CHARACTERS = 120;
const WARN_AT_STEPS_LEFT = 2;

interface Watch {
  afterTurn(turn: Turn): Stall | undefined;
  afterCall(tool: string, reply: Dispatched): Stall | undefined;
}

export function watchForStalls(): Watch {
  const streaks = { idle: 0, errors: 0, paused: 0, failures: 0 };
  let lastFailure = '';
  /** The model has seen none of a turn's refusals while it makes that turn's calls. */
  const failuresOfTurn = new Set<string>();
  return {
    afterTurn({ stop, calls, text }: Turn): Stall | undefined {
      failuresOfTurn.clear();
      const said = text.trim() ? `. It said: ${clip(text.trim(), 600)}` : '';
      if (stop === 'refusal') return { stop, detail: `the provider refused to answer${said}` };
      streaks.errors = stop === 'error' ? streaks.errors + 1 : 0;
      streaks.paused = stop === 'pause_turn' ? streaks.paused + 1 : 0;
      if (stop === 'tool_use' && calls.length > 0) streaks.idle = 0;
      else if (stop !== 'error' && stop !== 'pause_turn') streaks.idle++;
      if (streaks.errors >= 2) return { stop: 'model_error', detail: `the model failed twice running${said}` };
      if (streaks.idle < MAX_IDLE_TURNS && streaks.paused < MAX_PAUSED_TURNS) return undefined;
      if (stop !== 'max_tokens')
        return { stop: 'no_action', detail: `it called no tool, even after a reminder${said}` };
      return { stop: 'no_action', detail: `its replies were cut off${said}`, advice: { kind: 'raise_output' } };
    },
    afterCall(tool: string, { ok, content, error }: Dispatched): Stall | undefined {
      const failure = ok ? '' : `${tool} ${content.slice(0, COMPARED_CHARACTERS)}`;
      if (!ok && failuresOfTurn.has(failure)) return undefined;
      failuresOfTurn.add(failure);
      streaks.failures = failure === lastFailure ? streaks.failures + 1 : 1;
      lastFailure = failure;
      if (ok || streaks.failures < MAX_SAME_FAILURES) return undefined;
      const detail = `${tool.slice(0, 80)} failed the same way three times: ${clip(content, 600)}`;
      return { stop: 'stuck', detail, badArguments: error === 'bad_arguments' || error === 'malformed_arguments' };
    },
  };
}

/** What the harness says after a turn, besides the replies to its calls. */
export function noteFor({ stop, calls }: Turn, finish: string, stepsLeft: number): string | undefined {
  if (stop === 'max_tokens') return 'Your reply reached the output limit, so none of it ran. Do less in one call.';
  if (stop === 'pause_turn' || stop === 'error') return 'Go on.';
  if (calls.length === 0) return `Only tool calls count. Call a tool to go on, or ${finish} if you have finished.`;
  return stepsLeft === WARN_AT_STEPS_LEFT ? `Only ${stepsLeft} turns are left. Call ${finish} by the last.` : undefined;
}
