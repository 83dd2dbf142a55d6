/** Which files reach Postgres, and how they leave it. The model is scripted. */
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { openDatabase } from '../../src/store/postgres/database.ts';
import { leaseRun } from '../../src/store/postgres/leases.ts';
import { accept, done, shell } from '../support/model-server.ts';
import { exits, gate, makeFolder, type TestProject, work } from '../support/project.ts';
import { openCluster, until } from './cluster.ts';
import { sql } from './servers.ts';

const cluster = await openCluster();
const there = cluster.flags();

/** The marked words in stored files and in the names of stored files. */
async function stored(mark: string) {
  const rows = await sql(cluster.postgres.address, 'SELECT content FROM harnessie.objects');
  return [
    ...new Set(rows.flatMap(({ content }) => String(content).match(new RegExp(`${mark}_\\w+`, 'g')) ?? [])),
  ].sort();
}

const inWorkspace = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`workspace/${path}`, text]));

function git(project: TestProject, ...args: string[]) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  execFileSync('git', [...identity, ...args], { cwd: project.path('workspace'), env: project.env });
}

test("workers get what git knows, new source and their own work, and the operator's other files survive", async () => {
  await cluster.serve({
    worker: [accept, shell('mkdir -p dist; echo new > dist/a.js; echo A_made > made.txt'), done()],
  });
  const phases = [work(), work({ name: 'last', verify: gate('test -e mended.js && grep A_template .npmrc') })];
  const project = cluster.project(phases, inWorkspace({ '.gitignore': 'dist\n', '.npmrc': 'A_template', data: '' }));
  git(project, 'init', '-q');
  git(project, 'add', '.');
  git(project, 'commit', '-qm', 'Start');
  const kept = { '.npmrc': 'A_password', 'dist/a.js': 'A_built', 'notes/A_name/todo.txt': 'A_notes' };
  project.write(inWorkspace({ ...kept, data: 'A_edited', 'new.js': '// A_source', 'staged.txt': 'A_staged' }));
  git(project, 'add', 'staged.txt');
  await cluster.worker(project, {});
  const { output } = exits(await project.run(...there), 2);
  expect(output).toMatch(/Workers do not get dist\/, notes\/\. .*git add/);
  expect(output).toContain('Workers get .npmrc as committed');
  project.write(inWorkspace({ 'mended.js': '', 'made.txt': 'A_remade' }));
  expect(exits(await project.resume(), 0).output).toContain('Workers do not get dist/, notes/.');
  expect(await stored('A')).toEqual(['A_edited', 'A_made', 'A_remade', 'A_source', 'A_staged', 'A_template']);
  for (const [path, text] of Object.entries(kept)) expect(project.read(`workspace/${path}`)).toBe(text);
});

test('without git, what is in plain sight goes, and a clone inside follows its own repository', async () => {
  await cluster.serve({ worker: [accept, done()] });
  const project = cluster.project(
    [work()],
    inWorkspace({
      'package.json': '"B_manifest"',
      '.gitignore': '\ufeff*.db\r\n',
      'users.db': 'B_ignored',
      '.npmrc': 'B_npm',
      '.vault-token': 'B_hidden',
      'prod.env': 'B_env',
      'local_settings.py': 'B_settings',
      'notes.txt': `B_key ghp_${'aB3dE6gH9'.repeat(4)}`,
      'clone/staged.txt': 'B_staged',
      'clone/other.txt': 'B_other',
    }),
  );
  git(project, 'init', '-q', 'clone');
  git(project, '-C', 'clone', 'add', 'staged.txt');
  await cluster.worker(project, {});
  exits(await project.run(...there), 0);
  expect(await stored('B')).toEqual(['B_manifest', 'B_staged']);
});

test("clean removes what only passed runs need, and a named run's files come back when it resumes", async () => {
  await cluster.serve({ worker: ({ task }) => [accept, shell(`echo C_${task} > out`), done()] });
  const shared = { both: 'C_shared', '.npmrc': 'C_private' };
  const passed = cluster.project([work({ task: 'passed' })], inWorkspace(shared));
  const halted = cluster.project([work({ task: 'halted', verify: gate('test -e mended') })], inWorkspace(shared));
  await cluster.worker(passed, {});
  exits(await passed.run(...there), 0);
  exits(await halted.run(...there), 2);
  const [id, all] = [passed.runId(), ['C_halted', 'C_passed', 'C_shared']];
  exits(await passed.cli('clean', '--dry-run'), 0);
  exits(await halted.cli('clean'), 0);

  const database = await openDatabase(passed.env);
  const client = await leaseRun(database, halted.runId());
  expect(exits(await passed.cli('clean'), 0).stdout).toContain(`${halted.runId()} is active`);
  await client.release().finally(database.close);
  expect(await stored('C')).toEqual(all);

  expect(JSON.parse(exits(await passed.cli('clean', '--json'), 0).stdout).postgres).toMatchObject({ runs: [id] });
  expect(await stored('C')).toEqual(['C_halted', 'C_shared']);
  const [stranger, offline] = [cluster.enrol(makeFolder()), makeFolder()];
  exits(await stranger.cli('report', id), 0);
  expect(exits(await stranger.cli('export', id, offline.root), 2).stderr).toContain('were removed from Postgres');
  exits(await passed.cli('export', id, offline.root), 0);
  for (const reader of [passed, offline]) expect(exits(await reader.cli('diff', id), 0).stdout).toContain('+C_passed');

  exits(await halted.cli('clean', halted.runId()), 0);
  expect(await stored('C')).toEqual([]);
  exits(await halted.cli('clean'), 0);
  halted.write({ 'workspace/mended': '' });
  exits(await halted.resume(), 0);
  // The worker has sent these very trees before.
  const again = cluster.project([work({ task: 'passed' })], inWorkspace(shared));
  exits(await again.run(...there), 0);
  expect(await stored('C')).toEqual(all);
});

test('an abandoned run gives up its files, and can still be resumed', async () => {
  await cluster.serve({ worker: [accept, shell('cat left > out'), done()] });
  const project = cluster.project([work()], inWorkspace({ left: 'D_left' }));
  const queue = cluster.newQueue();
  const running = project.run(...cluster.flags(queue));
  await until(
    () =>
      project.has('runs') &&
      project.runId() &&
      project.has(project.logPath()) &&
      project.events('queue_unserved').length > 0,
  );
  project.kill('SIGKILL');
  await running;
  expect(await stored('D')).toEqual(['D_left']);
  exits(await project.cli('clean', project.runId()), 0);
  expect(await stored('D')).toEqual([]);
  const resumed = project.resume();
  await until(() => project.events('cluster_attached').length > 0);
  await cluster.worker(project, { queue });
  exits(await resumed, 0);
  expect(project.read('workspace/out')).toBe('D_left');
});
