import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { makeFolder } from '../../test/support/tool-bench.ts';
import { openAreas, showIndex } from './area.ts';
import { expireFact, saveFact } from './change.ts';
import { isDay, parseFact, prependFields, renderFact, slugOf } from './fact.ts';
import { listLinks, withEntry, withoutEntry } from './index-file.ts';
import { lintArea } from './lint.ts';
import { rankFacts } from './search.ts';

const SEEDED = { seed: 6, numRuns: 300 };
const pieces = ['\n', '\r', '\u2028', '---', 'source: x', '](facts/ghost.md)', '[', '../', 'é', '語', '$&', '`', ' '];
const awkward = fc.array(fc.constantFrom(...pieces)).map((parts) => `t${parts.join('')}`);

function memory(files: Record<string, string> = {}) {
  const root = makeFolder(files);
  let calls = 0;
  const by = (more = {}) => ({ root, source: 'run r', call: `c${calls++}`, now: new Date(2026, 0, 15), ...more });
  return {
    root,
    by,
    save: (title: string, body: string, more = {}) => saveFact(by(more), { title, body, type: 'lesson' }),
    read: (path: string) => fs.readFileSync(join(root, 'memory', path), 'utf8'),
    list: (path: string) => fs.readdirSync(join(root, 'memory', path)).sort(),
    lint: (contained?: string) => openAreas({ root, contained }).flatMap(lintArea),
  };
}

afterEach(() => vi.restoreAllMocks());

test('a fact and its index line have the v1 format', () => {
  const { save, read } = memory();
  save('Build tool: make!', 'Use make.');
  expect(read('facts/build-tool-make.md')).toBe(
    '---\nname: build-tool-make\ntype: lesson\nsource: run r\ndate: 2026-01-15\nverified: 2026-01-15\n' +
      'verify_by: 2026-02-14\n---\n\n# Build tool: make!\n\nUse make.\n',
  );
  expect(read('MEMORY.md')).toBe('- [Build tool: make!](facts/build-tool-make.md) `lesson`\n');
});

test('slugs are those of v1 for ASCII, and distinct in any script', () => {
  expect(['../../A b', '?!', 'a — b', 'x'.repeat(70)].map(slugOf)).toEqual(['a-b', 'fact', 'a-b', 'x'.repeat(60)]);
  const slugs = ['构建工具', '测试工具', 'Сборка', 'café', 'cafè', 'cafe', '🚀', '🔥'].map(slugOf);
  expect(new Set(slugs).size).toBe(slugs.length);
  expect(slugOf('CAFE\u0301')).toBe(slugOf('café'));
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 200 }), (title) => /^[a-z0-9-]{1,60}$/.test(slugOf(title))),
    SEEDED,
  );
});

test('a fact with another title is not replaced because its slug is the same', () => {
  const { save, list, lint } = memory({ 'memory/facts/tool.md': '# Written by hand\n' });
  const long = 'x'.repeat(60);
  const titles = ['C++ style', 'C# style', 'c# style!', 'C++: Style', `${long} on Linux`, `${long} on macOS`, 'Tool'];
  const slugs = ['c-style', 'c-style-2', 'c-style-2', 'c-style', long, `${long}-2`, 'tool'];
  expect(titles.map((title) => save(title, title))).toMatchObject(slugs.map((slug) => ({ slug })));
  expect([list('archive'), lint()]).toEqual([['c-style-2.md', 'c-style.md', 'tool.md'], []]);
});

test('no title, body or reason adds a field or an index link', () => {
  const property = fc.property(awkward, awkward, awkward, (title, body, reason) => {
    const text = prependFields({ archive_reason: reason }, renderFact({ source: 'real' }, title, body));
    const { fields } = parseFact('s', text);
    expect([[...fields.keys()].sort(), fields.get('source')]).toEqual([['archive_reason', 'source'], 'real']);
    const index = withEntry(withEntry('mine\n', 's', title, 'lesson'), 's', body, 'lesson');
    expect([listLinks(index), withoutEntry(index, 's')]).toEqual([['s'], 'mine\n']);
  });
  fc.assert(property, SEEDED);
});

test('only real dates are dates', () => {
  expect(['2028-02-29', '2027-02-29', '2027-13-01', '2027-1-1', 'soon'].filter(isDay)).toEqual(['2028-02-29']);
});

test('every version is archived under a name of its own', () => {
  const { save, by, list, read, lint } = memory();
  for (const body of ['one', 'two', 'three']) save('Tool', body);
  expireFact(by(), 'tool', 'gone');
  expect(list('archive').map((name) => parseFact('', read(`archive/${name}`)).body)).toEqual(['two', 'three', 'one']);
  expect(read('archive/tool.3.md')).toMatch(/^---\narchived: 2026-01-15\narchive_reason: gone\n/);
  expect([list('facts'), read('MEMORY.md'), lint()]).toEqual([[], '', []]);
  expect(expireFact(by(), 'tool', 'gone').kind).toBe('refusal');
});

test.each([0, 1, 2, 3])('a call cut short after %i writes loses nothing, and its repeat archives once', (writes) => {
  for (const change of ['save', 'expire']) {
    const { save, by, list, read, lint } = memory();
    save('Tool', 'OLD');
    const run = (more = {}) =>
      change === 'save'
        ? save('TOOL', 'NEW', { call: 'same', ...more })
        : expireFact(by({ call: 'same', ...more }), 'tool', 'r');
    let left = writes;
    for (const name of ['renameSync', 'rmSync'] as const) {
      const real = fs[name] as (...args: unknown[]) => void;
      vi.spyOn(fs, name).mockImplementation((...args: unknown[]) => {
        if (left-- === 0) throw new Error('cut short');
        real(...args);
      });
    }
    if (writes < 3) expect(run).toThrow('cut short');
    else run();
    vi.restoreAllMocks();
    expect(run({ now: new Date(2026, 0, 16) })).toMatchObject({ archived: 'memory/archive/tool.md' });
    expect([list('archive'), list('facts'), lint()]).toEqual([['tool.md'], change === 'save' ? ['tool.md'] : [], []]);
    expect(read('archive/tool.md')).toContain('OLD');
  }
});

