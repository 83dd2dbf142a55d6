/** Files as people save and type them give the value of the clean file, or a message that names the cause. */
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { validateProject } from '../src/app/project/validate.ts';
import { readSource } from '../src/config/documents/source-file.ts';
import { loadUnreadable } from '../src/config/ignore-file.ts';
import { openLedgerFile } from '../src/config/ledger/file.ts';
import { loadLedger, loadProject } from '../src/config/project.ts';
import { isDue, parseFact } from '../src/memory/fact.ts';
import { listLinks, withoutEntry } from '../src/memory/index-file.ts';
import { parseRecord } from '../src/phases/panel/parse-record.ts';
import { arbitrationOf } from '../src/phases/panel/record.ts';
import { listCriteria } from '../src/policy/verdicts/criteria.ts';
import { writeConfig } from './support/config-files.ts';
import { ARBITRATED } from './support/record-sample.ts';

const MODELS = 'tiers:\n  mid:\n    provider: mock\n    model_id: m\nbudget:\n  max_usd: 10\n  max_tokens: 1000000\n';
const LEDGER = 'lanes:\n  operator:\n    - secrets/*\nfiles:\n  a.txt: implementer\n';
const FACT = '---\ntype: lesson\nverify_by: 2027-01-01\n---\n\n# Title\n\nBody\n';
const INDEX = '# Memory\n\n- [One](facts/one.md) `lesson`\n- [Two](facts/two.md) `lesson`\n';

