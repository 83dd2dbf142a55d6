import type { ChangedSettings } from '../core/events/settings.ts';

/** Such as `checks to ["npm test"]; env for DB_URL`. */
export function describeSettings({ env, ...others }: ChangedSettings = {}): string {
  const set = Object.entries(others)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name.replaceAll('_', '-')} to ${JSON.stringify(value)}`);
  return [...set, ...(env ? [`env for ${env.join(', ')}`] : [])].join('; ');
}
