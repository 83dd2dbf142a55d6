/** Kills `do` at log appends, from its start to its branch, and resumes. The model is scripted. */
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { packet, packetOf, plan } from '../support/delegation.ts';
import { accept, done, type Play, serveModel, shell } from '../support/model-server.ts';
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

/** Every command appends, so one that takes effect twice shows on the branch. */
const worker: Play = (request) => [
  { calls: [accept, shell(`echo mark >> ${packetOf(request)}`)].flatMap(({ calls = [] }) => calls) },
  done(),
];

/** A repository with an uncommitted file, and a plan of two parallel packets. */
async function openRepository() {
  const model = await serveModel({ orchestrator: plan(packet('a'), packet('b')), worker });
  const folder = makeFolder();
  const git = (...args: string[]) => execFileSync('git', args, { cwd: folder.root, env: folder.env, encoding: 'utf8' });
  const prices = { cost_per_mtok_in: 1, cost_per_mtok_out: 1 };
  folder.write({ a: 'first\n', '../models.yaml': modelsFor(model.url, prices) });
  git('init', '-qb', 'main');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '-qm', 'Start');
  folder.write({ draft: 'mine\n' });
  git('add', 'draft');

  const { id, events } = followRun(folder);
  /** The branch with its commits, and all that the operator had. */
  const outcome = (branch: string) => ({
    files: git('grep', '', branch).replaceAll(`${branch}:`, ''),
    commits: git('log', '--format=%s', branch).split('\n').sort(),
    refs: git('for-each-ref', '--format=%(refname)').replace(branch, 'BRANCH'),
    checkout: git('status', '--porcelain', '--branch') + folder.read('a') + folder.read('draft'),
  });
  const start = ['do', 'Mark a and b', '--models', '../models.yaml', '--check', 'cat a b', '--json'];
  return { model, folder, id, events, outcome, start };
}

test(`do, killed at an append, resumes to the same branch (${SAMPLING})`, { timeout: SWEEP_TIMEOUT }, async () => {
  const undisturbed = await openRepository();
  const { stdout } = exits(await undisturbed.folder.cli(...undisturbed.start), 0);
  const expected = undisturbed.outcome(JSON.parse(stdout).branch);
  const turns = turnsOf(undisturbed.events()).sort();
  expect(expected).toMatchObject({
    files: 'a:first\na:mark\nb:mark\ndraft:mine\n',
    refs: 'refs/heads/BRANCH\nrefs/heads/main\n',
    checkout: '## main\nA  draft\nfirst\nmine\n',
  });

  async function survive(kill: Kill) {
    const { model, folder, id, events, outcome, start } = await openRepository();
    expect((await killAt(folder, kill, ...start)).code, 'the kill must happen').toBeNull();
    const recorded = turnsOf(events()).length;
    folder.env.TEST_KEY = LATER_KEY;
    const { branch, spend } = JSON.parse(exits(await folder.cli('resume', id(), '--json'), 0).stdout);

    expect(outcome(branch)).toEqual(expected);
    expect(turnsOf(events()).sort()).toEqual(turns);
    const later = model.requests.filter(({ headers }) => headers.authorization?.endsWith(LATER_KEY));
    expect(later.length, 'requests after the kill').toBe(turns.length - recorded);
    expect(model.rejected).toEqual([]);
    expect(spend.tokens).toBeGreaterThanOrEqual(model.billed.input + model.billed.output);
    exits(await folder.cli('audit', id()), 0);
  }

  await sweep(chooseKills(listAppends('do', undisturbed.events()), { do: 3 }), survive);
});
