import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseBun } from '../src/toolchains/bun.ts';
import { findInstalledCopies } from '../src/toolchains/python-copies.ts';
import { locateDependency } from '../src/workspace/environments.ts';

function folder(files: Record<string, string>) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie environments ')));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), text);
  }
  return root;
}

test('finds the environment that Poetry chose, unless another is active', () => {
  const root = folder({ 'pyproject.toml': '' });
  const name = `a-${createHash('sha256').update(root).digest('base64url').slice(0, 8)}`;
  const POETRY_VIRTUALENVS_PATH = folder({
    'envs.toml': `[${name}]\nminor = "3.11"\n`,
    [`${name}-py3.11/pyvenv.cfg`]: '',
    [`${name}-py3.12/pyvenv.cfg`]: '',
    'a-AAAAAAAA-py3.11/pyvenv.cfg': '',
  });
  expect(locateDependency(root, '.venv', { POETRY_VIRTUALENVS_PATH })).toBe(
    `${POETRY_VIRTUALENVS_PATH}/${name}-py3.11`,
  );
  expect(locateDependency(root, '.venv', { POETRY_VIRTUALENVS_PATH, VIRTUAL_ENV: '/other' })).toBe(`${root}/.venv`);
});

test.each([
  [['.tox/py311', '.tox/lint', '.tox/.pkg'], '.tox/py311'],
  [['.tox/lint', '.tox/pylint'], '.venv'],
  [['.tox/py311', 'env'], '.venv'],
])('among %j, .venv stands for %s', (environments, wanted) => {
  const root = folder(Object.fromEntries(environments.map((name) => [`${name}/pyvenv.cfg`, ''])));
  expect(locateDependency(root, '.venv', {})).toBe(join(root, wanted));
});

test('follows a link out of the checkout, but not one to a folder above it', () => {
  const top = folder({ 'store/a': '', 'repo/web/a': '' });
  fs.symlinkSync('../store', `${top}/repo/node_modules`);
  fs.symlinkSync(top, `${top}/repo/web/node_modules`);
  expect(locateDependency(`${top}/repo`, 'node_modules')).toBe(`${top}/store`);
  expect(locateDependency(`${top}/repo`, 'web/node_modules')).toBe(`${top}/repo/web/node_modules`);
});

const SITE = '.venv/lib/python3.11/site-packages';

test.each<[string, string[], string[], string[], string[]]>([
  [
    'a package',
    ['src/a/__init__.py'],
    ['a/__init__.py', 'a/b/__init__.py', 'a/b/c.py', '../../../bin/a'],
    ['a'],
    ['src'],
  ],
  ['a module', ['a.py'], ['a.py'], ['a.py'], ['.']],
  ['a part of a namespace', ['lib/ns/a/__init__.py'], ['ns/a/__init__.py'], ['ns/a'], ['lib']],
  ['a package that its build renames', ['code/__init__.py'], ['a/__init__.py'], ['a'], []],
  ['an editable install', ['src/a/__init__.py'], ['a.pth', '__editable___a_finder.py'], [], []],
])('the installed copy of %s', (_, own, installed, paths, sources) => {
  const root = folder({
    'pyproject.toml': '[project]\r\nversion = "1"\r\nname = "My.Lib"\r\n',
    [`${SITE}/my_lib-1.dist-info/RECORD`]: installed.map((file) => `${file},,\r\n`).join(''),
    [`${SITE}/other-1.dist-info/RECORD`]: 'other.py,,\n',
    ...Object.fromEntries(own.map((file) => [file, ''])),
  });
  const copies = findInstalledCopies(root, [join(root, '.venv')], {});
  expect(copies.flatMap((copy) => copy.paths)).toEqual(paths.map((path) => join(root, SITE, path)));
  expect(copies.flatMap((copy) => copy.sources)).toEqual(sources);
});

test("reads Bun's report", () => {
  const cases = '<testcase name="adds"/><testcase name="fails"><failure message="no"/></testcase>';
  const xml = `<testsuites><testsuite name="a.test.ts"><testsuite name="add">${cases}</testsuite></testsuite></testsuites>`;
  expect(parseBun(xml).tests).toEqual([
    { id: 'a.test.ts > add > adds', file: 'a.test.ts', status: 'passed' },
    { id: 'a.test.ts > add > fails', file: 'a.test.ts', status: 'failed', message: 'no' },
  ]);
  expect(parseBun('<testsuites').faults).toHaveLength(1);
});
