/** The variables that `--env` passes to commands. The record holds only their names. */
import { scryptSync } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { OperatorError } from '../core/problem.ts';
import { replaceFile } from '../core/replace-file.ts';
import { isSecretVariable } from '../policy/secrets/variables.ts';
import { runPlaces } from '../store/places.ts';

export const variablesSchema = z
  .array(
    z.discriminatedUnion('from', [
      z.object({ from: z.literal('environment'), name: z.string() }),
      z.object({ from: z.literal('flag'), name: z.string(), value: z.string() }),
      // A secret that a flag gave. The shell's variable of that name may be another, such as the live database's.
      z.object({ from: z.literal('lost'), name: z.string() }),
    ]),
  )
  .readonly();
export type Variable = z.infer<typeof variablesSchema>[number];

const NAME = /^[A-Za-z_]\w*$/;
const RESERVED = /^(?:PATH|HOME|TMPDIR|PWD|OPTIND|UID|EUID|PPID|BASHOPTS|SHELLOPTS|HARNESSIE_HOOKS)$/;

/** Each is `NAME` or `NAME=VALUE`. No message repeats a value, nor what may be one. */
export function parseVariables(flags: readonly string[] = []): Variable[] {
  return flags.map((flag) => {
    const [name = ''] = flag.split('=', 1);
    if (!NAME.test(name) || flag.includes('\0')) {
      throw new OperatorError('usage', '--env takes NAME or NAME=VALUE. A name has only letters, digits and _.');
    }
    if (RESERVED.test(name)) throw new OperatorError('usage', `--env cannot pass ${name}, which the sandbox sets.`);
    return name === flag ? { from: 'environment', name } : { from: 'flag', name, value: flag.slice(name.length + 1) };
  });
}

/** Of two with one name, the later counts. */
export function mergeVariables(...lists: readonly (readonly Variable[] | undefined)[]): Variable[] {
  return [...new Map(lists.flatMap((list = []) => list).map((each) => [each.name, each])).values()];
}

export function resolveVariables(variables: readonly Variable[], env: NodeJS.ProcessEnv): Record<string, string> {
  const entries = variables.map((variable) => {
    const { name } = variable;
    if (variable.from === 'flag') return [name, variable.value];
    const value = variable.from === 'environment' && Object.hasOwn(env, name) ? env[name] : undefined;
    if (value !== undefined) return [name, value];
    const why = variable.from === 'lost' ? 'its value was not kept' : 'it is not set';
    const message = `Commands are to get ${name}, but ${why}. Repeat this command with --env ${name}=VALUE, or export ${name} and add --env ${name}.`;
    throw new OperatorError('env.missing', message);
  });
  return Object.fromEntries(entries);
}

/** Lets a resume tell that a value has changed. The prints lie in the run's owner-only folder, and never in its log. */
export function printVariables(id: string, values: Readonly<Record<string, string>>): Record<string, string> {
  const print = (name: string, value: string): string =>
    scryptSync(value, `${id} ${name}`, 16, { cost: 1024 }).toString('hex');
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, print(name, value)]));
}

export function holdsSecret(variable: Variable): boolean {
  return variable.from === 'flag' && isSecretVariable(variable.name, variable.value);
}

function fileOf(home: string, id: string): string {
  return join(runPlaces(home, id).private, 'variables.json');
}

/** In the run's owner-only folder, and without the secrets. */
export function keepVariables(home: string, id: string, variables: readonly Variable[]): void {
  if (variables.length === 0) return;
  const kept = variables.map((each): Variable => (holdsSecret(each) ? { from: 'lost', name: each.name } : each));
  fs.mkdirSync(runPlaces(home, id).private, { recursive: true, mode: 0o700 });
  replaceFile(fileOf(home, id), JSON.stringify(kept));
}

export function recallVariables(home: string, id: string, names: readonly string[] = []): Variable[] {
  const file = fileOf(home, id);
  const kept = fs.existsSync(file) ? variablesSchema.parse(JSON.parse(fs.readFileSync(file, 'utf8'))) : [];
  return names.map((name) => kept.find((each) => each.name === name) ?? { from: 'lost', name });
}
