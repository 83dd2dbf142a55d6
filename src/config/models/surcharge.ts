/** The table lists the price of a vendor's standard service, and some request fields ask for a dearer one. */
import type { WrittenEndpoint } from './schema.ts';

type Fields = Readonly<Record<string, unknown>>;

/** The values of each such field that cost no more. */
const STANDARD: Readonly<Record<string, readonly unknown[]>> = {
  service_tier: ['default', 'flex', 'standard', 'standard_only'],
  speed: ['standard', null],
  inference_geo: ['global', null],
};

/** The field of `extra` under which the table's price may be too low. */
export function findSurcharge({ provider, extra = {} }: WrittenEndpoint): string | undefined {
  // Anthropic's priority capacity is paid for in advance.
  const names = Object.keys(STANDARD).filter((name) => name !== 'service_tier' || provider !== 'anthropic');
  return names.find((name) => name in extra && !STANDARD[name]?.includes(extra[name]));
}

/** Adds a vendor's `limit` to `extra`, at any depth. `extra` may lower a number in it, and not raise one. */
export function holdToPrice(extra: Fields, limit: Fields): Fields {
  const held = Object.entries(limit).map(([name, value]) => {
    const own = extra[name];
    if (typeof value === 'object') return [name, holdToPrice(Object(own), Object(value))];
    if (typeof value === 'number') return [name, Number(own ?? value) < value ? own : value];
    return [name, own === undefined ? value : own];
  });
  return { ...extra, ...Object.fromEntries(held) };
}
