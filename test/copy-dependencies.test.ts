import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openCopy } from '../src/change/copy.ts';
import { findChangedProjects } from '../src/change/manifests.ts';
import { prepareOrigin } from '../src/cluster/origin.ts';
import { applyChanges, EMPTY_TREE } from '../src/workspace/tree.ts';
import { admitted, copyBench } from './support/copy-bench.ts';
import { makeRepository } from './support/git-fixture.ts';

const json = JSON.stringify;
const manifest = (dependencies = {}, more = {}) => ({ 'package.json': json({ name: 'p', dependencies, ...more }) });
const library = (folder: string, version: string, dependencies = {}) => ({
  [`${folder}/package.json`]: json({ name: folder.split('/').at(-1), version, dependencies }),
  [`${folder}/index.js`]: `console.log('${version}')`,
});

test.each([
  ['package.json', json({ scripts: { a: 'a' }, version: '1' }), json({ scripts: { a: 'b' }, version: '2' }), []],
  ['package.json', '{}', `\ufeff${json({ devDependencies: { a: '^1' } })}`, ['^1']],
  ['test/fixtures/package.json', '{}', json({ dependencies: { a: '1' } }), []],
  ['package-lock.json', '{}', json({ packages: { '': { version: '2' }, 'node_modules/a': { version: '3' } } }), ['3']],
  ['yarn.lock', '', '"@s/a@^1":\r\n  version "1.2.0"\r\n', ['1.2.0']],
  ['pnpm-lock.yaml', 'a: 1', 'a: 2', ['{"a":2}']],
  ['requirements.txt', 'a==1\n', '# note\r\na==1 # why\r\nb>=2 \\\r\n  --hash=sha256:0\r\n-e .\r\n', ['b>=2']],
  ['requirements/dev.txt', '', 'a', ['a']],
  ['pyproject.toml', '[project]\nversion = "1"', '[project]\nversion = "2"\ndependencies = ["a>1"]', ['a>1']],
  ['pyproject.toml', '', '[tool.poetry.dependencies]\npython = "^3"\na = "^1.2"', ['a>=1.2']],
  ['setup.py', '', 'setup(install_requires=["a[x]>1", \'b\'])', ['a[x]>1', 'b']],
  ['uv.lock', '', '[[package]]\nname = "a"\nversion = "1"', ['a==1']],
  ['Cargo.toml', '', '[package]\nname = "p"\n[dependencies]\na = "1"', ['a = "1"']],
  ['go.mod', 'module p\n', 'module p\ngo 1.22\nrequire a.test/a v1.0.0 // indirect\n', ['require a.test/a v1.0.0']],
])('what a change to %s newly asks for', async (file, before, after, wanted) => {
  const { objects, root: origin } = makeRepository();
  const treeOf = async (text: string) => {
    const entry = { kind: 'file', mode: 0o644, size: 0, hash: await objects.writeBlob(Buffer.from(text)) };
    return applyChanges(EMPTY_TREE, [{ path: file, after: entry }]);
  };
  const projects = await findChangedProjects(objects, {
    tree: await treeOf(after),
    starts: [await treeOf(before)],
    origin,
  });
  expect(projects.flatMap(({ added }) => added.map((need) => need.wanted))).toEqual(wanted);
});

describe.runIf((await admitted()).kind === 'admitted')('in a sandbox', () => {
  test('npm: what is installed serves while it matches, and otherwise is replaced or the run halts', async () => {
    const both = { a: '^1.0.0', b: '1.0.0' };
    const repository = makeRepository({
      '.gitignore': 'node_modules',
      ...manifest(both),
      ...library('vendor/a', '2.0.0'),
    });
    repository.put({ ...library('node_modules/a', '1.5.0'), ...library('node_modules/b', '1.0.0') });
    const { work, open } = await copyBench(repository);
    const load = async (files, name = 'a') => (await open(await work(files))).sh(`node -e 'require("${name}")'`);

    expect(await load(manifest({ ...both, a: '^1.4.0' }))).toMatchObject({ stdout: '1.5.0\n' });
    expect(await load(manifest({ a: '^1.0.0' }), 'b')).toMatchObject({ exitCode: 1 });
    expect(await load(manifest({ ...both, a: '^2.0.0' }))).toMatchObject({
      final: false,
      advice: { kind: 'allow_install' },
    });
    expect(await load(manifest({ a: 'file:vendor/a' }))).toMatchObject({ stdout: '2.0.0\n' });

    const installing = await open(undefined, true);
    await installing.sh('echo "console.log(9)" > node_modules/a/index.js # install');
    expect((await installing.sh('node node_modules/a')).stdout).toBe('9\n');
    expect(await load({})).toMatchObject({ stdout: '1.5.0\n' });
  });

  test('after a kill, a copy does not find what its last try installed', async () => {
    const repository = makeRepository({ '.gitignore': 'node_modules', ...manifest() });
    repository.put(library('node_modules/a', '1.5.0'));
    const { services, imported } = await copyBench(repository);
    const request = { key: 'copy', tree: imported.base, origin: repository.root, grant: { network: true } };
    const runUnclosed = async (shell: string) =>
      (await openCopy(services, request)).run(
        { key: 'step' },
        { run: { shell }, timeoutSeconds: 60, maxOutputBytes: 99 },
      );
    expect(await runUnclosed('echo "console.log(9)" > node_modules/a/index.js # install')).toMatchObject({
      exitCode: 0,
    });
    expect((await runUnclosed('node node_modules/a')).stdout).toBe('1.5.0\n');
  });

  test('Python: a requirement is compared with the virtual environment', async () => {
    const repository = makeRepository({ '.gitignore': '.venv', 'requirements.txt': '' });
    execSync('python3 -m venv --without-pip --system-site-packages .venv', { cwd: repository.root });
    const { work, open } = await copyBench(repository);
    const run = async (line: string) => (await open(await work({ 'requirements.txt': line }))).sh('true');
    expect(await run('pip>=1')).toMatchObject({ exitCode: 0 });
    expect(await run('pip>=9999')).toMatchObject({ final: false, advice: { kind: 'allow_install' } });
  });

  test("what a worker machine's set-up command generated does not outlive its schema", async () => {
    const repository = makeRepository({ 'schema/a': 'old\n', code: '' });
    const { services, imported, work } = await copyBench(repository);
    const command = 'mkdir node_modules; cat schema/* > node_modules/client';
    const { objects, home } = repository;
    const prepare = async (tree: string) =>
      prepareOrigin(home, services, await objects.loadTree(tree), { command, tree });
    const origin = await prepare(imported.base);
    const edited = await work({ 'schema/a': 'new\n' });
    expect(fs.readFileSync(`${(await prepare(edited)).root}/node_modules/client`, 'utf8')).toBe('new\n');

    expect(origin.setup.inputs).toEqual(expect.arrayContaining(['schema/a', 'schema']));
    const checkout = { base: imported.base };
    const supplies = { variables: {}, setup: { command, done: origin.setup } };
    const request = {
      key: 'copy',
      tree: await work({ 'schema/b': 'more\n' }),
      origin: origin.root,
      grant: { network: false },
    };
    const copy = await openCopy({ ...services, checkout, supplies }, request);
    const ran = await copy.run(
      { key: 'step' },
      { run: { shell: 'cat node_modules/client' }, timeoutSeconds: 60, maxOutputBytes: 99 },
    );
    expect(ran.stdout).toBe('old\nmore\n');
  });
});
