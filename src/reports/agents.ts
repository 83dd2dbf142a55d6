/** Where each outside agent's requests go, as the preview and `doctor` say it. */

import type { Preview } from '../run/options.ts';

export function describeAgents(rows: Preview['agents']): string[] {
  return [...new Set(rows.map(({ agent }) => agent))].map((name) => {
    const models = rows.filter(({ agent }) => agent === name).map(({ model, host }) => `${model} at ${host}`);
    const shown = /^\w+$/.test(name) ? name : JSON.stringify(name.length > 60 ? `${name.slice(0, 60)}…` : name);
    return `${shown}: its task and the code that it reads go to ${[...new Set(models)].join(', then ')}`;
  });
}
