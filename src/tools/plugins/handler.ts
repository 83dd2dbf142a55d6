/** Runs a plugin's handler in this process, within its time limit. */
import { clip } from '../../core/clip.ts';
import { errorMessage, OperatorError } from '../../core/problem.ts';
import { type Refusal, refuse } from '../../core/refusal.ts';
import type { Tool, ToolOutput } from '../tool.ts';
import type { PluginContext } from './define.ts';
import { MAX_ERROR_CHARACTERS, type Perform, toOutput } from './schema-tool.ts';

/** How long a handler has to stop once its signal aborts. */
const GRACE_MILLISECONDS = 2000;

export interface Handler extends Omit<Tool, 'bind'> {
  readonly timeoutSeconds: number;
  run(args: unknown, context: PluginContext): unknown;
}

type Ending = ToolOutput | Refusal;

export function performInProcess(tool: Handler): Perform {
  return (args, { external, signal }, sideEffect) =>
    external({
      sideEffect,
      work: ({ root }) => callWithinLimit(tool, structuredClone(args), { workspace: root, signal }),
    });
}

async function callWithinLimit(tool: Handler, args: unknown, { workspace, signal }: PluginContext): Promise<Ending> {
  signal.throwIfAborted();
  const limit = new AbortController();
  const abort = (): void => limit.abort(signal.reason);
  const timers = [setTimeout(abort, tool.timeoutSeconds * 1000)];
  signal.addEventListener('abort', abort);
  const abandoned = new Promise<undefined>((giveUp) => {
    limit.signal.addEventListener('abort', () => timers.push(setTimeout(() => giveUp(undefined), GRACE_MILLISECONDS)));
  });
  const ending = await Promise.race([call(tool, args, { workspace, signal: limit.signal }), abandoned]);
  signal.removeEventListener('abort', abort);
  timers.forEach(clearTimeout);
  if (ending && !limit.signal.aborted) return ending;
  signal.throwIfAborted();
  const late = `${tool.name} passed its time limit of ${tool.timeoutSeconds} s`;
  if (tool.effect === 'read') return refuse('tool_exception', `${late}.`);
  if (ending) return refuse('tool_exception', `${late} and was stopped. It may have partly taken effect.`);
  // Code in this process cannot be killed, and what it wrote from here on would pass for the operator's own edits.
  throw new OperatorError('tool.runaway', `${late} and did not stop when told to, so the run was stopped.`);
}

async function call(tool: Handler, args: unknown, context: PluginContext): Promise<Ending> {
  try {
    const value = await tool.run(args, context);
    return toOutput(typeof value === 'string' ? value : JSON.stringify(value));
  } catch (error) {
    return refuse('tool_exception', clip(errorMessage(error), MAX_ERROR_CHARACTERS));
  }
}
