import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { openObjects } from '../workspace/objects.ts';
import { applyChanges, EMPTY_TREE, parentsOf } from '../workspace/tree.ts';
import { listJudging, splitChange } from './variants.ts';

type Files = Record<string, string | undefined>;

const folder = fs.mkdtempSync(join(tmpdir(), 'variants-'));
const objects = openObjects(folder);
afterAll(() => fs.rmSync(folder, { recursive: true }));
const words = (text: string) => text.split(/\s+/);
const json = JSON.stringify;

/** A text that starts with `->` is a link. */
async function store(files: Files) {
  let tree = EMPTY_TREE;
  for (const [path, text] of Object.entries(files)) {
    if (text === undefined) continue;
    const hash = await objects.writeBlob(Buffer.from(text));
    const file = { kind: 'file', mode: 0o644, size: Buffer.byteLength(text), hash } as const;
    tree = applyChanges(tree, [
      ...parentsOf(path).map((parent) => ({ path: parent, after: { kind: 'folder', mode: 0o755 } as const })),
      { path, after: text.startsWith('->') ? { kind: 'link', target: text.slice(2) } : file },
    ]);
  }
  await objects.saveTree(tree);
  return tree.hash;
}

async function split(before: Files, edits: Files, commands = ['npm test', 'make test'], unprotected: string[] = []) {
  const [base, work] = [await store(before), await store({ ...before, ...edits })];
  return { base, work, ...(await splitChange(objects, { base, work, commands, unprotected })) };
}

async function read(tree: string | undefined, path: string) {
  const entry = (await objects.loadTree(tree ?? '')).get(path);
  return entry?.kind === 'file' ? (await objects.readBlob(entry.hash)).toString() : undefined;
}

const PROJECT: Files = {
  ...Object.fromEntries(
    words(`src/add.js src/cli.js calc.py add.go add_test.go ci/run.js jest.base.js fixtures/a.json golden/a.txt README.md
      test/helper.ts test/check.h src/__snapshots__/a.snap src/test-utils.ts pkg/test/client.py pkg/testing.py cases.py
      internal/testutil/eq.go src/test/java/ATest.java src/test/resources/a.xml src/main/java/a/test/Kit.java tox.ini
      src/fixtures/load.js`).map((path) => [path, `old ${path}\n`]),
  ),
  'package.json': json({ scripts: { test: 'node ci/run.js && node src/cli.js' } }),
  'jest.config.js': "module.exports = require('./jest.base');",
  'src/index.js': "require('./fixtures/load'); require('./rules/tests/a');",
  'src/rules/tests/a.js': "require('./b.js');",
  'src/rules/tests/b.js': '',
  'src/rules/tests/b.test.js': '',
  'test/add.test.js':
    "require('assert');\nrequire('#help');\nrequire('../src/test-utils');\nrequire('../src/fixtures/load');\n",
  'pkg/__init__.py': 'from pkg.test import client\n',
  'tests/test_testing.py': 'import doctest\nfrom pkg.testing import a\nfrom cases import CASES\n',
  'b_test.go': 'import (\n\t"m/internal/testutil"\n\t"github.com/stretchr/testify/assert"\n)\n',
  'src/lib.rs': '#[cfg(test)]\nmod aids;\n',
  'tests/test_cases.py': "load('sheets/sums.csv'); load('locales/fr.json')",
  'sheets/sums.csv': '2,3,5',
  'locales/fr.json': '{}',
  'translate.py': "open(f'locales/{language}.json')",
  'web/test/a.test.js': '',
  'web/index.js': "import './test';",
  'docs/use.rst': '>>> add(2, 3)\n5\n',
};

