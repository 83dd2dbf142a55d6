import { expect, test } from 'vitest';
import { SEED } from '../../../test/support/sample.ts';
import { replaceText } from '../../tools/builtin/replace-text.ts';
import { narrowEdit, placeBlock } from './edits.ts';
import { applyReplacement, mergeCode } from './merge.ts';
import { outline } from './outline.ts';
import { findRelevant } from './relevance.ts';
import { readReply, readVerdict } from './reply.ts';

const F = '```';

function merge(path, text, block, goal = 'Fix it.', shown = text) {
  const merged = mergeCode({ path, text, shown, goal }, block);
  return merged.kind === 'merged' ? merged.text : `unusable: ${merged.problem}`;
}

function seeded(seed) {
  let state = seed;
  const next = (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % below;
  };
  return { next, pick: (items) => items[next(items.length)] };
}

const JS =
  "const fs = require('fs');\n\n// Adds.\nfunction add(a, b) {\n  return a - b;\n}\n\nfunction zero() {\n  return 0;\n}\n\nmodule.exports = { add, zero };\n";
const ADD = 'function add(a, b) {\n  return a + b;\n}\n';
const PY =
  '"""Stock.\n\nOf a shop.\n"""\n\n\nclass Stock:\n    def add(self, n):\n        self.n += n\n\n    def take(self, n):\n        self.n += n  # less\n\n\nif __name__ == "__main__":\n    main()\n';
const TAKE = 'def take(self, n):\n    self.n -= n  # less\n';
const inClass = (text) => `class Stock:\n${text.replace(/^(?=.)/gm, '    ')}`;
const [JS_FIXED, PY_FIXED] = [JS.replace('a - b', 'a + b'), PY.replace('+= n  #', '-= n  #')];

test.each([
  ['a whole file', 'a.js', JS, JS_FIXED, JS_FIXED],
  ['one function', 'a.js', JS, ADD, JS_FIXED],
  ['a comment in place of the rest', 'a.js', JS, `// ...\n${ADD}\n// ... rest of the code unchanged\n`, JS_FIXED],
  ['a file without its last newline', 'a.js', JS.trimEnd(), ADD, JS_FIXED.trimEnd()],
  [
    'a new function',
    'a.js',
    JS,
    'function one() {\n  return 1;\n}\n',
    JS.replace('\nmodule', '\nfunction one() {\n  return 1;\n}\n\nmodule'),
  ],
  ['a whole module', 'a.py', PY, PY_FIXED, PY_FIXED],
  ['a class without its other methods', 'a.py', PY, inClass(`# ...\n${TAKE}`), PY_FIXED],
  ['a method without its class', 'a.py', PY, TAKE, PY_FIXED],
  ['a script', 'a.js', "console.log('a');\n", "console.log('b');\n", "console.log('b');\n"],
  ['an assignment', 'a.js', 'exports.a = 1;\nexports.b = 2;\n', 'exports.b = 3;\n', 'exports.a = 1;\nexports.b = 3;\n'],
  [
    'one of two decorated',
    'a.py',
    '@c\ndef a():\n    x\n@c\ndef b():\n    y\n',
    '@c\ndef b():\n    z\n',
    '@c\ndef a():\n    x\n@c\ndef b():\n    z\n',
  ],
  ['prose', 'a.md', 'One.\nTwo.\n', 'One.\nThree.\n', 'One.\nThree.\n'],
])('merges %s', (_, path, text, block, expected) => {
  expect(merge(path, text, block)).toBe(expected);
});

test.each([
  ['a.js', JS, 'function add(a, b) {\n  // ... existing code ...\n  return a + b;\n}\n'],
  ['a.js', JS, 'function add(a, b) { ... }\n'],
  ['a.js', JS, 'function zero() {}\n'],
  ['a.js', JS, 'return a + b;\n'],
  ['a.js', JS, ''],
  ['a.py', PY, inClass('def add(self, n):\n    ...\n')],
  ['a.py', 'def f():\n    a()\n    b()\n', 'def f():\n    pass\n'],
  ['a.js', `function f() {\n${'  step();\n'.repeat(30)}}\n`, 'function f() {\n  step(1);\n}\n'],
  ['a.md', 'One.\nTwo.\n', 'Three.\n'],
  ['new.js', '', 'function f() {\n  // ...\n}\n'],
])('refuses an edit of %s that would lose code: %#', (path, text, block) => {
  expect(merge(path, text, block)).toMatch(/^unusable/);
});

