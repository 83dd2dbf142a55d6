/** What a release stored opens in every later one. test/saved/make.mjs made each archive; never remake a released one. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FORMAT_VERSION } from '../src/core/events.ts';
import { serveModel } from './support/model-server.ts';
import { exits, makeFolder, modelsFor, type Result } from './support/project.ts';

const VERSIONS = Array.from({ length: FORMAT_VERSION }, (_, at) => at + 1);
const json = async (running: Promise<Result>, code: number) => JSON.parse(exits(await running, code).stdout);

describe.each(VERSIONS)('format %i', (version) => {
  const unpack = (folder: string, ...more: string[]) =>
    execFileSync('tar', [
      '--no-same-owner',
      '-xpzf',
      `${import.meta.dirname}/saved/format-${version}.tar.gz`,
      '-C',
      folder,
      ...more,
    ]);

  /** A run of `do` records where its checkout is. */
  function unpackInPlace(...paths: string[]) {
    const top = `/tmp/harnessie-format-${version}`;
    fs.rmSync(top, { recursive: true, force: true });
    fs.mkdirSync(top);
    onTestFinished(() => fs.rmSync(top, { recursive: true }));
    unpack(top, ...paths);
    return top;
  }

  test.each([
    ['killed', 'interrupted'],
    ['staged', 'needs_approval'],
    ['contested', 'needs_arbitration'],
    ['passed', 'passed'],
  ])('a %s run is read, and taken to its end', async (name, status) => {
    const project = makeFolder();
    unpack(project.root, '--strip-components=2', `./${name}`);
    const [id = ''] = fs.readdirSync(project.path('runs')).filter((each) => /^\d/.test(each));
    const turns = () =>
      project
        .read(project.logPath(id))
        .match(/"kind":"model_turn".*\n/g)
        ?.map((line) => /"key":"(.*?)"/.exec(line)?.[1]);
    expect(project.read(project.logPath(id))).toContain(`"format_version":${version}`);
    exits(await project.cli('validate', 'workflow.yaml'), 0);
    exits(await project.cli('audit', id), 0);
    expect(await json(project.cli('report', id, '--json'), 0)).toMatchObject({ status, sealed: true });

    if (name === 'killed') exits(await project.cli('resume', id), 2);
    if (name === 'killed' || name === 'staged') {
      exits(await project.cli('approve-maiden', id, 'polish'), 0);
      exits(await project.cli('resume', id), 2);
    }
    if (name !== 'passed')
      exits(await project.cli('arbitrate', id, 'decide', '--decision', 'Tabs.', '--by', 'operator'), 0);
    const { spend } = await json(project.cli('resume', id, '--json'), 0);

    expect(['a', 'b', 'c'].map((file) => project.read(`workspace/${file}`))).toEqual(['mark\n', 'mark\n', 'mark\n']);
    expect(turns()).toEqual([...new Set(turns())]);
    // A conversation that was cut short under another replay version starts again, on the work that it left.
    expect(turns()).toHaveLength(name === 'killed' && version === 1 ? 23 : 21);
    expect(spend.tokens).toBeGreaterThanOrEqual(21 * 110);
    expect(exits(await project.cli('rehydrate', id), 0).stdout).toContain('Write to owner@made-up-company.net.');
    expect(exits(await project.cli('diff', id, 'build'), 0).stdout).toContain('+mark');
    expect(project.read('memory/MEMORY.md')).toContain('Indent style');
    exits(await project.cli('audit', id), 0);
  });

  test('a run of do with a held plan is taken to its branch', async () => {
    const top = unpackInPlace('./repository', './models.yaml', './script.yaml');
    const { cli } = makeFolder();
    const inRepository = (...args: string[]) => cli('--root', `${top}/repository`, ...args, '--json');
    const { runs } = await json(inRepository('runs'), 0);
    expect(runs).toMatchObject([{ status: 'needs_approval' }]);
    exits(await inRepository('approve-plan', runs[0].run_id), 0);
    const { branch } = await json(inRepository('resume', runs[0].run_id), 0);
    const files = execFileSync('git', ['ls-tree', '--name-only', branch], {
      cwd: `${top}/repository`,
      encoding: 'utf8',
    });
    expect(files).toBe('README\na\nb\n');
  });

  test.runIf(version >= 2)('a run of two outside agents lands the winner, and starts neither again', async () => {
    const root = `${unpackInPlace('./agents')}/agents`;
    const { cli, write, path } = makeFolder();
    write({ 'models.yaml': modelsFor((await serveModel({})).url) });
    const flags = ['--models', path('models.yaml'), '--max-tokens', '1000000', '--json'];
    const { branch, phases, run_id } = await json(cli('--root', root, 'resume', 'last', ...flags), 0);
    expect(phases[0].best_of).toMatchObject([{ contenders: [{ result: 'failed_tests' }, { result: 'won' }] }]);
    expect(execFileSync('git', ['ls-tree', '--name-only', branch], { cwd: root, encoding: 'utf8' })).toBe(
      'README\nb\n',
    );
    const log = fs.readFileSync(`${root}/.git/harnessie/runs/${run_id}/events.jsonl`, 'utf8');
    expect(log.match(/"kind":"outside_agent_started"/g)).toHaveLength(2);
  });
});