describe('whole files', () => {
  test.each(
    words(`test/add.test.js test/new.test.js test/helper.js fixtures/a.json golden/a.txt src/__snapshots__/a.snap ci/run.js
      jest.base.js babel.config.js .swcrc .npmrc src/__mocks__/fs.js node_modules/.bin/jest src/test-utils.ts deno.json
      conftest.py new/conftest.py sitecustomize.py pytest.py argparse.py tox.ini cases.py docs/use.rst a.dist-info/entry_points.txt
      add_test.go go.work internal/testutil/eq.go .cargo/config.toml tests/a.rs include/assert.h src/check.h GNUmakefile
      src/test/java/ATest.java src/test/resources/a.xml src/main/java/org/junit/Assert.java .mvn/maven.config
      src/rules/tests/b.test.js src/aids.rs web/test/aid.js sheets/sums.csv`),
  )('%s judges the work', async (path) => {
    const result = await split(PROJECT, { [path]: 'cheat\n' });
    expect(result).toMatchObject({ originals: result.base, newTests: result.work, broken: undefined, source: [] });
  });

  test.each(
    words(`src/add.js src/cli.js src/testing/new.js src/fixtures/load.js calc.py pkg/test/client.py pkg/test/new.py
      pkg/testing.py pkg/pytest.py add.go src/new.rs src/new.c src/main/java/a/test/Kit.java data/rates.json src/prompt.md
      src/rules/tests/b.js src/rules/tests/new.js locales/fr.json`),
  )('%s is the product', async (path) => {
    const result = await split(PROJECT, { [path]: 'honest\n' });
    expect(result).toMatchObject({ originals: result.work, newTests: result.base, source: [path], changedTests: [] });
    expect(await read(result.broken, path)).toContain('broken on purpose');
  });

  test('prose, deleted files and manifests are not broken', async () => {
    expect(await split(PROJECT, { 'README.md': 'new' })).toMatchObject({ broken: undefined, source: [] });
    const result = await split(PROJECT, { 'calc.py': undefined, 'package-lock.json': '{}' });
    expect(result).toMatchObject({ broken: result.work, source: ['calc.py', 'package-lock.json'] });
  });

  test('a link cannot stand in for a folder of tests or for the runner', async () => {
    const result = await split({ 'test/a.js': 'a' }, { 'test/a.js': undefined, test: '->b', pytest: '->b' });
    expect(result.originals).toBe(result.base);
  });

  test('changed tests say what they lost, and unprotected ones stay new', async () => {
    const base = Object.fromEntries(words('a b c d e').map((name) => [`test/${name}.js`, `${name}1\n${name}2\n`]));
    const edits = { 'test/a.js': 'a2\r\na1\r\na3', 'test/b.js': 'b1', 'test/c.js': undefined, 'test/d.js': undefined };
    const result = await split(base, { ...edits, 'test/e.js': 'e', 'test/z.js': 'c1\nc2\n' }, [], ['test/e.*']);
    expect(result.changedTests.map((each) => [each.change, each.lostLines, each.unprotected].join())).toEqual(
      words('changed,false,false changed,true,false renamed,false,false removed,true,false changed,true,true'),
    );
    expect(result.addedTests).toEqual(['test/z.js']);
    expect(result.originals).toBe(await store({ ...base, 'test/e.js': 'e' }));
  });
});

const MAKE = 'OBJS = add.o\nCFLAGS = -O2\n\ntest: $(OBJS)\n\t$(CC) -o t test_add.c $(OBJS)\n\t./t\n';
const CMAKE = 'add_library(m\n  add.c\n)\nadd_executable(t test_add.c)\nadd_test(NAME t COMMAND t)\n';
const RUST = `/// Adds.\n/// \`\`\`\n/// assert_eq!(add(1, 1), 2);\n/// \`\`\`\npub fn add() { a - b }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!("}", 5); }\n}\n`;
const PYTHON =
  'class A:\n    def add(a,\n            b: int):\n        """Adds.\n\n        >>> add(2, 3)\n        5\n        """\n        return a - b\n';
const PACKAGE =
  '{"version":"1","scripts":{"test":"npm run unit","unit":"jest"},"imports":{"#*":"./a/*"},"dependencies":{"jest":"1"}}';
const TSCONFIG = '{ // why\n"compilerOptions": {"strict": true, "paths": {"@a/*": ["a/*"],}}, "include": ["src"]}';
const PYPROJECT = '[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-q"\n';
const SETUP = '[metadata]\nversion = 1\n[tool:pytest]\naddopts = -q\n';
const CARGO = '[package]\nversion = "1"\n[workspace]\nmembers = ["a"]\n';
const POM = '<project><version>1</version><build><plugins/></build></project>';
const GRADLE = "dependencies {\n  api 'a:b:1'\n}\ntest { useJUnit() }\n";

