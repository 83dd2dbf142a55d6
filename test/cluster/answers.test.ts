/** Questions, answers and dismissal through the shared log. The model is scripted. */
import { expect, test } from 'vitest';
import { answer } from '../fixtures/cases.ts';
import { initRepository } from '../support/git-fixture.ts';
import { call } from '../support/model-server.ts';
import { exits, makeFolder } from '../support/project.ts';
import { openCluster } from './cluster.ts';

const cluster = await openCluster();

test('a run on workers asks, is dismissed, is taken up again, and ends with an answer', async () => {
  const model = await cluster.serve({
    orchestrator: [call('ask_operator', { question: 'WHICH-ONE' }), call('submit_answer', { answer: 'IT-IS-FOUR' })],
  });
  const repository = cluster.enrol(makeFolder());
  initRepository(repository.root, { 'index.js': 'exports.five = 4;\n' });
  const [queue, models] = [cluster.newQueue(), ['--model', 'm', '--base-url', cluster.url]];
  await cluster.worker(repository, { queue, flags: models });
  const items = async () => answer(await repository.cli('inbox', '--json'), 0).items;
  const { run_id: id } = answer(
    await repository.cli('do', 'What is it?', ...models, ...cluster.flags(queue), '--json'),
    2,
  );
  exits(await repository.cli('dismiss', id), 0);
  expect(await items()).toEqual([]);
  exits(await repository.cli('resume', id), 2);
  expect(await items()).toMatchObject([{ kind: 'question', question: 'WHICH-ONE' }]);
  exits(await repository.cli('answer', id, 'goal', '--reply', 'THE-EXPORT'), 0);
  const ended = answer(await repository.cli('resume', id, '--json'), 0);
  expect(ended).toMatchObject({ status: 'answered', answer: 'IT-IS-FOUR', branch: null });
  expect(model.requests.map(({ notes }) => notes.join().includes('THE-EXPORT'))).toEqual([false, true]);
});
