/**
 * The flags that `do --save` keeps for a checkout. They lie in the user's own configuration under the checkout's path,
 * because an archive can bring any file of a repository, its .git included.
 */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { quote } from 'shlex';
import * as z from 'zod';
import { followLinks, isInside } from '../../config/documents/source-file.ts';
import { userConfigFolder } from '../../config/models/user-models.ts';
import { sha256 } from '../../core/hash.ts';
import { OperatorError } from '../../core/problem.ts';
import { replaceFile } from '../../core/replace-file.ts';
import { texts } from '../../core/results/common.ts';
import { holdsSecret, mergeVariables, type Variable, variablesSchema } from '../../run/variables.ts';

const savedSchema = z.object({
  checks: texts.optional(),
  setup: z.string().optional(),
  variables: variablesSchema.optional(),
  includeIgnored: texts.optional(),
  allowRead: texts.optional(),
  allowNetwork: z.union([z.boolean(), texts]).optional(),
});
export type Savable = z.infer<typeof savedSchema>;

const FORGET = 'harnessie do --forget';

/** Undefined where the repository holds the user's configuration, as one of dotfiles does. */
function fileFor(root: string, env: NodeJS.ProcessEnv): string | undefined {
  const file = join(userConfigFolder(env), 'repositories', `${sha256(root).slice(0, 32)}.json`);
  return isInside(root, followLinks(file)) ? undefined : file;
}

export function loadSaved(root: string, env: NodeJS.ProcessEnv): Savable {
  const file = fileFor(root, env);
  if (file === undefined || !fs.existsSync(file)) return {};
  try {
    return savedSchema.parse(JSON.parse(new TextDecoder().decode(fs.readFileSync(file))));
  } catch {
    throw new OperatorError('saved.invalid', `The saved flags in ${file} cannot be read.`, { next: FORGET });
  }
}

/** Gives what to tell the operator. */
export function save(root: string, env: NodeJS.ProcessEnv, flags: Savable): string[] {
  const file = fileFor(root, env);
  if (file === undefined) {
    const message = `${userConfigFolder(env)} lies in this repository, whose content could then set flags. Point XDG_CONFIG_HOME elsewhere to save them.`;
    throw new OperatorError('saved.inside', message);
  }
  const secrets = flags.variables?.filter(holdsSecret) ?? [];
  const byName = secrets.map(({ name }): Variable => ({ from: 'environment', name }));
  const kept = savedSchema.parse({ ...flags, variables: mergeVariables(flags.variables, byName) });
  if (spell(kept) === '') {
    const message =
      '--save keeps --check, --setup, --env, --include-ignored, --allow-read, --allow-host and --allow-network, and none was given.';
    throw new OperatorError('usage', message);
  }
  fs.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  replaceFile(file, `${JSON.stringify({ root, ...kept }, null, 2)}\n`);
  return [
    `Saved for this repository: ${spell(kept)}. To drop them: ${FORGET}`,
    ...secrets.map(
      ({ name }) => `The value of ${name} is secret and was not saved, so later runs take it from your environment.`,
    ),
  ];
}

export function forget(root: string, env: NodeJS.ProcessEnv): string[] {
  const file = fileFor(root, env);
  if (file === undefined || !fs.existsSync(file)) return ['No flags are saved for this repository.'];
  fs.rmSync(file);
  return ['The saved flags are dropped.'];
}

export function describeSaved(saved: Savable): string[] {
  const flags = spell(saved);
  return flags === '' ? [] : [`Saved flags are in use where you gave no other: ${flags}. To drop them: ${FORGET}`];
}

/** What is given replaces what was there, except that variables and paths add up. */
export function overlay<T extends Savable>(earlier: Partial<T>, given: T): T {
  const set = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  return {
    ...given,
    ...earlier,
    ...set,
    variables: mergeVariables(earlier.variables, given.variables),
    includeIgnored: [...new Set([earlier.includeIgnored ?? [], given.includeIgnored ?? []].flat())],
    allowRead: [...new Set([earlier.allowRead ?? [], given.allowRead ?? []].flat())],
  };
}

function spell({ checks, setup, variables = [], includeIgnored = [], allowRead = [], allowNetwork }: Savable): string {
  const each = (flag: string, values: readonly string[]): string[] => values.map((value) => `${flag} ${quote(value)}`);
  return [
    checks?.length === 0 ? '--no-checks' : each('--check', checks ?? []),
    each('--setup', setup === undefined ? [] : [setup]),
    each(
      '--env',
      variables.map((variable) => variable.name + (variable.from === 'flag' ? `=${variable.value}` : '')),
    ),
    each('--include-ignored', includeIgnored),
    each('--allow-read', allowRead),
    allowNetwork === true ? '--allow-network' : each('--allow-host', allowNetwork || []),
  ]
    .flat()
    .join(' ');
}