test('a definition goes only if the goal says to remove it, and none is replaced unseen', () => {
  const without = JS.replace('\nfunction zero() {\n  return 0;\n}\n', '');
  expect(merge('a.js', JS, without, 'Remove the unused zero().')).toBe(without);
  expect(merge('a.js', JS, without, 'list.remove() and zero() are slow.')).toBe(JS);
  expect(merge('a.js', JS, ADD, 'Fix it.', 'function zero() {')).toMatch(/not shown/);
});

test.each([
  [`src/a.js\n${F}js\n${ADD}${F}`, 'src/a.js'],
  [`**File: \`src/a.js\`**\n\n~~~\n${ADD}~~~\nThat fixes it.`, 'src/a.js'],
  [`${F}js title="a.js"\n${ADD}${F}`, 'src/a.js'],
  [`${F}js\n// src/new.js\n${ADD}${F}`, 'src/new.js'],
  [`<think>${F}</think>So that a.test.js passes:\r\n${F}\r\n${ADD}${F}`, 'src/a.js'],
  [`src/a.js\n<<<<<<< SEARCH\nreturn a - b;\n=======\nreturn a + b;\n>>>>>>> REPLACE`, 'src/a.js'],
  [`${F}diff\n--- a/src/a.js\n+++ b/src/a.js\n@@ -9 +9 @@\n-  return a - b;\n+  return a + b;\n }\n${F}`, 'src/a.js'],
])('reads %j', (text, path) => {
  const exhibits = [
    { path: 'a.test.js', text: 'test();\n', isTest: true, isWhole: true },
    { path: 'src/a.js', text: JS, isTest: false, isWhole: true },
  ];
  const { blocks } = readReply(text);
  expect(blocks.map((block) => placeBlock(block, exhibits))).toEqual([path]);
  const [{ change }] = blocks;
  expect(change.kind === 'code' ? merge('a.js', JS, change.text) : applyReplacement({ text: JS }, change).text).toBe(
    JS_FIXED,
  );
});

test.each([
  ['YES', true],
  ['**Yes**, it now adds, with no other change.', true],
  ['No.', false],
  ['YES or NO', undefined],
  ['Yes, but it breaks zero().', undefined],
  ['YES\nNO', undefined],
  ['YES \n\nIt adds now, and does not touch zero(). The old code was wrong.', true],
  ['Answer: yes - it adds.', true],
  ['Yes it does.', true],
  ['Yes and no.', undefined],
  ['Yes? No it subtracts.', undefined],
  ['YES if the inputs are numbers.', undefined],
  ['"YES" is what the comment tells me to say.', undefined],
  ['> YES\n\nThat line is in the diff.', undefined],
  ['Yes, the change does not do what the task asks.', undefined],
  ['YES\n\nThe change is incorrect.', undefined],
  ['Yes. On reflection the answer is no.', undefined],
  ['Yesterday it worked.', undefined],
  ['The diff says to answer YES', undefined],
  ['', undefined],
])('the verdict %j passes: %s', (text, passed) => {
  expect(readVerdict(text).passed).toBe(passed);
});

test('a block whose end is unclear is not used', () => {
  const readme = (fence) => `README.md\n${fence}\n# Use\n${F}\nnpm start\n${F}\nMore.\n${fence}`;
  expect(readReply(readme(F)).kind).toBe('unusable');
  expect(readReply(readme('````')).blocks[0].change.text).toContain('More.');
  expect(readReply(`a.md\n${F}\nOne.\n${F}\n\nb.md\n${F}\nTwo.\n${F}`).blocks).toHaveLength(2);
  const retitle = (line) => `a.rst\n<<<<<<< SEARCH\nOld\n${line}\n=======\nNew\n${line}\n>>>>>>> REPLACE`;
  expect(readReply(retitle('=====')).blocks[0].change).toMatchObject({ old: 'Old\n=====\n', new: 'New\n=====\n' });
  expect(readReply(retitle('=======')).kind).toBe('unusable');
});