const SAVED: Record<string, (text: string) => string> = {
  'a BOM': (text) => `\uFEFF${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  CR: (text) => text.replaceAll('\n', '\r'),
  'no last line end': (text) => text.trimEnd(),
  'blank lines around it': (text) => `\n\n${text}\n \n`,
  'trailing spaces': (text) => text.replaceAll('\n', '  \n'),
};

function validate(files: Record<string, unknown>) {
  const { ok, problems } = validateProject({ root: writeConfig(files), paths: [] });
  return { ok, said: problems.map(({ line, message }) => `${line}: ${message}`).join('\n') };
}

describe.each(Object.entries(SAVED))('saved with %s', (_, save) => {
  test('a project', () => {
    const root = writeConfig({
      'config/models.yaml': save(MODELS),
      'OWNERSHIP.yaml': save(LEDGER),
      '.harnessieignore': save('*.pem\n!ok.pem\n'),
    });
    const { project } = loadProject(root);
    expect(project?.models.budget).toEqual({ maxUsd: 10, maxTokens: 1_000_000 });
    expect(project?.ledger).toMatchObject({ lanes: { operator: ['secrets/*'] } });
    expect(project?.ledger.claims.get('a.txt')).toBe('implementer');
    expect(['a.pem', 'ok.pem'].map((path) => loadUnreadable([root]).matches(path, false))).toEqual([true, false]);
  });

  test('Markdown', () => {
    expect(listCriteria(save('# Claims\n\n- One\n- [ ] Two\n'))).toEqual(['One', 'Two']);
    expect(parseFact('x', save(FACT))).toMatchObject({ title: 'Title', fields: parseFact('x', FACT).fields });
    expect(listLinks(withoutEntry(save(INDEX), 'one'))).toEqual(['two']);
    expect(arbitrationOf(parseRecord(save(ARBITRATED)))?.decision).toBe('Go');
  });
});

test.each(['---\n', '--- # end\n\n# notes\n', '...\n'])('a document may close with %j', (end) => {
  const root = writeConfig({ 'config/models.yaml': MODELS + end, 'OWNERSHIP.yaml': LEDGER + end });
  expect(loadProject(root).project?.models.budget?.maxUsd).toBe(10);
  openLedgerFile(root).claim(new Map([['b.txt', 'implementer']]));
  expect([...(loadLedger(root).ledger?.claims.keys() ?? [])]).toEqual(['a.txt', 'b.txt']);
});

test.each([
  ['1000000', '1,000,000', /7: .*plain digits/],
  ['1000000', '1e6', /7: .*plain digits/],
  ['usd: 10', 'usd: $10', /6: .*plain digits/],
  [/budget:.*/s, 'budget: {max_usd: 10, max_tokens: 1,000,000}', /5: .*plain digits/],
  ['  mid', '\tmid', /2: Tabs/],
  ['  mid', '\u00a0\u00a0mid', /2: .*no-break/],
  ['provider: ', 'provider:\u00a0', /3: .*no-break/],
  ['mock', '“mock”', /3: Curly quotes/],
  ['mock', 'Mock', /3: .*Did you mean "mock"/],
  ['mock', 'ｍｏｃｋ', /3: .*Did you mean "mock"/],
  ['budget', 'Budget', /5: .*Did you mean "budget"/],
  [/.*/s, '```yaml\n$&```\n', /1: .*code fence/],
  [/$/, '---\n---\nrouting: {}\n', /8: .*one document/],
])('%s typed as %j is refused with its cause', (clean, typed, cause) => {
  const { ok, said } = validate({ 'config/models.yaml': MODELS.replace(clean, typed) });
  expect(said).toMatch(cause);
  expect(ok).toBe(false);
});

test.each(['“secrets/*”', '‘secrets/*’', 'secrets/*\u200b'])(
  'the glob %j would guard nothing, and is refused',
  (glob) => {
    const workflow = `name: w\nphases:\n- {name: a, task: t, agent: implementer, verify: {protect: [${glob}]}}`;
    for (const files of [{ 'OWNERSHIP.yaml': LEDGER.replace('secrets/*', glob) }, { 'workflows/w.yaml': workflow }])
      expect(validate(files)).toEqual({ ok: false, said: expect.stringMatching(/^3: .*(Curly|invisible)/) });
  },
);

test('prose in curly quotes still runs', () => {
  const workflow = 'name: w\nphases:\n- name: a\n  task: “Plan it”';
  expect(validate({ 'workflows/w.yaml': workflow })).toEqual({ ok: true, said: expect.stringContaining('Curly') });
});

test.each(['\uFEFF', ''])('UTF-16 that starts with %j is named', (start) => {
  const root = writeConfig({ 'claims.md': Buffer.from(`${start}- One\n`, 'utf16le') });
  expect(readSource(join(root, 'claims.md'), 'f')).toMatchObject({
    problem: { message: expect.stringMatching(/UTF-16/) },
  });
});

test.each(['config/Boundary.YAML', 'config/boundary.yaml.txt', 'ownership.yml'])('%s is not passed over', (name) => {
  expect(validate({ [name]: '' })).toEqual({ ok: false, said: expect.stringContaining(name.replace('config/', '')) });
});

test.each(['.HarnessieIgnore', '.harnessieignore.txt'])('%s is not passed over', (name) => {
  expect(() => loadUnreadable([writeConfig({ [name]: '.env' })])).toThrow('cannot be read');
});

test.each(['tester.MD', 'tester.md.txt'])('the role file %s is pointed out', (name) => {
  expect(validate({ [`agents/workers/${name}`]: 'Test.' }).said).toContain('Rename it to "tester.md"');
});

test.each([
  '  keys/a',
  'keys/a\t',
  'keys/a\u00a0',
  'keys/a  # ours',
  '"keys/a"',
  '“keys/a”',
  './keys/a',
  'keys\\a',
  'keys\\',
])('the ignore rule %j hides what it seems to', (rule) => {
  const { matches } = loadUnreadable([writeConfig({ '.harnessieignore': rule })]);
  expect([matches('keys/a', false), matches('src/a', false)]).toEqual([true, false]);
});

test.each(['-\t', '-\u00a0', '– ', '•', '● ', '☐ ', '\uf0b7\t', '(1) '])('criteria marked %j', (marker) => {
  expect(listCriteria(`Claims:\n\n${marker}One\n\n${marker}Two\n`)).toEqual(['One', 'Two']);
});

test.each([
  ['2027-01-01', '“2027-01-01”'],
  ['verify_by', 'Verify by'],
  ['verify_by', 'verify-by'],
  ['---\n', '---\u00a0\n'],
  [' ', '\u00a0'],
])('a fact with %j typed as %j', (clean, typed) => {
  const fact = parseFact('x', FACT.replaceAll(clean, typed));
  expect([fact.title, isDue(fact, '2027-01-01'), isDue(fact, '2027-01-02')]).toEqual(['Title', false, true]);
});

test.each(['.\\facts\\one.md', 'facts/one.md "The first"', 'Facts/One.MD'])('an entry that links to %s', (target) => {
  expect(withoutEntry(INDEX.replace('facts/one.md', target), 'one')).not.toContain('[One]');
});

test.each([
  ['status: arbitrated', 'Status: “Arbitrated”'],
  ['- decided_by: me', '- Decided by:\tme'],
  ['- decision: ', '-\u00a0decision\u00a0:\u00a0'],
  ['- date', '• date'],
])('a record with %j typed as %j', (clean, typed) => {
  expect(ARBITRATED).toContain(clean);
  const record = parseRecord(ARBITRATED.replace(clean, typed));
  expect(arbitrationOf(record)).toEqual({ decided_by: 'me', date: '2026-01-02', decision: 'Go' });
});
