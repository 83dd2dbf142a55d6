/** `harnessie merge` after a real run of `do`. The model is scripted. */
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { accept, call, done, read, serveModel, verdict, write } from './support/model-server.ts';
import { exits, makeFolder } from './support/project.ts';

test("a run's branch is merged from a subfolder, once nothing is in its way", { timeout: 120_000 }, async () => {
  const packet = { id: 'fix', task: 'Export five', acceptance: ['It is five'], writes: ['src/index.js'] };
  const model = await serveModel({
    orchestrator: call('submit_packets', { packets: [{ ...packet, out_of_scope: [], needs: [], checks: [] }] }),
    worker: [accept, read('src/index.js'), write('src/index.js', 'five\n'), done()],
    verifier: verdict('met'),
  });
  const folder = makeFolder();
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  const git = (...args: string[]) =>
    execFileSync('git', [...identity, ...args], { cwd: folder.root, env: folder.env, encoding: 'utf8' }).trim();
  folder.write({ 'src/index.js': 'zero\n', 'README.md': 'old\n' });
  git('init', '-qb', 'main');
  git('add', '.');
  git('commit', '-qm', 'Start');
  folder.write({ 'README.md': 'carried\n', 'src/draft.js': '// draft\n', '.env': 'X=1\n' });
  const flags = ['--model', 'm', '--base-url', model.url, '--check', 'grep five src/index.js', '--json'];
  const { run_id: id, branch } = JSON.parse(exits(await folder.cli('do', 'Export 5', ...flags), 0).stdout);
  const merge = (...more: string[]) => folder.cli('--root', 'src', 'merge', id, ...more);

  const tip = git('rev-parse', branch);
  git('branch', '-D', branch);
  expect(exits(await merge(), 2).stderr).toContain(`git branch ${branch} ${tip}`);
  git('branch', branch, tip);
  folder.write({ 'src/index.js': 'six\n' });
  expect(exits(await merge(), 1).stdout).toMatch(/uncommitted edits conflict.*\n +src\/index\.js\n/);

  folder.write({ 'src/index.js': 'zero\n', 'README.md': 'later\n' });
  git('commit', '--allow-empty', '-qm', 'Meanwhile');
  expect(JSON.parse(exits(await merge('--json'), 0).stdout)).toMatchObject({
    status: 'merged',
    how: 'merge_commit',
    into: 'main',
    written: ['src/index.js'],
    kept: ['README.md'],
  });
  expect(git('status', '--porcelain')).toBe('M README.md\n?? .env');
  git('branch', '-d', branch);
  expect(exits(await merge(), 0).stdout).toContain('is already merged into main');
});