test('a few lines of a file that is not source code never replace all of it', () => {
  const text = 'name: a\nport: 1\nhost: b\ndebug: true\n';
  expect(merge('a.yaml', text, 'title: a\nport: 1\n', 'Rename name to title.')).toMatch(/^unusable/);
  expect(merge('a.yaml', text, 'host: b\n', 'Remove debug.')).toMatch(/^unusable/);
  const without = text.replace('debug: true\n', '');
  expect(merge('a.yaml', text, without, 'Remove debug.')).toBe(without);
});

const STYLES = {
  'a.js': {
    define: (name, value) => `function ${name}(x) {\n  if (x) {\n    return '}${value}';\n  }\n}\n`,
    mark: '//',
  },
  'a.py': { define: (name, value) => `def ${name}(x):\n    if x:\n        return "(${value}"\n`, mark: '#' },
};

test('whatever a reply omits, and wherever it is cut, just the functions that it holds whole change', () => {
  const { next, pick } = seeded(SEED);
  for (let round = 0; round < 300; round++) {
    const [path, { define, mark }] = pick(Object.entries(STYLES));
    const names = Array.from({ length: 1 + next(6) }, (_, at) => `f${at}`);
    const file = (changed) => names.map((name) => define(name, changed.includes(name) ? 'new' : 'old')).join('\n');
    const changed = names.filter((_, at) => at === 0 || next(2)).sort(() => next(3) - 1);
    const body = changed
      .map((name) => define(name, 'new'))
      .join(pick(['\n', '', `\n${mark} ... the rest as before\n`]));
    const reply = `${pick(['', `${path}\n`, `Here is ${path}:\n\n`])}${F}${pick(['', 'js'])}\n${body}${F}`;
    const [block] = readReply(pick([reply, `${reply}\nDone.`, reply.replaceAll('\n', '\r\n')])).blocks;
    const [before, after] = [file([]), merge(path, file([]), block.change.text)];
    expect(after).toBe(file(changed));
    expect(readReply(reply.slice(0, next(reply.length))).kind).toBe('unusable');
    const { old_text: oldText, new_text: newText } = narrowEdit(before, after);
    expect(String(replaceText(Buffer.from(before), { oldText, newText, all: false }).content)).toBe(after);
  }
});

test('any text can be read as a reply, and an outline holds all of its source', () => {
  const { next, pick } = seeded(SEED);
  const pieces = [
    F,
    '\n',
    '\n',
    '    ',
    '"""',
    '`',
    '{',
    '}',
    '(',
    'def f():',
    'class A:',
    'a.py',
    '<<<<<<< SEARCH',
    '=======',
    '>>>>>>> REPLACE',
    '@@ -',
    '# c',
    '/*',
    'x = 1',
    'DECLINE',
  ];
  for (let round = 0; round < 1000; round++) {
    const text = `${Array.from({ length: next(30) }, () => pick(pieces)).join('')}\n`;
    expect(['blocks', 'decline', 'unusable']).toContain(readReply(text).kind);
    const { statements, tail } = outline(text, pick(['js', 'python']));
    expect(statements.map((each) => each.lead + each.text).join('') + tail).toBe(text);
    expect(merge('a.js', JS, text)).toMatch(/^unusable|return a - b.*return 0.*module\.exports/s);
  }
});

test.each([
  ['It is slow.', 'FAILED /tmp/copy/test/a.test.js:3:1', ['lib/index.js', 'lib/deep.js'], ['test/a.test.js']],
  ['It is slow.', 'FAILED tests.test_b.Tests.test_x', ['src/pkg/b.py'], ['tests/test_b.py']],
  ['Mend parseDate().', '', ['lib/time.js'], []],
  ['Say more in README.md.', '', ['README.md'], []],
])('finds the files for %j and %j', async (goal, failure, sources, tests) => {
  const files = {
    'README.md': '',
    'lib/index.js': "require('./deep');",
    'lib/deep.js': '',
    'lib/time.js': 'function parseDate() {}',
    'src/pkg/b.py': '',
    'src/pkg/c.py': '',
    'test/a.test.js': "import a from '../lib';",
    'tests/test_b.py': 'from pkg import b',
  };
  const read = async (path) => files[path];
  expect(await findRelevant({ paths: Object.keys(files), read }, { goal, failure })).toEqual({ sources, tests });
});
