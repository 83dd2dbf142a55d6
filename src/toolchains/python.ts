import fs from 'node:fs';
import { join, posix, relative } from 'node:path';
import { quote } from 'shlex';
import type { Loan, Machine } from '../core/loan.ts';
import { isEnvironment } from '../workspace/environments.ts';
import { pythonPackages } from './dependencies-python.ts';
import { type Ecosystem, lendFolder, passVariables } from './ecosystem.ts';
import { isFile, listFolders, readText, type Suite } from './suite.ts';

const PYTEST_SECTIONS = {
  'pyproject.toml': /^\s*\[tool\.pytest[.\]]/m,
  'tox.ini': /^\s*\[pytest\]/m,
  'setup.cfg': /^\s*\[tool:pytest\]/m,
};
const PYTEST_FILES = [
  'pytest.ini',
  '.pytest.ini',
  'pytest.toml',
  'conftest.py',
  'tests/conftest.py',
  'test/conftest.py',
];
const PYTHON_TEST = /(?:^|\/)(?:test_[^/]*|[^/]*_test|tests?)\.py$/;
const PLAIN_TEST = /(?:^|\/)tests?\.py$/;
/** What unittest would pass over or could not load. */
const NEEDS_PYTEST = /\bpytest\b|^(async )?def test|^class Test\w*(\((object)?\))?:/m;
const CALL = /^(\S*python[\d.]* )?(\S*pytest|unittest( discover)?|(\S*manage\.py|django) test)( \.| tests?\/?)?$/;

function findSuites(folder: string, top: string): Suite[] {
  const configFiles = [
    ...PYTEST_FILES.filter((file) => isFile(folder, file)),
    ...Object.entries(PYTEST_SECTIONS)
      .filter(([file, section]) => section.test(readText(folder, file)))
      .map(([file]) => file),
  ];
  const all = listTests(folder);
  const isCase = (file: string): boolean => /\b(unittest|django\.test)\b/.test(readText(folder, file));
  const named = all.filter((file) => !PLAIN_TEST.test(file));
  // pytest passes over a `tests.py`.
  const tests = named.length > 0 ? named : all.filter(isCase);
  if (configFiles.length === 0 && tests.length === 0) return [];
  const python = findPython(folder, top);
  const texts = tests.map((file) => readText(folder, file));
  const needsPytest = configFiles.length > 0 || texts.some((text) => NEEDS_PYTEST.test(text));
  const django = needsPytest ? undefined : findDjangoRun(folder);
  if (django) return [{ command: `${python} ${django}`, runner: 'Django', configFiles, call: CALL }];
  const hasPytest =
    needsPytest || (named.length > 0 && (isFile(folder, python.replace(/python$/, 'pytest')) || !tests.some(isCase)));
  // Unlike the `pytest` program, the module can import a project that is not installed.
  if (hasPytest) return [{ command: `${python} -m pytest`, runner: 'pytest', configFiles, call: CALL }];
  const pattern = tests.some((file) => !posix.basename(file).startsWith('test')) ? " -p '*test*.py'" : '';
  return [...new Set(tests.map((file) => findStart(folder, file)))].map((start) => ({
    command: `${python} -m unittest discover${start === '.' ? '' : ` -s ${quote(start)}`}${pattern}`,
    runner: 'unittest',
    configFiles,
    call: CALL,
  }));
}

/** The project's own environment, or else the repository's, or else the Python on the path. */
function findPython(folder: string, top: string): string {
  const candidates = [...new Set([folder, top])].flatMap((each) => {
    const others = fs.readdirSync(each).filter((name) => isEnvironment(join(each, name)));
    return ['.venv', 'venv', ...others].map((name) => relative(folder, join(each, name, 'bin/python')));
  });
  return quote(candidates.find((file) => isFile(folder, file)) ?? 'python3');
}

/** The arguments with which Python starts Django's runner: a site's `manage.py`, or an app's settings for its tests. */
function findDjangoRun(folder: string): string | undefined {
  if (/django/i.test(readText(folder, 'manage.py'))) return 'manage.py test';
  const declared = /(?:--settings[= ]|DJANGO_SETTINGS_MODULE *= *)(\w[\w.]*)\s/.exec(readText(folder, 'tox.ini'))?.[1];
  const usual = ['tests.settings', 'test.settings', 'tests.test_settings', 'test_settings'].find((module) =>
    readText(folder, `${module.replaceAll('.', '/')}.py`).includes('INSTALLED_APPS'),
  );
  const settings = declared ?? usual;
  if (/django/i.test(readText(folder, 'runtests.py')) && !declared) return 'runtests.py';
  return settings && `-m django test --settings=${settings}`;
}

function listTests(folder: string): string[] {
  const packages = listFolders(folder).filter((name) => isFile(folder, `${name}/__init__.py`));
  return [...new Set(['.', 'tests', 'test', 'testing', 'src', ...packages])].flatMap((name) => {
    const path = join(folder, name);
    if (!fs.existsSync(path) || !fs.statSync(path).isDirectory()) return [];
    const files = fs.readdirSync(path, { recursive: name !== '.', encoding: 'utf8' });
    return files
      .filter((file) => PYTHON_TEST.test(file) && !/(^|\/)(node_modules|fixtures|testdata|\.[^/]+)\//.test(file))
      .map((file) => posix.join(name, file))
      .sort();
  });
}

/** unittest looks for tests only in the folder where it starts and in the packages below that. */
function findStart(folder: string, file: string): string {
  const parent = posix.dirname(file);
  return parent !== '.' && isFile(folder, `${parent}/__init__.py`) ? findStart(folder, parent) : parent;
}

function lend(machine: Machine): Loan[] {
  return [
    lendFolder(machine, 'UV_PYTHON_INSTALL_DIR', '.local/share/uv/python'),
    lendFolder(machine, 'PYTHONUSERBASE', '.local', ['lib']),
    passVariables(machine, ['CONDA_PREFIX', 'CONDA_DEFAULT_ENV']),
    passVariables(machine, machine.env.VIRTUAL_ENV?.startsWith(`${machine.project}/`) ? [] : ['VIRTUAL_ENV']),
    // `uv run` would first build the project again, for which it needs a registry.
    { variables: machine.offline ? { UV_NO_SYNC: '1', UV_OFFLINE: '1' } : {} },
    // A command that is killed at its timeout never flushes.
    { variables: { PYTHONUNBUFFERED: '1' } },
  ];
}

export const python: Ecosystem = {
  manifests: ['pyproject.toml', 'setup.py', 'setup.cfg', 'pytest.ini', 'requirements.txt'],
  findSuites,
  shims: ['python', 'python3', 'pytest'],
  packages: pythonPackages,
  lend,
};
