import { expect, test } from 'vitest';
import { findTests } from './find-tests.ts';

const DATA = { 'pkg/vectors/sums.json': '[]', 'test/a.test.js': "load('sums.json');" };
const TOOLS = { 'my-pkg/testing/clock.py': '' };

test.each([
  ['data that only a test names', DATA, true],
  ['data that the product names', { ...DATA, 'a.js': "read('./x/sums.json');" }, false],
  ['data whose folder the product names', { ...DATA, 'a.js': 'read(`vectors/` + name);' }, false],
  ['data whose folder the product quotes', { ...DATA, 'a.py': "open(join(\"it's\", 'vectors', name))" }, false],
  ['data with a name that only ends alike', { ...DATA, 'a.js': "read('checksums.json', 'eigenvectors/');" }, true],
  ['data in a Japanese folder', { '表/sums.json': '', 'test/a.js': 'sums.json' }, true],
  ['the same, which the product names', { '表/sums.json': '', 'test/a.js': 'sums.json', 'a.js': '`表/`' }, false],
  ['a quoted folder with a space', { 'my data/sums.json': '', 'test/a.js': 'sums.json', 'a.js': '"my data"' }, false],
  ['tooling that nobody uses', TOOLS, false],
  ['tooling that tests use', { ...TOOLS, 'tests/test_a.py': 'from my_pkg.testing import clock' }, true],
  ['a test folder that the product imports', { 'my-pkg/test/a.py': '', 'b.py': 'import my_pkg.test' }, false],
  ["a test folder, beside another package's", { 'my-pkg/test/a.py': '', 'b.py': 'import your_pkg.test' }, true],
  ['one that its package imports', { 'a/b/test/a.js': '', 'a/b/index.js': "require('./test');" }, false],
  ['one that another package cannot mean', { 'a/b/test/a.js': '', 'a/c/index.js': "require('./test');" }, true],
  ['one that is only mentioned', { 'a/b/test/a.js': '', 'a/b/index.js': 'run(a/b/test);' }, true],
  [
    'source with a doubtful name, reached through another',
    { 'src/test.ts': '', 'src/mocks/index.ts': "export * from '../test.js';", 'src/a.ts': "import './mocks';" },
    false,
  ],
])('%s', (_, texts, isTest) => {
  const files = new Map(Object.entries(texts));
  expect(findTests(files)([...files.keys()][0])).toBe(isTest);
});

test('what is remembered of one tree does not answer for a changed text in the next', () => {
  const store = {};
  const isTest = (index: string) => {
    const files = new Map(Object.entries({ 'a/b/test/a.js': '', 'a/b/index.js': index }));
    return findTests(Object.assign(files, { store }))('a/b/test/a.js');
  };
  expect(["require('./test');", '', "require('./test');"].map(isTest)).toEqual([false, true, false]);
});
