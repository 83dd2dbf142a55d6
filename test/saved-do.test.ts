/** Runs of `do` that a release saved open and finish in every later one. test/saved/make-do.mjs made each archive. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { atFixedPlace, done, script, turn } from './saved/do-setting.mjs';
import { exits, makeFolder } from './support/project.ts';

const SAVED = join(import.meta.dirname, 'saved');
const ARCHIVES = fs.readdirSync(SAVED).filter((name) => /^do-.*\.tar\.gz$/.test(name));

function openSaved(archive: string, name: string) {
  const folder = makeFolder();
  const unpack = ['--no-same-owner', '--strip-components=2', '-xpzf', join(SAVED, archive), `./${name}`];
  execFileSync('tar', unpack, { cwd: folder.root });
  const runs = 'repository/.git/harnessie/runs';
  const [id = ''] = fs.readdirSync(folder.path(runs)).filter((each) => /^\d/.test(each));
  const cli = (...args: string[]) => folder.cliThrough(['bwrap', ...atFixedPlace(folder.root)], ...args);
  return {
    ...folder,
    id,
    cli,
    json: async (...args: string[]) => JSON.parse(exits(await cli(...args, '--json'), 0).stdout),
    git: (...args: string[]) =>
      execFileSync('git', args, { cwd: folder.path('repository'), env: folder.env, encoding: 'utf8' }),
    turns: () =>
      folder
        .read(`${runs}/${id}/events.jsonl`)
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line))
        .filter(({ kind }) => kind === 'model_turn'),
  };
}

// Only bubblewrap can show a folder at the place where the run was made.
describe.skipIf(process.platform !== 'linux').each(ARCHIVES)('%s', (archive) => {
  test.each([
    { name: 'passed', status: 'passed', workers: [] },
    { name: 'held', status: 'needs_approval', workers: ['a', 'b'] },
    { name: 'approved', status: 'needs_approval', workers: ['a', 'b'] },
    { name: 'killed', status: 'interrupted', workers: ['b'] },
    { name: 'budget', status: 'needs_human', workers: ['b'] },
  ])('the $name run opens, and ends on its branch with no work done twice', async ({ name, status, workers }) => {
    const { id, cli, json, git, turns, write } = openSaved(archive, name);
    const [audit, report, { runs }, diff] = await Promise.all([
      json('audit', id),
      json('report', id),
      json('runs'),
      cli('diff', id),
    ]);
    expect(audit).toMatchObject({ status: 'intact' });
    expect(report).toMatchObject({ status, goal: 'Write a and b' });
    expect(runs).toMatchObject([{ run_id: id, status }]);
    expect(exits(diff, 0).stdout.includes('+mark')).toBe(!workers.includes('a'));

    // This worker only looks, so the mark in b can only be the one from before the kill.
    const looks = [turn('accept_task'), turn('read_file', { path: 'b' }), done];
    if (name === 'killed') write({ 'script.yaml': script({ when: { packet: 'b' }, turns: looks }) });
    if (name === 'held') await json('approve-plan', id);
    const before = turns();
    const { branch, spend } = await json('resume', id, ...(name === 'budget' ? ['--max-tokens', '9000000'] : []));

    expect(git('ls-tree', '--name-only', branch)).toBe('README\na\nb\n');
    expect(git('show', `${branch}:a`, `${branch}:b`)).toBe('mark\nmark\n');
    expect(git('branch', '--format=%(refname:short)')).toBe(`${branch}\nmain\n`);
    expect(git('status', '--porcelain')).toBe('');
    const asked = turns().slice(before.length);
    const askedOf = (role: string) => [
      ...new Set(asked.filter((each) => each.role === role).map((each) => each.packet)),
    ];
    expect(askedOf('orchestrator')).toEqual([]);
    expect(askedOf('worker')).toEqual(workers);
    // The last packet of a plan is judged with the whole.
    expect(askedOf('verifier').filter(Boolean)).toEqual(workers.length > 1 ? workers : []);
    if (name === 'passed') expect(asked).toEqual([]);
    expect(spend.tokens).toBeGreaterThanOrEqual(turns().reduce((sum, { tokens }) => sum + tokens, 0));
    expect(await json('audit', id)).toMatchObject({ status: 'intact', seal: 'closed' });
  });
});
