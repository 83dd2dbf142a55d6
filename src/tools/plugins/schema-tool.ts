/** A tool that someone else wrote, a plugin's or an MCP server's. A JSON Schema describes its arguments. */
import { runInNewContext } from 'node:vm';
import type { Ajv, ErrorObject, ValidateFunction } from 'ajv';
import { clip } from '../../core/clip.ts';
import { errorMessage } from '../../core/problem.ts';
import { type Refusal, refuse } from '../../core/refusal.ts';
import { output, type Tool, type ToolContext, type ToolOutput } from '../tool.ts';

/** Bounds the work of filtering a result. Dispatch clips what is left to what a model is shown. */
const MAX_RESULT_CHARACTERS = 1_000_000;
export const MAX_ERROR_CHARACTERS = 4000;
const MAX_CHECK_MILLISECONDS = 2000;

/** `sideEffect` describes a call that does more than read. */
export type Perform = (args: unknown, context: ToolContext, sideEffect?: string) => Promise<ToolOutput | Refusal>;

const validators = new Map<boolean, Promise<Pick<Ajv, 'compile'>>>();

/** Throws when `parameters` is not a schema that can be enforced. */
export async function defineSchemaTool(facts: Omit<Tool, 'bind'>, perform: Perform): Promise<Tool> {
  // Some servers reject the dialect marker.
  const { $schema: dialect, ...parameters } = facts.parameters;
  const fits = await compile(parameters, String(dialect).includes('draft-07'));
  return {
    ...facts,
    parameters,
    bind(args) {
      const fault = findFault(fits, args);
      if (fault !== undefined) return refuse('bad_arguments', fault);
      const sideEffect = facts.effect === 'read' ? undefined : `${facts.name} ${JSON.stringify(args)}`;
      return { kind: 'bound', run: (context) => perform(args, context, sideEffect) };
    },
  };
}

export function toOutput(text: string | undefined): ToolOutput {
  return output(clip(text || '(no output)', MAX_RESULT_CHARACTERS).toWellFormed());
}

/** A stranger's pattern can backtrack for ever, and only a script's time limit interrupts that. */
function findFault(fits: ValidateFunction, args: unknown): string | undefined {
  try {
    if (runInNewContext('fits(args)', { fits, args }, { timeout: MAX_CHECK_MILLISECONDS })) return undefined;
    return (fits.errors ?? []).slice(0, 10).map(describeFault).join('; ');
  } catch (error) {
    return `The tool's schema could not be checked against these arguments: ${errorMessage(error)}`;
  }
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
