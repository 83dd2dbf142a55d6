import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findSuites, TELLING } from '../src/toolchains/suites.ts';

const manifest = (script: string, more = {}) => JSON.stringify({ scripts: { test: script }, ...more });
const NPM = { 'package.json': manifest('node --test') };
const CASE = 'import unittest\n\nclass TestA(unittest.TestCase):\n    def test_a(self): pass\n';

test.each<[string[], Record<string, string>]>([
  [['npm test'], { ...NPM, Makefile: 'test:\n' }],
  [['npm test'], { 'package.json': `\uFEFF${manifest('echo start && jest')}\r\n` }],
  [['pnpm test'], { 'package.json': manifest('vitest run'), 'pnpm-lock.yaml': '' }],
  [['yarn test'], { 'package.json': manifest('jest'), 'yarn.lock': '' }],
  [['pnpm test'], { 'package.json': manifest('jest', { packageManager: 'pnpm@9.0.0' }), 'yarn.lock': '' }],
  [['cargo test', 'python3 -m pytest'], { 'Cargo.toml': '', 'tests/test_cli.py': '' }],
  [['npm test', 'go test ./...'], { ...NPM, 'go.mod': '' }],
  [['python3 -m pytest'], { 'pyproject.toml': '[project]\r\n[tool.pytest.ini_options]\r\n' }],
  [['python3 -m pytest'], { 'tests/unit/test_a.py': '', 'package.json': manifest('exit 0') }],
  [['.venv/bin/python -m pytest'], { 'a_test.py': '', '.venv/bin/python': '' }],
  [['python3 -m unittest discover -s tests'], { 'tests/test_a.py': CASE }],
  [['python3 -m unittest discover'], { 'tests/test_a.py': CASE, 'tests/__init__.py': '', 'test_b.py': CASE }],
  [['python3 -m pytest'], { 'tests/test_a.py': CASE, 'tests/test_b.py': 'def test_b(): pass\n' }],
  [['venv/bin/python -m pytest'], { 'test_a.py': CASE, 'venv/bin/python': '', 'venv/bin/pytest': '' }],
  [['make test'], { Makefile: '.PHONY: test\r\ntest: all\r\n' }],
  [['npm test', 'cd ./api && python3 -m pytest'], { ...NPM, 'api/requirements.txt': '', 'api/tests/test_a.py': '' }],
  [['python3 -m pytest'], { 'calc/__init__.py': '', 'calc/tests/test_a.py': '' }],
  [['npm test'], { ...NPM, 'web/package.json': manifest('jest'), 'examples/go.mod': '', 'src/fixtures/test_a.py': '' }],
  [[], { 'web/package.json': manifest('jest', { devDependencies: { jest: '29' } }) }],
  [['make test'], { 'api/go.mod': '', Makefile: 'test:\n\tcd api && go test ./...\n' }],
  [
    ['npm run pretest && npm test --ignore-scripts'],
    { 'package.json': '{"scripts": {"pretest": "eslint", "test": "tape", "posttest": "npm audit --omit=dev"}}' },
  ],
  [['npm test'], { 'package.json': '{"scripts": {"test": "tape", "posttest": "npm audit && eslint"}}' }],
  [['bun run test'], { 'package.json': manifest('bun test'), 'bun.lock': '' }],
  [['bun test'], { 'package.json': '{}', 'bun.lockb': '', 'src/a.test.ts': '' }],
  [[], { 'package.json': '{}', 'bun.lock': '' }],
  [
    ['cd ./libs/a && npm test'],
    {
      'package.json': '{"workspaces": ["libs/*"]}',
      'libs/a/package.json': manifest('jest'),
      'libs/b/package.json': '{}',
      'x/y/package.json': manifest('jest'),
    },
  ],
  [
    ['cd ./libs/a && pnpm test'],
    { 'package.json': '{}', 'pnpm-workspace.yaml': 'packages: [libs/*]', 'libs/a/package.json': manifest('jest') },
  ],
  [
    ['python3 manage.py test'],
    { 'manage.py': 'import django', 'shop/__init__.py': '', 'shop/tests.py': 'import django.test' },
  ],
  [
    ['python3 -m django test --settings=tests.settings'],
    { 'tests/test_a.py': CASE, 'tests/settings.py': 'INSTALLED_APPS = []' },
  ],
  [
    ['python3 -m django test --settings=conf.ci'],
    { 'tests/test_a.py': CASE, 'tox.ini': 'setenv =\r\n  DJANGO_SETTINGS_MODULE = conf.ci\r\n' },
  ],
  [['python3 -m pytest'], { 'manage.py': 'import django', 'pytest.ini': '' }],
  [['python3 -m unittest discover'], { 'tests.py': CASE }],
  [[], { 'test.py': 'print(1)' }],
  [['cd ./api && ../.venv/bin/python -m pytest'], { 'api/pytest.ini': '', '.venv/bin/python': '' }],
  [['myvenv/bin/python -m pytest'], { 'pytest.ini': '', 'myvenv/pyvenv.cfg': '', 'myvenv/bin/python': '' }],
  [['make check'], { Makefile: 'test := 1\ncheck:\n' }],
  [['npm test'], { ...NPM, Makefile: 'test: unit\r\nunit:\r\n\t@echo testing\r\n\t@npm run test --silent\r\n' }],
  [['python3 -m pytest'], { 'test_a.py': '', Makefile: 'PY ?= python3\ntest:\n\t$(PY) -m pytest -q tests/\n' }],
  [['npm test', 'make test'], { ...NPM, Makefile: 'test:\n\t./smoke.sh\n' }],
  [['make test'], { ...NPM, Makefile: 'test:\n\tnpm test && ./smoke.sh\n' }],
  [['make test'], { 'test_a.py': '', Makefile: 'test:\n\tPYTHONPATH=src pytest\n' }],
  [['go test ./...', 'make test'], { 'go.mod': '', Makefile: 'test:\n\tgo test ./one\n' }],
  [[], { 'package.json': manifest('echo "Error: no test specified" && exit 1') }],
  [[], { 'package.json': manifest('echo no tests; true') }],
  [['cargo test --workspace'], { 'Cargo.toml': '[package]\r\n[workspace]\r\nmembers = ["a"]\r\n' }],
  [['go test ./a/... ./b/...'], { 'go.work': 'go 1.22\r\nuse (\r\n\t./a\r\n\t./b // b\r\n)\r\n', 'a/go.mod': '' }],
  [
    [
      'cmake -B build -DX_BUILD_TESTS=ON && cmake --build build && ctest --test-dir build --output-on-failure --no-tests=error',
    ],
    { 'CMakeLists.txt': 'option(X_BUILD_TESTS "Tests" OFF)\r\n  ENABLE_TESTING ()\r\n' },
  ],
  [[], { 'CMakeLists.txt': '# enable_testing()', 'zlib/CMakeLists.txt': 'enable_testing()' }],
  [['./mvnw -B test'], { 'pom.xml': '', mvnw: '', 'build.gradle': '', 'core/pom.xml': '' }],
  [['cd ./api && ./gradlew test'], { 'api/settings.gradle.kts': '', 'api/gradlew': '' }],
  [[], { 'package.json': '{' }],
  [[], { 'package.json': 'null' }],
  [[], { 'pyproject.toml': '[project]\n', Makefile: 'all:\n', test: '' }],
])('finds %j in %j', (commands, files) => {
  const root = fs.mkdtempSync(join(tmpdir(), 'harnessie suites '));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), text);
  }
  expect(Object.keys(files).filter((path) => !TELLING.test(path) && !path.includes('venv/'))).toEqual([]);
  expect(findSuites(root).map(({ command }) => command)).toEqual(commands);
});
