import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { accept, done, serveModel, shell } from './support/model-server.ts';
import { exits, makeProject, work } from './support/project.ts';

test.each([
  ['old/.env', false],
  ['old/notes', true],
])('with .env unreadable, git shows a deleted %s: %s', async (path, shown) => {
  const model = await serveModel({ worker: [accept, shell(`git show HEAD~:${path}`), done()] });
  const project = makeProject(model, [work()], { '.harnessieignore': '.env\n', [`workspace/${path}`]: 'BURIED\n' });
  const commit = 'git -c user.name=test -c user.email=test@example.test commit -qm step';
  execFileSync('sh', ['-c', `git init -q && git add . && ${commit} && git rm -qr old && ${commit}`], {
    cwd: project.path('workspace'),
    env: project.env,
  });
  exits(await project.run(), 0);
  expect(model.seen().includes('BURIED')).toBe(shown);
});
