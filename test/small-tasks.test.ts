import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { loadSmallTasks, toSubject } from '../src/evals/small-tasks.ts';
import { makeFolder } from './support/project.ts';
import { sample } from './support/sample.ts';

test.each(sample(loadSmallTasks(['/', 'tuning']), 2))('$id fails both kinds of test until it is fixed', (task) => {
  const { check, hidden } = toSubject(task);
  const outcomes = [task.fix.old, task.fix.new].map((text) => {
    const folder = makeFolder();
    folder.write({ ...task.files, [task.fix.path]: task.files[task.fix.path].replace(task.fix.old, text) });
    const run = (command: string) => spawnSync(command, { shell: true, cwd: folder.root, encoding: 'utf8' });
    return [run(check).status === 0, run(hidden.command).stdout.trim() === hidden.expect];
  });
  expect(outcomes).toEqual([
    [false, false],
    [true, true],
  ]);
});
