import { holdsSecret, parseVariables, type Variable } from '../run/variables.ts';

/** Reads `--env`. A title takes the place of this process's arguments in every process list. */
export function takeVariables(flags: readonly string[] | undefined): Variable[] {
  const variables = parseVariables(flags);
  if (variables.some(holdsSecret)) process.title = 'harnessie';
  return variables;
}
