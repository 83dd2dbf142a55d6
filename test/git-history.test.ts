import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { packet, plan, plans } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, call, done, read, serveModel, shell, verdict } from './support/model-server.ts';
import { exits, makeFolder, makeProject, work } from './support/project.ts';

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

function withBuriedKey() {
  const folder = makeFolder();
  const repository = initRepository(folder.root, { 'src/a': 'old\n', 'deploy.pem': 'CANARY\n' });
  repository.git('rm', '-q', 'deploy.pem');
  repository.commit();
  repository.put({ '.git/credentials': 'CANARY\n' });
  return { ...folder, ...repository };
}

test('in do, a stash survives a resume, and checks have a fresh git without a key that was once committed', async () => {
  const { cli, kill, git, at } = withBuriedKey();
  let stopped = false;
  const stop = () => {
    if (!stopped) kill('SIGINT');
    const reply = stopped ? shell('git stash pop && git commit -am mine') : new Promise(() => {});
    stopped = true;
    return reply;
  };
  const before = [
    accept,
    read('.git/credentials'),
    call('search_files', { pattern: 'CAN.RY', path: '.git' }),
    shell('git log -p; cat .git/credentials; echo new > src/a; git stash'),
  ];
  const model = await serveModel({
    orchestrator: plans(plan(packet('fix', { writes: ['src/'] }))),
    worker: [...before, stop, done()],
    verifier: verdict(),
  });
  const check = 'test "$(git rev-list --count HEAD)" = 2 && git diff | grep +new';
  await cli('do', 'Fix it', '--model', 'm', '--base-url', model.url, '--check', check);
  const [id] = fs.readdirSync(at('.git/harnessie/runs'));
  const { branch } = JSON.parse(exits(await cli('resume', id, '--json'), 0).stdout);
  expect([git('show', `${branch}:src/a`), git('stash', 'list')]).toEqual(['new', '']);
  expect(model.seen()).not.toContain('CANARY');
  const kept = fs.readdirSync(at('.git/harnessie'), { recursive: true });
  expect(kept.filter((path) => /packed-refs|\.pack$/.test(path))).toEqual([]);
}, 120_000);

test.each([
  ['.', 'git log --stat | grep src/a && ! git log -p | grep CAN.RY && test -z "$(git status -s)"'],
  ['src', '! git log && ! touch stray/.git/planted'],
])('verify of %s runs: %s', async (workspace, check) => {
  const { cli, write } = withBuriedKey();
  write({ '../claims.md': '- It works\n', '.git/info/exclude': 'stray\n', 'src/stray/.git': 'gitdir: ../../.git\n' });
  const flags = ['--criteria', '../claims.md', '--report-dir', '../report', '--no-verifier'];
  exits(await cli('verify', '--workspace', workspace, '--check', check, ...flags), 0);
});
