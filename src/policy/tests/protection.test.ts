import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { needsText, protectTests } from './protection.ts';

function protect(base: Record<string, string>, commands: string[] = [], lifted: string[] = []) {
  const files = new Map(Object.entries(base).map(([path, text]) => [path, needsText(path) ? text : undefined]));
  return protectTests({ files, commands, lifted });
}
const words = (text: string) => text.split(/\s+/);
const empty = (paths: string) => Object.fromEntries(words(paths).map((path) => [path, '']));
const json = JSON.stringify;

describe('whole files', () => {
  const base = empty('test/a.test.js test/helper.ts tests/util.py src/a.js pkg/__init__.py coverage.py');
  const guard = protect(base);

  test.each(
    words(`test/a.test.js Test/A.test.js conftest.py a/b/conftest.py pytest.ini sitecustomize.py x.pth pytest.py
      src/pytest/__init__.py unittest.py jest.config.js a/vitest.config.mts vite.config.ts .mocharc.yml ava.config.js
      karma.conf.js playwright.config.ts .nycrc jest.setup.js src/setupTests.ts .npmrc .yarnrc.yml .pnpmfile.cjs
      .cargo/config.toml .config/nextest.toml go.work src/__mocks__/fs.js test/helper.js tests/util/__init__.py`),
  )('%s is protected', (path) => expect(guard.matches(path)).toBe(true));

  test.each(words('test/b.test.js test/data/b.json src/a.js pkg/pytest.py coverage.py Makefile package.json'))(
    '%s is free',
    (path) => expect(guard.matches(path)).toBe(false),
  );

  test('a folder stays open to new tests, but cannot become a link', () => {
    expect(guard.coversFolder('test')).toBe(false);
    expect(words('test .cargo pytest src').map(guard.leadsThrough)).toEqual([true, true, true, false]);
  });

  test('packages may be installed, but not a stand-in for node', () => {
    expect(words('node_modules/a/.nycrc node_modules/.bin/node').map(guard.matches)).toEqual([false, true]);
    expect(guard.parts?.applies('node_modules/a/package.json')).toBe(false);
  });

  test('a lift frees only what it names', () => {
    const lifted = protect(base, [], ['./test/', 'package.json']);
    expect(words('test/a.test.js test/conftest.py tests/util.py').map(lifted.matches)).toEqual([false, false, true]);
    expect(words('package.json a/package.json').map((path) => lifted.parts?.applies(path))).toEqual([false, true]);
  });
});

describe('entry points', () => {
  const base = {
    ...empty('index.js cli.js src/a.js ci/run.js ci/boot.js ci/run.py sub/go.js pkg/__init__.py'),
    'package.json': json({ bin: { x: './cli.js' }, scripts: { a: 'npm run b', b: 'npm run a; node ci/run.js' } }),
    'ci/all.sh': '#!/bin/sh\n# node index.js\nset -e\npython3 ci/run.py\n',
  };
  test.each([
    ['CI=1 node --require ./ci/boot ci/run.js src/a.js', 'ci/run.js ci/boot.js'],
    ['npx mocha --require=ci/boot.js src/a.js', 'ci/boot.js'],
    ['uv run python -m ci.run', 'ci/run.py'],
    ['./ci/all.sh', 'ci/run.py ci/all.sh'],
    ['bash -c "(cd sub/ && node go.js) && node ci/run.js"', 'ci/run.js sub/go.js'],
    ['npm run --silent a', 'ci/run.js'],
    ['run-s "b*"', 'ci/run.js'],
    ['eslint src/a.js && node --check index.js && python -m pytest --cov=pkg && node cli.js -h', ''],
    ['node --test index.js; python -m py_compile ci/run.py; sh -n ci/all.sh', 'index.js'],
  ])('%s', (command, expected) => {
    expect(
      Object.keys(base)
        .filter(protect(base, [command]).matches)
        .join(' '),
    ).toBe(expected);
  });

  test('make protects its file, names that come first, includes and the scripts of the target', () => {
    const Makefile = 'include rules.mk\r\ngen:\r\n\tpython gen.py\r\ncheck: unit\r\n\t$(MAKE) -C lib\r\n';
    const guard = protect({ Makefile, 'rules.mk': 'unit:\n\t@$(PYTHON) ci.py\n', ...empty('gen.py ci.py') }, [
      'make -j 4 check',
    ]);
    expect(words('Makefile GNUmakefile makefile rules.mk ci.py lib/Makefile').every(guard.matches)).toBe(true);
    expect(guard.matches('gen.py')).toBe(false);
  });

  test('setup files that a configuration names are protected', () => {
    const config = "export default { setupFiles: ['<rootDir>/boot.js'], collectCoverageFrom: ['a.js'] }";
    const guard = protect({ 'jest.config.js': config, ...empty('boot.js a.js') });
    expect(words('boot.js a.js').map(guard.matches)).toEqual([true, false]);
  });

  test('any command is read without an error, and never frees a test', () => {
    const word = fc.constantFrom(...words(`npm run make -C cd .. / sh -c " ' ( ) ; node -m * [ --prefix ci/all.sh`));
    fc.assert(
      fc.property(fc.array(word, { maxLength: 12 }), (parts) =>
        protect({ ...base, 'test.js': '', Makefile: 'a:\n\tmake -C .\n' }, [parts.join(' ')]).matches('test.js'),
      ),
      { seed: 4, numRuns: 500 },
    );
  });
});

