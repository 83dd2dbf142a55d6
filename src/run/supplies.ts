/** Turns `--env` and `--setup` into what a run's commands get, and into what its sieve withholds. */
import type { Supplies } from '../change/services.ts';
import { OperatorError } from '../core/problem.ts';
import { listSecretValues } from '../policy/secrets/variables.ts';
import type { Supervision } from './options.ts';
import type { Place } from './setup.ts';
import { resolveVariables } from './variables.ts';

export function requireSetup(command: string | undefined): void {
  if (command?.trim() === '') throw new OperatorError('usage', '--setup is empty. Give it a command, or leave it out.');
}

export function supplyPlace<P extends Place>(
  place: P,
  { env, variables = [], setup }: Pick<Supervision, 'env' | 'variables' | 'setup'>,
  { trusted, revision }: { readonly trusted: boolean; readonly revision?: number },
): P {
  requireSetup(setup);
  const values = resolveVariables(variables, env);
  const supplies: Supplies = {
    variables: values,
    setup: setup ? { command: setup, trusted } : undefined,
    host: env,
    revision,
  };
  return { ...place, supplies, secrets: [...(place.secrets ?? []), ...listSecretValues(Object.entries(values))] };
}
