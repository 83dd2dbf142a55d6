import { expect, test, vi } from 'vitest';
import { requireSandbox } from './preflight.ts';

test.each([
  [['a.test'], undefined, /docker sandbox cannot enforce/],
  [['a.test'], true, /^$/],
  [true, undefined, /^$/],
])('a run with the network %j, where enforcesHosts is %s', async (allowNetwork, enforcesHosts, summary) => {
  const run = {
    workflow: { phases: [{ name: 'build', allowNetwork, gate: { checks: [{}] } }] },
    record: { emit: vi.fn(), state: { phases: new Map() } },
    sandbox: async () => ({ kind: 'admitted', sandbox: { name: 'docker' }, notes: [], enforcesHosts }),
  };
  expect((await requireSandbox(run))?.summary ?? '').toMatch(summary);
});
