/** A resume that changes the settings of a run on a cluster. The model is scripted. */
import { expect, test } from 'vitest';
import { answer } from '../fixtures/cases.ts';
import { packet, plan } from '../support/delegation.ts';
import { initRepository } from '../support/git-fixture.ts';
import { accept, done, write } from '../support/model-server.ts';
import { exits, makeFolder } from '../support/project.ts';
import { openCluster } from './cluster.ts';

const cluster = await openCluster();

test('a resume gives workers another check and an ignored file, and they judge the kept work', async () => {
  const model = await cluster.serve({
    orchestrator: plan(packet('n', { writes: ['index.js'] })),
    worker: [accept, write('index.js', 'exports.n = 5;'), done()],
  });
  const repository = cluster.enrol(makeFolder());
  const { git } = initRepository(repository.root, { 'index.js': '', '.gitignore': 'data\n' });
  repository.write({ data: '5\n' });
  const [queue, models] = [cluster.newQueue(), ['--model', 'm', '--base-url', cluster.url]];
  await cluster.worker(repository, { queue, flags: models });
  exits(await repository.cli('do', 'Five', ...models, '--no-exam', '--check', 'false', ...cluster.flags(queue)), 2);
  const turns = () => model.requests.filter(({ role }) => role === 'worker').length;
  const before = turns();
  const settings = ['--check', 'grep -f data index.js', '--include-ignored', 'data'];
  const { branch } = answer(await repository.cli('resume', 'last', ...settings, '--json'), 0);
  expect([git('diff', '--name-only', 'HEAD', branch).trim(), turns()]).toEqual(['index.js', before]);
});
