import fs from 'node:fs';
import { join, posix } from 'node:path';
import { quote } from 'shlex';
import type { Loan, Machine } from '../core/loan.ts';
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
const PYTHON_TEST = /(?:^|\/)(?:test_[^/]*|[^/]*_test)\.py$/;
/** What unittest would pass over or could not load. */
const NEEDS_PYTEST = /\bpytest\b|^(async )?def test|^class Test\w*(\((object)?\))?:/m;
const CALL = /^(\S*python[\d.]* )?(\S*pytest|unittest( discover)?)( \.| tests?\/?)?$/;

function findSuites(folder: string): Suite[] {
  const configFiles = [
    ...PYTEST_FILES.filter((file) => isFile(folder, file)),
    ...Object.entries(PYTEST_SECTIONS)
      .filter(([file, section]) => section.test(readText(folder, file)))
      .map(([file]) => file),
  ];
  const tests = listTests(folder);
  if (configFiles.length === 0 && tests.length === 0) return [];
  const python = ['.venv/bin/python', 'venv/bin/python'].find((file) => isFile(folder, file)) ?? 'python3';
  const texts = tests.map((file) => readText(folder, file));
  const hasPytest =
    configFiles.length > 0 ||
    isFile(folder, python.replace(/python$/, 'pytest')) ||
    texts.some((text) => NEEDS_PYTEST.test(text)) ||
    !texts.some((text) => /\bunittest\b/.test(text));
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

function listTests(folder: string): string[] {
  const packages = listFolders(folder).filter((name) => isFile(folder, `${name}/__init__.py`));
  return [...new Set(['.', 'tests', 'test', 'src', ...packages])].flatMap((name) => {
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
    passVariables(machine, ['CONDA_PREFIX']),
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
