/** Kills `do --best-of 2` while its contenders work, are tested and are compared. The model is scripted. */
import { expect, test } from 'vitest';
import { isComparison } from '../support/contenders.ts';
import { initRepository } from '../support/git-fixture.ts';
import { accept, done, serveModel, shell, verdict } from '../support/model-server.ts';
import { exits, makeFolder, modelsFor } from '../support/project.ts';
import { SAMPLING } from '../support/sample.ts';
import {
  chooseKills,
  followRun,
  type Kill,
  killAt,
  LATER_KEY,
  listAppends,
  SWEEP_TIMEOUT,
  sweep,
  turnsOf,
} from './kills.ts';

/** Each contender appends a line of its own, so a repeated effect shows, and so does another's work. */
async function openRepository() {
  const model = await serveModel({
    worker: ({ nth }) => [
      { calls: [accept, shell(`echo mark-${nth} >> a`)].flatMap(({ calls = [] }) => calls) },
      done(),
    ],
    verifier: (request) => (isComparison(request) ? verdict('unmet', 'met') : verdict()),
  });
  const folder = makeFolder();
  folder.write({ '../models.yaml': modelsFor(model.url) });
  const { git } = initRepository(folder.root, { a: 'first\n' });
  const { id, events } = followRun(folder);
  const flags = ['--check', 'grep mark a', '--no-plan', '--no-exam', '--best-of', '2', '--json'];
  return { model, folder, git, id, events, start: ['do', 'Mark a', '--models', '../models.yaml', ...flags] };
}

test(`contenders, killed at an append, all go on (${SAMPLING})`, { timeout: SWEEP_TIMEOUT }, async () => {
  const undisturbed = await openRepository();
  exits(await undisturbed.folder.cli(...undisturbed.start), 0);
  const log = undisturbed.events();
  const turns = turnsOf(log).sort();
  const appendsTo = (kind: string) =>
    listAppends('best-of', log.slice(0, log.findIndex((each) => each.kind === kind) + 1));
  const appends = appendsTo('contender_chosen').slice(appendsTo('contenders_started').length - 1);

  async function survive(kill: Kill) {
    const { model, folder, git, id, events, start } = await openRepository();
    expect((await killAt(folder, kill, ...start)).code, 'the kill must happen').toBeNull();
    const recorded = turnsOf(events()).length;
    folder.env.TEST_KEY = LATER_KEY;
    const { branch, phases } = JSON.parse(exits(await folder.cli('resume', id(), '--json'), 0).stdout);

    expect(git('show', `${branch}:a`).trim()).toMatch(/^first\nmark-\d+$/);
    expect(phases[0].best_of).toMatchObject([{ contenders: [{ result: 'lost' }, { result: 'won' }] }]);
    expect(turnsOf(events()).sort()).toEqual(turns);
    const later = model.requests.filter(({ headers }) => headers.authorization?.endsWith(LATER_KEY));
    expect(later.length, 'requests after the kill').toBe(turns.length - recorded);
  }

  await sweep(chooseKills(appends, { 'best-of': 2 }), survive);
});
