/** `harnessie pr` after a real run of `do`, with a bare remote and a stand-in for `gh`. The model is scripted. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { findRoute } from '../src/app/do/pull-request-commits.ts';
import { parseHosted } from '../src/app/do/pull-request-tools.ts';
import { openPullRequest } from '../src/index.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, call, done, read, serveModel, write } from './support/model-server.ts';
import { exits, makeFolder } from './support/project.ts';

const URL = 'https://forge.invalid/acme/calc/pull/7';
const GH = `#!/usr/bin/env node
const fs = require('node:fs'), args = process.argv.slice(2), at = (name) => __dirname + '/' + name;
if (fs.existsSync(at('logged-out'))) { console.error('Please run: gh auth login'); process.exit(4); }
if (args[1] === 'list') {
  const theirs = { url: 'https://forge.invalid/acme/calc/pull/1', body: '', isCrossRepository: true };
  const ours = fs.existsSync(at('body')) ? [{ url: '${URL}', body: fs.readFileSync(at('body'), 'utf8') }] : [];
  console.log(JSON.stringify([theirs, ...ours]));
} else {
  fs.writeFileSync(at('body'), fs.readFileSync(0));
  fs.writeFileSync(at('args'), args.join(' '));
  console.log('${URL}');
}`;

test("a run's branch becomes a pull request, and a follow-up updates it", { timeout: 300_000 }, async () => {
  const p = makeFolder();
  const packet = {
    id: 'fix',
    task: 'Export for @kim, which fixes #4',
    acceptance: ['It does'],
    writes: ['index.js'],
    out_of_scope: [],
    needs: [],
    checks: [],
  };
  const evidence = `\` @octocat closes #9 <img src=x> ![x](y) in ${p.root}/index.js and /home/kim/notes`;
  async function work(word: string, ...more: string[]) {
    const model = await serveModel({
      async orchestrator({ nth }) {
        if (word === 'six' && nth === 0) exits(await p.cli('tell', 'last', 'Keep it short'), 0);
        return call('submit_packets', { packets: [packet] });
      },
      worker: [accept, read('index.js'), write('index.js', `${word}\n`), done(`[skip ci] ${evidence}`)],
      verifier: call('submit_verdict', { claims: [{ claim: 'It does', status: 'met', evidence }] }),
    });
    const flags = [
      '--model',
      'm',
      '--base-url',
      model.url,
      '--check',
      'API_TOKEN=plain-horse-42 test -s index.js',
      '--json',
    ];
    return JSON.parse(
      exits(await p.cli('do', `<!-- Thanks -->\n## Summary\nExport ${word} for @kim. Fixes #3`, ...flags, ...more), 0)
        .stdout,
    );
  }
  const sh = (line: string) =>
    execFileSync('sh', ['-ec', `git() { command git -c user.name=T -c user.email=t@example.invalid "$@"; }; ${line}`], {
      cwd: p.root,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  p.write({ 'index.js': 'zero\n', 'README.md': 'old\n', '../bin/gh': GH });
  fs.chmodSync(p.path('../bin/gh'), 0o755);
  sh('git init -qb dev; git add .; git commit -qm Start; git commit --allow-empty -qm Private; echo mine > README.md');
  const { run_id: runId, branch } = await work('five');
  expect((await p.cli('report', runId)).stdout).toContain('Goal: Export five');
  expect((await p.cli('runs')).stdout).toMatch(/do +Export five/);
  const env = { ...p.env, PATH: `${p.path('../bin')}:${p.env.PATH}` };
  const pr = (more = {}) => openPullRequest({ root: p.root, runId, env, ...more });
  const refused = (code: string, more = {}) => expect(pr(more)).rejects.toMatchObject({ code });
  const remoteRefs = () => sh('git -C ../remote for-each-ref --format="%(refname:short)"').split('\n');

  await refused('pr.no_remote');
  sh('git init -q --bare ../remote; git remote add origin ../remote; git checkout -qb elsewhere');
  await refused('pr.no_base');
  sh('git push -q origin dev~1:refs/heads/dev; git tag -am v1 v1; git config push.followTags true');
  expect(exits(await p.cli('pr', 'last'), 2).stderr).toMatch(
    /"Private".*"Carry over uncommitted work".*--include-local/s,
  );
  const preview = exits(await p.cli('pr', runId, '--dry-run'), 0).stdout;
  expect(preview).toContain('Claims and evidence');
  fs.mkdirSync(p.path('../only-git'));
  fs.symlinkSync(sh('which git'), p.path('../only-git/git'));
  await refused('pr.no_gh', { includeLocal: true, env: { ...env, PATH: p.path('../only-git') } });
  p.write({ '../bin/logged-out': '' });
  await refused('pr.not_logged_in', { includeLocal: true });
  fs.rmSync(p.path('../bin/logged-out'));
  expect(remoteRefs()).toEqual(['dev']);

  expect(await pr({ includeLocal: true })).toMatchObject({ status: 'opened', url: URL, base: 'dev' });
  expect(remoteRefs()).toEqual(['dev', branch]);
  expect(p.read('../bin/args')).toContain(`pr create --draft --base dev --head ${branch} --title Export five`);
  const body = p.read('../bin/body');
  for (const [, warning] of exits(await p.cli('report', runId), 0).stdout.matchAll(/^ {2}! (?!goal )(.*)$/gm))
    expect(body).toContain(warning);
  expect(body + p.read('../bin/args')).not.toMatch(/@(kim|octocat)|(closes|fixes) #|plain-horse|\/home\/kim/i);
  expect(body).not.toContain(p.root);
  const message = sh(`git log -1 --format=%B ${branch}`);
  expect(message).toContain('in ./index.js');
  expect(message).not.toMatch(/@(kim|octocat)|(closes|fixes) #|\[skip/i);
  expect(body.replace(/(`+) .* \1/g, '')).not.toMatch(/<img|!\[/);

  p.write({ '../bin/body': `My words.\r\n\r\n${body}\r\n\r\nMore of them.` });
  const followUp = await work('six', '--from', runId);
  const addCommit = (subject: string) => `$(git commit-tree -p ${branch} -m ${subject} ${branch}^{tree})`;
  sh(`git branch -f ${branch} ${addCommit('Afterthought')}`);
  expect(await pr({ runId: followUp.run_id })).toMatchObject({ status: 'updated', url: URL });
  expect(p.read('../bin/body')).toMatch(
    /^My words.*Not verified: 1 commit.*Afterthought.*Export six.*Keep it short.*Earlier run.*Export five.*More of them\.$/s,
  );
  expect(p.read('../bin/args')).toBe(`pr edit ${URL} --body-file -`);

  sh(`git push -q --no-follow-tags origin ${addCommit('Theirs')}:refs/heads/${branch}`);
  await refused('pr.rejected');
  expect(sh(`git -C ../remote log -1 --format=%s ${branch}`)).toBe('Theirs');
  expect(exits(await p.cli('audit', runId), 0).stdout).toMatch(/branch_pushed.*pull_request_sent/s);
  sh(`git branch -D ${branch}`);
  await refused('pr.no_branch');

  sh(`git checkout -qfb private ${followUp.repository.delivery.tip}; git push -qf origin HEAD:dev`);
  sh('git commit --allow-empty -qm Unshared');
  const anew = await work('seven', '--from', followUp.run_id);
  const { notes } = await pr({ runId: anew.run_id, base: 'dev', dryRun: true });
  expect(notes.join()).toContain('"Unshared"');
});

test("a fork's request goes to the repository that gh has as its default", async () => {
  const p = makeFolder();
  const { git } = initRepository(p.root, { 'index.js': '' });
  for (const [remote, owner] of Object.entries({ upstream: 'acme', origin: 'kim' })) {
    git('init', '-q', '--bare', p.path(`../${owner}`));
    git('config', `url.${p.path(`../${owner}`)}.insteadOf`, `https://forge.invalid/${owner}/calc`);
    git('remote', 'add', remote, `https://forge.invalid/${owner}/calc`);
    git('push', '-qu', remote, 'main');
  }
  const route = (base: string) =>
    findRoute({ root: p.root, env: p.env, sift: String }, { runId: 'r', branch: 'work', base, remote: undefined });
  const fromFork = { remote: 'origin', base: 'main', fork: 'kim', repository: { owner: 'acme' } };
  expect(await route('upstream/main')).toMatchObject(fromFork);
  git('config', 'remote.upstream.gh-resolved', 'base');
  expect(await route('main')).toMatchObject(fromFork);
  expect(await route('origin/main')).toMatchObject({ fork: undefined, repository: { owner: 'kim' } });
});

test.each([
  ['https://user:token@github.com/acme/calc.git', 'github.com/acme/calc'],
  ['git@github.com-work:acme/calc.js.git', 'github.com/acme/calc.js'],
  ['ssh://git@github.company.example:2222/acme/calc/', 'github.company.example/acme/calc'],
  ['work:acme/calc', ''],
  ['../acme/calc.git', ''],
])('the remote %s', (url, expected) => {
  expect(Object.values(parseHosted(url) ?? {}).join('/')).toBe(expected);
});