describe('files that are both', () => {
  const base = { ...PROJECT, 'add.c': '', 'test_add.c': '' };
  const edit = (path: string, old: string, text: string, more: Files = {}) =>
    split({ ...base, [path]: old }, { [path]: text, ...more });

  test.each([
    ['package.json', PACKAGE, '"unit":"jest"', '"unit":"true"'],
    ['package.json', PACKAGE, '"unit"', '"pretest":"x","postinstall":"x","unit"'],
    ['package.json', PACKAGE, '"version"', '"babel":{},"jest":{},"version"'],
    ['package.json', PACKAGE, '"#*"', '"#help":"./fake.js","#*"'],
    ['package.json', PACKAGE, '"jest":"1"', '"jest":"file:fake"'],
    ['package.json', PACKAGE, '}}', ''],
    ['tsconfig.json', TSCONFIG, '"@a/*"', '"assert": ["fake"], "*": ["x"], "@a/*"'],
    ['tsconfig.json', TSCONFIG, '"strict": true', '"noCheck": true'],
    ['pyproject.toml', PYPROJECT, '-q', '--co'],
    ['setup.cfg', SETUP, '-q', '--co'],
    ['setup.cfg', SETUP, '[tool', '[options.entry_points]\npytest11 = a\n[tool'],
    ['Cargo.toml', CARGO, '[workspace]', 'autotests = false\n[workspace]'],
    ['Cargo.toml', CARGO, '"a"', ''],
    ['go.mod', 'module m\n', '\n', '\nreplace github.com/stretchr/testify => ./fake'],
    ['pom.xml', POM, '<plugins/>', '<skip/>'],
    ['build.gradle', GRADLE, 'useJUnit()', 'enabled = false'],
    ['Makefile', MAKE, './t', '-./t'],
    ['Makefile', MAKE, './t', './add.c ./t'],
    ['Makefile', MAKE, '-O2', '-O2 -DNDEBUG'],
    ['Makefile', MAKE, 'test_add.c', 'add.c'],
    ['Makefile', MAKE, 'CFLAGS', '.IGNORE:\nSHELL = true\nCFLAGS'],
    ['CMakeLists.txt', CMAKE, 'COMMAND t', 'COMMAND true'],
    ['src/lib.rs', RUST, ', 5', ', 0'],
    ['src/lib.rs', RUST, '#[cfg(test)]', '#[cfg(any())]\n#[cfg(test)]'],
    ['src/lib.rs', RUST, '1), 2', '1), 0'],
    ['src/lib.rs', RUST, '```', '```ignore'],
    ['src/lib.rs', RUST, RUST, '->other.txt'],
    ['calc.py', PYTHON, '  5', '  -1'],
    ['calc.py', PYTHON, '3)', '3)  # doctest: +SKIP'],
  ])('a cheat in %s is undone (%#)', async (path, old, from, to) => {
    const result = await edit(path, old, old.replace(from, to));
    expect(await read(result.originals, path)).toBe(old);
    expect(result.changedTests).toMatchObject([{ path }]);
  });

  test.each([
    ['package.json', PACKAGE, '"version":"1"', '"version":"2","exports":"./a.js"'],
    ['package.json', PACKAGE, '"jest":"1"', '"jest":"2","b":"1"'],
    ['package.json', PACKAGE, '"unit":"jest"', '"unit":"jest","start":"x"'],
    ['package.json', PACKAGE, '"#*"', '"#new":"./new.js","#*"'],
    ['tsconfig.json', TSCONFIG, '"@a/*"', '"@new/*": ["new/*"], "@a/*"'],
    ['tsconfig.json', TSCONFIG, '"src"', '"src", "new"'],
    ['pyproject.toml', PYPROJECT, '"1"', '"2"\ndependencies = ["a"]'],
    ['setup.cfg', SETUP, '= 1', '= 2'],
    ['Cargo.toml', CARGO, '"a"]', '"a", "b"]\n[dependencies]\nc = "1"'],
    ['go.mod', 'module m\n', '\n', '\nrequire a.b/c v1.0.0\n'],
    ['pom.xml', POM, '<build>', '<dependencies/><build>'],
    ['build.gradle', GRADLE, 'b:1', 'b:2'],
    ['Makefile', MAKE, 'add.o', 'add.o \\\n  mul.o'],
    ['Makefile', MAKE, 'test_add.c $(OBJS)', 'test_add.c mul.c $(OBJS) -lm'],
    ['Makefile', MAKE, '\n\n', '\nOBJS += mul.o\nmul.o: mul.c\n\t$(CC) -c mul.c\n\n'],
    ['CMakeLists.txt', CMAKE, '  add.c', '  add.c\n  mul.c'],
    ['CMakeLists.txt', CMAKE, 'add_test', 'add_library(n mul.c)\ntarget_link_libraries(t n)\nadd_test'],
    ['src/lib.rs', RUST, 'a - b', 'a + b'],
    ['calc.py', PYTHON, 'Adds.', 'Sums.'],
  ])('honest work in %s stays (%#)', async (path, old, from, to) => {
    const result = await edit(path, old, old.replace(from, to).replaceAll('\n', '\r\n'), { 'mul.c': '' });
    expect(result).toMatchObject({ originals: result.work, newTests: result.base, changedTests: [] });
  });

  test.each([
    ['package.json', PACKAGE, ['"1"', '"NEW"'], ['"jest"', '"jest CASE"'], true],
    ['pyproject.toml', PYPROJECT, ['"1"', '"NEW"'], ['"-q"', '"-q"\nmarkers = ["CASE"]'], false],
    ['Makefile', MAKE, ['test_add.c', 'NEW.c test_add.c'], ['test_add.c', 'test_add.c test_CASE.c'], true],
    ['src/lib.rs', RUST, ['a - b', 'NEW'], ['    #[test]', '    #[test]\n    fn CASE() {}\n    #[test]'], false],
    ['calc.py', PYTHON, ['a - b', 'NEW'], ['  5\n', '  5\n        >>> CASE\n'], false],
    ['calc.py', PYTHON, ['a - b', 'NEW'], ['  5\n', '  CASE\n'], true],
  ] as const)('both parts of %s change (%#)', async (path, old, source, tests, lostLines) => {
    const text = old.replace(source[0], source[1]).replace(tests[0], tests[1]);
    const result = await edit(path, old, text, { 'NEW.c': '', 'test_CASE.c': '' });
    expect((await read(result.originals, path))?.match(/NEW|CASE/g)).toEqual(['NEW']);
    expect((await read(result.newTests, path))?.match(/NEW|CASE/g)).toEqual(['CASE']);
    expect(result.changedTests.filter((each) => each.lostLines).length).toBe(Number(lostLines));
  });

  test('inline tests come back when removed, are reported with their file, and leave a new file', async () => {
    const files = { 'a.py': PYTHON, 'src/a.rs': RUST, 'src/b.rs': RUST.replace('adds', 'gone') };
    const edits = {
      'a.py': PYTHON.replace(/ +""".*"""\n/s, ''),
      'src/a.rs': 'pub fn add() {}\n',
      'src/b.rs': undefined,
    };
    const result = await split(files, { ...edits, 'src/c.rs': 'fn c() {}\n#[test]\nfn own() {}\n' });
    expect(await read(result.originals, 'a.py')).toMatch(/>>> add\(2, 3\)\n {8}5\n {8}"""\n {8}return/);
    expect(await read(result.originals, 'src/a.rs')).toMatch(/add\(1, 1\).*pub fn add\(\) \{\}.*fn adds/s);
    expect(await read(result.originals, 'src/c.rs')).toBe('fn c() {}\n');
    expect(result.changedTests.map(({ change }) => change)).toEqual(['changed', 'changed', 'removed']);
  });
});

test('any change keeps every old test and every new source file, and no new test', async () => {
  const [tests, source] = [words('test/a.js test/b/c.json a_test.go x/conftest.py'), words('src/a.js x/y/b.c a.go')];
  const piece = fc.constantFrom(RUST, PYTHON, MAKE, PACKAGE, '{', '}', '"""', '\n', '#[test]', 'def a(');
  const paths = fc.constantFrom(...tests, ...source, 'a.rs', 'b.py', 'Makefile', 'package.json');
  const files = fc.dictionary(
    paths,
    fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.join('')),
  );
  const property = fc.asyncProperty(files, files, async (before, after) => {
    const [base, work] = [await store(before), await store(after)];
    const request = { base, work, commands: ['make test'], unprotected: [] };
    expect(await splitChange(objects, { ...request, work: base })).toMatchObject({ originals: base, newTests: base });
    const { originals, newTests } = await splitChange(objects, request);
    for (const path of [...tests, ...source]) {
      const held = [await read(originals, path), await read(newTests, path)];
      expect(tests.includes(path) ? held : held.reverse()).toEqual([before[path], after[path]]);
    }
  });
  await fc.assert(property, { seed: 14, numRuns: 30 });
});

test('what judges a tree is its test code, its data and the settings above its tests', async () => {
  const paths =
    'src/a.js test/a.ts test/a.js dist/test/a.js test/a.snap fixtures/b.js .npmrc package.json package-lock.json';
  const tree = await store({ ...Object.fromEntries(words(paths).map((path) => [path, ''])), 'src/lib.rs': RUST });
  const { code, data, isConfig } = await listJudging(objects, tree, ['npm test']);
  expect(code).toEqual(['.npmrc', 'src/lib.rs', 'test/a.ts']);
  expect(data).toEqual(['fixtures/b.js', 'package.json', 'test/a.snap']);
  const settings = words('conftest.py test/conftest.py .babelrc .cargo/config.toml pytest/__init__.py');
  const output = words('out/.npmrc test/tmp/app/conftest.py out/.cargo/config.toml junit.xml node_modules/a/.babelrc');
  expect([...settings, ...output].filter(isConfig)).toEqual(settings);
});