test("hand-edited files read like clean ones, and the operator's lines stay", () => {
  const mine = '\uFEFF# Mine\r\n\r\n- [ ] reread [it](facts/other.md)\r\n';
  const stamps = 'Source: "me: myself"\r\nVERIFIED : 2026-01-01\r\nverify_by: \'2026-03-01\'';
  const { root, save, read, list, lint, by } = memory({
    'memory/MEMORY.md': `${mine}* [An [old] tool](./facts/My%20Tool.MD) \`lesson\`\r\n`,
    'memory/facts/My Tool.MD': `\uFEFF\r\n--- \r\n${stamps}\r\n---\r\n# Old tool\r\n\r\nbody\r\n`,
    'memory/facts/other.md': `---\n${stamps}\n---\n`,
  });
  const [fact] = openAreas({ root })[0].facts;
  expect([fact?.title, fact?.body, fact?.fields.get('source'), lint()]).toEqual(['Old tool', 'body', 'me: myself', []]);
  save('old TOOL', 'new');
  expect([list('facts'), list('archive'), lint()]).toEqual([['My Tool.MD', 'other.md'], ['My Tool.md'], []]);
  for (const slug of ['my tool', 'other']) expireFact(by(), slug, 'r');
  expect(read('MEMORY.md')).toBe(mine);
});

test('a slug cannot leave its folder', () => {
  const { save, by, read } = memory({ 'keep.md': 'keep' });
  save('Tool', 'x');
  for (const slug of ['../MEMORY', '../../keep', '../facts/tool'])
    expect(expireFact(by(), slug, 'r').kind).toBe('refusal');
  expect(read('../keep.md')).toBe('keep');
});

test.each(['facts', 'archive', 'facts/tool.md', 'MEMORY.md'])('a link at %s is never followed', (path) => {
  const { root, save, by, lint } = memory({ 'out/tool.md': 'OUTSIDE', 'memory/facts/.keep': '' });
  fs.rmSync(join(root, 'memory', path), { recursive: true, force: true });
  fs.symlinkSync(join(root, path.endsWith('.md') ? 'out/tool.md' : 'out'), join(root, 'memory', path));
  expect([save('Tool', 'x').kind, expireFact(by(), 'tool', 'r').kind]).toEqual(['refusal', 'refusal']);
  expect(lint()).toEqual([expect.stringContaining(`memory/${path} is a link`)]);
  expect(JSON.stringify(openAreas({ root }))).not.toContain('OUTSIDE');
  expect(fs.readdirSync(join(root, 'out'))).toEqual(['tool.md']);
});

test('lint names a dead link, an unindexed fact and missing stamps', () => {
  const { lint } = memory({ 'memory/MEMORY.md': '- [G](facts/ghost.md)', 'memory/facts/a.md': '---\nsource:\n---\n' });
  expect(lint()).toEqual([
    'memory/MEMORY.md links to facts/ghost.md, which does not exist',
    'memory/facts/a.md is not in memory/MEMORY.md',
    'memory/facts/a.md has no source, verified, verify_by',
  ]);
});

test('a marked fact stays hidden and untouched in the open area', () => {
  const text = '---\nContained: private\n---\n# Plan\n\nHUSH';
  const files = { 'memory/facts/plan.md': text, 'memory/MEMORY.md': '- [HUSH](facts/plan.md)\n' };
  const { root, save, by, lint, read } = memory(files);
  expect([showIndex(openAreas({ root })), openAreas({ root })[0].facts, lint()]).toEqual(['', [], []]);
  expect(expireFact(by(), 'plan', 'r')).toEqual(expireFact(by(), 'absent', 'r'));
  save('Plan', 'open');
  expect([read('facts/plan.md'), lint('private').length]).toEqual([text, 1]);
});

test('contained work writes its words in its own area, and a repeat expires one fact', () => {
  const { save, by, list, read } = memory();
  const contained = { contained: 'private', call: 'same' };
  save('Plan', 'open');
  save('Plan', 'HUSH', { contained: 'private' });
  for (const _ of [1, 2]) expireFact(by(contained), 'plan', 'HUSH');
  expect([list('contained/facts'), parseFact('', read('facts/plan.md')).body]).toEqual([[], 'open']);
  expireFact(by({ contained: 'private' }), 'plan', 'HUSH');
  expect([list(''), list('contained/archive').length]).toEqual([['MEMORY.md', 'contained', 'facts'], 2]);
});

test('ranking prefers the very slug, then titles, in any script', () => {
  const texts = { a: '# Other\nthe build', b: '# Build tool', build: '# Z', d: '# 构建工具是什么', e: '# None' };
  const facts = Object.entries(texts).map(([slug, text]) => parseFact(slug, text));
  const find = (query: string) => rankFacts(facts, query).map(({ slug }) => slug);
  expect([find('BUILD'), find('哪个工具'), find('zebra'), find('').length]).toEqual([
    ['build', 'b', 'a'],
    ['d'],
    [],
    5,
  ]);
});
