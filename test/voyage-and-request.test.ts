/** A run with both a change request and a staged voyage. The model is scripted. */
import { expect, test } from 'vitest';
import { approve, resume } from '../src/index.ts';
import { exits } from './support/project.ts';
import { stageVoyageAfterRequests } from './support/voyage-and-requests.ts';

async function setUp() {
  const { model, project } = await stageVoyageAfterRequests();
  const at = { root: project.root, env: project.env, runId: project.runId() };
  const [a, b] = project.events('change_request').map(({ ref }) => ref);
  const ledger = () => project.read('OWNERSHIP.yaml');
  const steps = {
    a: () => approve({ ...at, ref: a }),
    b: () => approve({ ...at, ref: b }),
    voyage: () => project.cli('approve-maiden', at.runId, 'build'),
    resume: () => resume(at),
    edit: () => project.write({ 'OWNERSHIP.yaml': `${ledger()}# mine\n` }),
  };
  return { model, project, steps, ledger };
}

test.each(['a resume b voyage', 'voyage a b'])('approving in the order %s', async (order) => {
  const { model, project, steps, ledger } = await setUp();
  const asked = model.requests.length;
  for (const step of order.split(' ')) await steps[step]();
  expect(
    ledger()
      .match(/\S+\.txt: \w+/g)
      ?.sort(),
  ).toEqual(['a.txt: bob', 'b.txt: bob', 'made.txt: alice']);
  expect(project.read('workspace/a.txt')).toBe('a\nmore\n');
  expect(model.requests).toHaveLength(asked);
  exits(await project.cli('audit', project.runId()), 0);
});

test.each(['edit a', 'a edit b'])("the operator's own edit still spoils the voyage: %s", async (order) => {
  const { project, steps } = await setUp();
  for (const step of order.split(' ')) await steps[step]();
  expect(exits(await steps.voyage(), 2).stderr).toContain('OWNERSHIP.yaml has changed');
  expect(project.has('workspace/made.txt')).toBe(false);
});
