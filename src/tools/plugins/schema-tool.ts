/** A tool that someone else wrote: its arguments are described by a JSON Schema, and it runs outside the sandbox. */
import type { Ajv, ErrorObject, ValidateFunction } from 'ajv';
import { clip } from '../../core/clip.ts';
import { errorMessage, OperatorError } from '../../core/problem.ts';
import { type Refusal, refuse } from '../../core/refusal.ts';
import { output, type Tool, type ToolOutput } from '../tool.ts';
import type { PluginContext } from './define.ts';

/** Bounds the work of filtering a result. Dispatch clips what is left to what a model is shown. */
const MAX_RESULT_CHARACTERS = 1_000_000;
const MAX_ERROR_CHARACTERS = 4000;
/** How long a handler has to stop once its signal aborts. */
const GRACE_MILLISECONDS = 2000;

export interface SchemaTool extends Omit<Tool, 'bind' | 'provenance'> {
  readonly provenance: string;
  readonly timeoutSeconds: number;
  run(args: unknown, context: PluginContext): unknown;
}

type Ending = ToolOutput | Refusal;

const validators = new Map<boolean, Promise<Pick<Ajv, 'compile'>>>();

/** Throws when `parameters` is not a schema that can be enforced. */
export async function defineSchemaTool(declared: SchemaTool): Promise<Tool> {
  const { timeoutSeconds: _, run: __, ...facts } = declared;
  // Some servers reject the dialect marker.
  const { $schema: dialect, ...parameters } = facts.parameters;
  const fits = await compile(parameters, String(dialect).includes('draft-07'));
  return {
    ...facts,
    parameters,
    bind(args) {
      if (!fits(args)) return refuse('bad_arguments', (fits.errors ?? []).slice(0, 10).map(describeFault).join('; '));
      return {
        kind: 'bound',
        run: ({ external, signal }) =>
          external({
            sideEffect: facts.effect === 'read' ? undefined : `${facts.name} ${JSON.stringify(args)}`,
            work: ({ root }) => callWithinLimit(declared, structuredClone(args), { workspace: root, signal }),
          }),
      };
    },
  };
}

async function compile(schema: Record<string, unknown>, draft07: boolean): Promise<ValidateFunction> {
  // Such a validator answers with a promise, which would read as a pass.
  if (schema.$async) throw new Error('$async schemas are not supported');
  const options = { strict: false, allErrors: true, validateFormats: false, addUsedSchema: false, ownProperties: true };
  const validator =
    validators.get(draft07) ??
    (draft07
      ? import('ajv').then(({ Ajv }) => new Ajv(options))
      : import('ajv/dist/2020.js').then(({ Ajv2020 }) => new Ajv2020(options)));
  validators.set(draft07, validator);
  return (await validator).compile(schema);
}

function describeFault({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.allowedValues;
  const place = instancePath.slice(1).replaceAll('/', '.') || 'arguments';
  return `${place}: ${message}${detail === undefined ? '' : ` (${JSON.stringify(detail)})`}`;
}

async function callWithinLimit(tool: SchemaTool, args: unknown, { workspace, signal }: PluginContext): Promise<Ending> {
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

async function call(tool: SchemaTool, args: unknown, context: PluginContext): Promise<Ending> {
  try {
    const value = await tool.run(args, context);
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return output(clip(text || '(no output)', MAX_RESULT_CHARACTERS).toWellFormed());
  } catch (error) {
    return refuse('tool_exception', clip(errorMessage(error), MAX_ERROR_CHARACTERS));
  }
}
