/** The variables of an outside agent. It is another maker's program, so it holds no secret of the operator's. */

import type { ChangeServices } from '../../change/services.ts';
import { isSecretVariable } from '../../policy/secrets/variables.ts';

/** Nothing else listens in the sandbox's own network when the agent starts, and few tests would pick this port. */
export const GATEWAY_PORT = 29_417;
export const GATEWAY_URL = `http://127.0.0.1:${GATEWAY_PORT}`;
export const DUMMY_KEY = 'harnessie';

/** Claude Code works unattended as root only where it is told that it is confined. */
export const CONFINED = { IS_SANDBOX: '1' };

export const COMMAND_VARIABLES = {
  OPENAI_BASE_URL: `${GATEWAY_URL}/v1`,
  OPENAI_API_BASE: `${GATEWAY_URL}/v1`,
  OPENAI_API_KEY: DUMMY_KEY,
  ANTHROPIC_BASE_URL: GATEWAY_URL,
  ANTHROPIC_API_KEY: DUMMY_KEY,
};

/** These would lead it past the gateway, to nowhere. */
const ROUTING = /^(OPENAI|ANTHROPIC)_|_PROXY$|^HOME$/i;

/** Those of `--env` that are no secret, by name or by value. The project's tests may need them. */
export function shareVariables({ supplies, record }: ChangeServices): Record<string, string> {
  const isPlain = ([name, value]: [string, string]): boolean =>
    !ROUTING.test(name) && !isSecretVariable(name, value) && record.boundary.sieve.sift(value).text === value;
  return Object.fromEntries(Object.entries(supplies?.variables ?? {}).filter(isPlain));
}
