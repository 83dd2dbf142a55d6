/** What only a large repository gets: contents that stay in git, and copies that are made out of earlier ones. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { clean } from '../src/app/clean.ts';
import { sha256 } from '../src/core/hash.ts';
import { listJudging } from '../src/gate/variants.ts';
import { objectsOf } from '../src/run/wire.ts';
import { findGarbage } from '../src/workspace/garbage.ts';
import { importCheckout } from '../src/workspace/git/import.ts';
import { openObjects } from '../src/workspace/objects.ts';
import { forkWorkspace } from '../src/workspace/open.ts';
import { copyObjects } from '../src/workspace/shared-objects.ts';
import { isRetry } from './support/contenders.ts';
import { admitted, copyBench } from './support/copy-bench.ts';
import { initRepository, makeRepository } from './support/git-fixture.ts';
import { accept, done, serveModel, shell, write } from './support/model-server.ts';
import { exits, makeFolder } from './support/project.ts';

const MANY = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`many/${n % 5}/${n}.txt`, `file ${n}\n`]));
const HUGE = 'x'.repeat(3 << 20);

async function take(root: string) {
  const home = join(root, '.git/harnessie');
  const objects = objectsOf(home);
  const options = { uncommitted: 'include', includeIgnored: [], isUnreadable: () => false } as const;
  const { imported } = await importCheckout(root, objects, options);
  const store = join(home, '.harnessie/objects');
  const copied = fs.existsSync(`${store}/blobs`) ? fs.readdirSync(`${store}/blobs`).sort() : [];
  const fork = async (into: string) =>
    forkWorkspace({ root: into, origin: root, objects, litter: [], tree: await objects.loadTree(imported.base) });
  return { ...imported, home, store, objects, copied, fork };
}

function forgetHistory({ git, put, commit }) {
  git('checkout', '-q', '--orphan', 'other');
  git('rm', '-rqf', '.');
  put({ other: 'other\n' });
  commit();
  git('branch', '-D', 'main');
  git('reflog', 'expire', '--expire=now', '--all');
  git('gc', '-q', '--prune=now');
}

describe('borrowed contents', () => {
  test('only what git does not hold byte for byte is copied, and the rest outlasts its branch and a gc', async () => {
    const attributes = '*.bat eol=crlf\n*.up filter=up\n';
    const repository = makeRepository();
    const { root, git, put, commit, home } = repository;
    git('config', '--global', 'filter.up.clean', 'tr A-Z a-z');
    git('config', '--global', 'filter.up.smudge', 'tr a-z A-Z');
    initRepository(`${root}/inner`, { file: 'inner\n' });
    put({
      ...MANY,
      '.gitattributes': attributes,
      'a.bat': 'a\r\n',
      'a.up': 'UP\n',
      edited: '1',
      huge: HUGE,
      empty: '',
    });
    commit();
    put({ edited: '2' });
    const taken = await take(root);
    expect(taken.copied).toEqual(['a\r\n', 'UP\n', '2', 'inner\n'].map(sha256).sort());

    fs.rmSync(`${root}/inner`, { recursive: true });
    forgetHistory(repository);
    const fork = await taken.fork(`${home}/fork`);
    const expected = { ...MANY, 'a.bat': 'a\r\n', 'a.up': 'UP\n', huge: HUGE, empty: '', 'inner/file': 'inner\n' };
    const read = () =>
      Object.fromEntries(Object.keys(expected).map((path) => [path, String(fs.readFileSync(join(fork.root, path)))]));
    expect(read()).toEqual(expected);

    const start = fork.tree;
    execFileSync('sh', ['-c', 'touch many/0/*; rm -r many/1 huge empty'], { cwd: fork.root });
    await fork.snapshot('command');
    await fork.restore(start);
    expect(read()).toEqual(expected);
    expect(fs.readdirSync(`${taken.store}/blobs`).sort()).toEqual(taken.copied);

    const elsewhere = openObjects(`${home}/elsewhere`);
    await copyObjects(taken.objects, elsewhere, [taken.base]);
    expect(String(await elsewhere.readBlob(sha256('file 7\n')))).toBe('file 7\n');
  });

  test('what git gives is checked, and a damaged list is written again', async () => {
    const { root, git, home } = makeRepository(MANY);
    const { objects, store } = await take(root);
    const loose = (path: string) => join(root, '.git/objects', git('rev-parse', `HEAD:${path}`).replace(/^../, '$&/'));
    fs.rmSync(loose('many/0/0.txt'));
    fs.renameSync(loose('many/1/1.txt'), loose('many/0/0.txt'));
    for (const hash of ['file 0\n', 'file 1\n'].map(sha256)) {
      await expect(objects.readBlob(hash)).rejects.toMatchObject({ code: 'workspace.object_damaged' });
      expect(() => objects.copyBlob(hash, `${home}/copy`)).toThrow('no longer holds');
    }
    fs.appendFileSync(join(store, 'borrowed', fs.readdirSync(`${store}/borrowed`)[0]), 'x');
    await expect(openObjects(store).readBlob(sha256('file 2\n'))).rejects.toThrow('damaged');
    const again = await take(root);
    expect(again.copied).toEqual([sha256('file 1\n')]);
    expect(String(await again.objects.readBlob(sha256('file 2\n')))).toBe('file 2\n');
  });

  test('the gate reads the texts that its rules ask for, and not the rest', async () => {
    const source = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`z/${n}.js`, `${n}`.repeat(99_999)]));
    const tests = { 'test/a.js': '// @generated\n', 'test/b.js': 'b\n' };
    const { root, git } = makeRepository({ ...MANY, ...source, ...tests });
    const { objects, base } = await take(root);
    fs.rmSync(join(root, '.git/objects', git('rev-parse', 'HEAD:z/9.js').replace(/^../, '$&/')));
    expect(await listJudging(objects, base, [])).toMatchObject({ code: ['test/b.js'], data: ['test/a.js'] });
  });

  test('a shallow or partial clone lends, and one that itself borrows does not', async () => {
    const { root, git, home, commit } = makeRepository(MANY);
    commit();
    git('config', 'uploadpack.allowFilter', 'true');
    git('clone', '-q', '--depth=1', '--filter=blob:none', `file://${root}`, `${home}/thin`);
    git('clone', '-q', '--shared', root, `${home}/shared`);
    const thin = await take(`${home}/thin`);
    expect(thin.copied).toEqual([]);
    expect(String(await thin.objects.readBlob(sha256('file 2\n')))).toBe('file 2\n');
    expect((await take(`${home}/shared`)).copied).toHaveLength(500);
  });

  test('clean lets go of a commit when no run needs it', async () => {
    const { root, git, put, commit } = makeRepository(MANY);
    const first = await take(root);
    put({ secret: 'secret\n' });
    commit();
    const second = await take(root);
    const loansGoing = (...named: string[]) =>
      findGarbage(first.store, new Set(named)).flatMap((file) => /borrowed\/(\w+)/.exec(file)?.[1] ?? []);
    expect(loansGoing(first.base)).toEqual([second.head]);
    expect(loansGoing(second.base)).toEqual([first.head]);
    expect(loansGoing(sha256('secret\n'))).toEqual([first.head]);

    const refs = git('for-each-ref', '--format=%(refname)', 'refs/harnessie').split('\n');
    expect(refs).toHaveLength(2);
    for (const dryRun of [true, false]) expect((await clean(root, { dryRun, env: {} })).refs).toEqual(refs);
    expect(git('for-each-ref', 'refs/harnessie')).toBe('');
    expect(first.objects.hasBlob(sha256('file 2\n'))).toBe(false);
  });
});

const LOOK = `find . -path ./.git -prune -o -type d -printf '%p %m\\n' -o -printf '%p %y %m %n %s %l\\n' | sort
  find . -path ./.git -prune -o -type f -print | sort | xargs sha256sum
  python3 -c 'import os; print([(p, a) for p in [".", "many", "many/2", "marked"] for a in os.listxattr(p)])'`;
const SPOIL = `cp -p back kept; echo new > back; cp -p kept back; rm gone; ln linked many/0/second; chmod 700 mode
  mv left swap; mv right left; mv swap right; rm -r folder; ln -s many folder; mkdir -p many/1/cache; touch many/1/cache/x
  touch -d 2099-01-01 dist/built; ln -sfn back link; cat many/4/4.txt; touch "$(printf 'many/0/\\377')"
  python3 -c 'import os, mmap
for p in [".", "many/2", "marked"]: os.setxattr(p, "user.note", b"exam")
f = open("mapped", "r+b"); m = mmap.mmap(f.fileno(), 0); m[0]; m[0:3] = b"new"' && chmod 0 many/3`;

const reuses = fs.statfsSync(fs.realpathSync(process.env.TMPDIR ?? '/tmp')).type === 0xef53;

for (const backend of ['bubblewrap', 'firejail']) {
  test.skipIf(!reuses || (await admitted(backend)).kind !== 'admitted')(
    `a copy that is made out of a used one shows nothing of that use, in ${backend}`,
    async () => {
      const names = 'back gone linked mode marked mapped left/a right/a folder/a dist/built src/a'.split(' ');
      const repository = makeRepository({ ...MANY, ...Object.fromEntries(names.map((name) => [name, `${name}\n`])) });
      fs.symlinkSync('gone', repository.at('link'));
      repository.commit();
      const { open, work } = await copyBench(repository, { backend });
      const tree = await work({ 'many/0/0.txt': 'changed\n', added: 'added\n' });
      const [fresh, used] = [await open(tree), await open()];
      const expected = (await fresh.sh(LOOK)).stdout;
      await used.copy.put({ 'many/2/exam.js': 'hidden' });
      expect(await used.sh(SPOIL)).toMatchObject({ exitCode: 0 });
      const { ino, birthtimeMs } = fs.statSync(`${used.copy.root}/src/a`);
      await used.copy.close();

      const { copy, sh } = await open(tree);
      await copy.put({});
      expect(fs.statSync(`${copy.root}/src/a`)).toMatchObject({ ino, birthtimeMs });
      const stats = [...names, ...Object.keys(MANY)].sort().map((path) => fs.statSync(join(copy.root, path)));
      const times = stats.map(({ mtimeMs }) => mtimeMs);
      expect(times).toEqual(times.toSorted((a, b) => a - b));
      expect(times.at(-1)).toBeLessThan(Date.now());
      expect(new Set(stats.map(({ atimeMs, mtimeMs }) => Math.round(atimeMs - mtimeMs))).size).toBe(1);
      expect((await sh(LOOK)).stdout).toBe(expected);

      await sh('cp -p src/a kept; echo new > src/a; cp -p kept src/a');
      expect(copy.written(names)).toEqual(['src/a']);
      await sh('touch many/0/new');
      await copy.close();

      const [last, since] = [await open(tree), Date.now() - 1];
      await last.sh('true');
      const paths = [...names, ...Object.keys(MANY)];
      expect(paths.filter((path) => fs.statSync(join(last.copy.root, path)).mtimeMs > since)).toEqual(['src/a']);
      expect(last.copy.written(paths)).toEqual([]);
    },
  );
}

test.skipIf(!reuses).each([
  { made: '__pycache__', isLent: true },
  { made: 'build', isLent: false },
])("the gate's copy is made out of the worker's only if that loses no build: $made", async ({ made, isLent }) => {
  const identity = 'stat -c "it is %i %w." many/0/0.txt';
  const first = [shell(`mkdir ${made}; touch ${made}/x; git commit -q --allow-empty -m mine; ${identity}`)];
  const second = [shell(`cat n; git log -1 --format=%s; ls ${made}`)];
  const model = await serveModel({
    worker: (request) =>
      isRetry(request)
        ? [accept, ...second, write('n', 'three\n'), done()]
        : [accept, write('n', 'two\n'), ...first, done()],
  });
  const folder = makeFolder();
  const { git } = initRepository(folder.root, { ...MANY, '.gitignore': 'build\n', n: 'one\n' });
  const flags = ['--model', 'm', '--base-url', model.url, '--no-plan', '--no-exam', '--json'];
  const ran = exits(await folder.cli('do', 'Say three', '--check', `${identity}; grep three n`, ...flags), 0);
  expect(git('show', `${JSON.parse(ran.stdout).branch}:n`)).toBe('three');

  const asked = model.requests.filter(({ role }) => role === 'worker');
  const [before, after] = [asked.findLast((request) => !isRetry(request)), asked.at(-1)];
  const [workers, gates] = [before.raw, after.task].map((text) => /it is \d+ .*?\d\./.exec(text)[0]);
  expect(gates === workers).toBe(isLent);
  expect(after.raw).toContain(`two\\nmine\\n${isLent ? 'ls: ' : 'x'}`);
});
