import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { exits, gate, makeProject, modelsFor, work } from './support/project.ts';

const TOKEN = 'made-up-token';

test('a token in a git remote reaches no command and no file tool, and git still works', async () => {
  const script = [
    { tool: 'accept_task', args: {} },
    { tool: 'read_file', args: { path: '.git/config' } },
    { tool: 'search_files', args: { pattern: 'url', path: '.git' } },
    { tool: 'search_files', args: { pattern: 'url', path: '.git/config' } },
    { tool: 'run_shell', args: { command: 'cat .git/config .git/modules/lib/a/config' } },
    { tool: 'task_complete', args: { report: 'Looked.' } },
  ];
  const project = makeProject({ url: '' }, [work({ verify: gate('git status --short | grep a.txt') })], {
    'config/models.yaml': {
      ...modelsFor(''),
      tiers: { mid: { provider: 'mock', model_id: 'scripted', script: 'script.yaml' } },
    },
    'script.yaml': script,
    'workspace/a.txt': 'a\n',
  });
  const git = (...args: string[]) => execFileSync('git', args, { cwd: project.path('workspace'), env: project.env });
  git('init', '-q');
  git('remote', 'add', 'origin', `https://me:${TOKEN}@git.test/r`);
  project.write({ 'workspace/.git/modules/lib/a/config': `[http]\nextraheader = ${TOKEN}\n` });

  exits(await project.run(), 0);

  expect(project.events('tool_result').map(({ ok }) => ok)).toEqual([false, false, false, true]);
  expect(project.read(project.logPath())).not.toContain(TOKEN);
  expect(project.read('workspace/.git/config')).toContain(TOKEN);
});
