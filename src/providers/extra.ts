import { FIXED_FIELDS } from '../core/providers.ts';
import { asCount, asFields, type Fields, isFields } from './json.ts';

/** These may lower the cap, which is then sent under the protocol's own name. */
const OUR_CAPS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens'];
/** The names under which servers take an output cap, at any depth. */
const CAP = /^(max_?(completion_?|output_?|new_?)?tokens|n_predict|num_predict)$/i;

const LEAST_THINKING_TOKENS = 1024;

/** The cap to send: `extra` may lower the one that the budget reserved. */
export function outputCap(reserved: number, extra: Fields): number {
  return Math.min(reserved, ...OUR_CAPS.map((name) => asCount(extra[name]) || reserved));
}

/** Lays a tier's `extra` over a request body. A null removes the field. An object keeps our effort unless it has one. */
export function applyExtra(body: Fields, extra: Fields, cap: number): Record<string, unknown> {
  const allowed = Object.entries(clampCaps(fitThinking(extra, cap), cap)).filter(
    ([name]) => !FIXED_FIELDS.has(name) && !OUR_CAPS.includes(name),
  );
  const laid = allowed.map(([name, value]) => {
    const { effort } = asFields(body[name]);
    return [name, effort && isFields(value) ? { effort, ...value } : value];
  });
  return Object.fromEntries(Object.entries({ ...body, ...Object.fromEntries(laid) }).filter(([, v]) => v !== null));
}

/** The server refuses a thinking budget that is not below the output cap, or is under its minimum. */
export function fitThinking(extra: Fields, cap: number): Fields {
  const { thinking } = extra;
  if (!isFields(thinking) || (asCount(thinking.budget_tokens) ?? 0) < cap) return extra;
  // Half the cap is left for the answer.
  const budget = Math.floor(cap / 2);
  return { ...extra, thinking: budget < LEAST_THINKING_TOKENS ? null : { ...thinking, budget_tokens: budget } };
}

function clampCaps(fields: Fields, cap: number): Fields {
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]) => {
      if (isFields(value)) return [name, clampCaps(value, cap)];
      // Zero and negative caps mean "no limit" to some servers.
      return [name, CAP.test(name) && value !== null ? Math.min(asCount(value) || cap, cap) : value];
    }),
  );
}