describe('parts of files', () => {
  const manifest = { scripts: { test: 'npm run unit', unit: 'node --test', lint: 'eslint' }, workspaces: ['a'] };
  const change = (fields: object, commands: string[] = []) =>
    protect({ 'package.json': json(manifest) }, commands).parts?.judge(
      'package.json',
      json(manifest),
      `\uFEFF${json({ ...manifest, ...fields }, null, 2).replaceAll('\n', '\r\n')}`,
    );
  const judge = (path: string, before?: string, after?: string) => {
    const { parts } = protect({});
    return parts?.applies(path) ? parts.judge(path, before, after) : undefined;
  };

  test.each(words('test pretest posttest unit preunit'))('the script %s is protected', (name) => {
    expect(change({ scripts: { ...manifest.scripts, [name]: 'true' } })).toBe(`the test settings (scripts.${name})`);
  });

  test('other fields may change, and workspaces until a check runs over them', () => {
    expect(
      change({ dependencies: { a: '1' }, scripts: { ...manifest.scripts, lint: 'x' }, workspaces: [] }),
    ).toBeUndefined();
    expect(change({ workspaces: [] }, ['npm test --workspaces'])).toContain('workspaces');
    expect(protect({}, ['pnpm -r test']).matches('pnpm-workspace.yaml')).toBe(true);
    expect(change({ jest: {} })).toContain('jest');
  });

  test.each([
    ['package.json', json(manifest), undefined, 'scripts.test'],
    ['package.json', '{}', '{', 'no longer parses'],
    ['pyproject.toml', '', '[tool', 'no longer parses'],
    ['pyproject.toml', '[', '', 'did not parse'],
    ['setup.cfg', '', '[tool:pytest\n', 'no longer parses'],
    ['a/pyproject.toml', undefined, 'tool.pytest.ini_options.addopts = "--co"', 'tool.pytest'],
    ['setup.cfg', '[tool:pytest]\naddopts =\n  -q\n', '[tool:pytest]\naddopts =\n  -q\n  --co\n', 'tool:pytest'],
    ['setup.cfg', '', '[options.entry_points]\npytest11 =\n  a = b\n', 'pytest11'],
    ['tox.ini', '[testenv]\ncommands = pytest', '[testenv]\ncommands = true', 'testenv'],
    ['Cargo.toml', '[package]', '[package]\nautotests = false', 'autotests'],
    ['Cargo.toml', '', '[[test]]\nname = "a"\nharness = false', '(test)'],
    ['Cargo.toml', '', '[[bin]]\nname = "a"\ntest = false', 'bin.a.test'],
    ['Cargo.toml', 'workspace.members = ["a"]', 'workspace.members = []', 'members'],
    ['a_test.go', undefined, 'package a\nfunc TestMain(m *testing.M) {}', 'TestMain'],
    ['a.go', undefined, 'package a\nfunc init() {\n\tif x { y("}") }\n\tos.Exit(0)\n}', 'init'],
  ])('%s: %j to %j is refused', (path, before, after, reason) => expect(judge(path, before, after)).toContain(reason));

  test.each([
    ['pyproject.toml', '[tool.pytest]\na = 1', '\uFEFF[project]\r\nname = "a"\r\n[tool.pytest]\r\na=1 # why'],
    ['setup.cfg', '[tool:pytest]\na = 1\n', '[tool:pytest]\r\na = 1\r\n\r\n[flake8]\r\nb = 2\r\n'],
    ['Cargo.toml', '[package]', '[package]\n[dependencies]\na = "1"\n[[bin]]\nname = "b"'],
    ['main.go', undefined, '// func TestMain(\nfunc init() { a() }\nfunc (c C) run() { os.Exit(1) }'],
  ])('%s: %j to %j is allowed', (path, before, after) => expect(judge(path, before, after)).toBeUndefined());
});
