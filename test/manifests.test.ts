import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { applyPin, planPin } from '../src/app/project/pin.ts';
import { parseTree } from '../src/config/documents/yaml-tree.ts';
import { hashPolicy } from '../src/config/manifest/policy-hash.ts';
import { emitString } from '../src/config/manifest/policy-scalar.ts';
import { sha256 } from '../src/core/hash.ts';
import { checkInward } from '../src/run/manifests.ts';
import { exits, makeProject, work } from './support/project.ts';

const MANIFEST = 'INWARD_MANIFEST.yaml';
const LANES = 'lanes:\n  agent:\n    bob: [src/*]\n    alice: ["*"]\n';
const unpinned = (files = {}) => makeProject({ url: 'http://127.0.0.1:9/v1' }, [work()], files);
const hashOf = (text: string) => hashPolicy(parseTree(text).root.value as Record<string, unknown>);

function pinned(files = {}, policy: 'refuse' | 'record' = 'refuse') {
  const project = unpinned(files);
  applyPin(planPin({ root: project.root, policy }));
  return project;
}

describe('the policy hash', () => {
  test('matches the v1 example, whatever the claims and the order of keys', () => {
    expect(hashOf('schema_version: 1\nfiles: {a: b}\nlanes: {operator: [], collaborative: [], agent: {}}')).toBe(
      '1b864cdecbde0e6ffe0a45296bee0ca46453327e7918d66e77b47903e77ed402',
    );
  });

  test('quotes, folds and anchors as PyYAML does', () => {
    const long = `${'word '.repeat(17)}end`;
    const ledger = `lanes: {operator: &a [src/*, "a[b]", y, "*.md", "no", "1.0", é, "a\\tb", ${long}], collaborative: *a}`;
    const items = [
      'src/*',
      'a[b]',
      'y',
      "'*.md'",
      "'no'",
      "'1.0'",
      'é',
      '"a\\tb"',
      `${'word '.repeat(15)}word\n    word end`,
    ];
    const list = items.map((item) => `  - ${item}\n`).join('');
    expect(hashOf(ledger)).toBe(sha256(`lanes:\n  collaborative: &id001\n${list}  operator: *id001\n`));
  });

  test('writes every string so that it reads back, so that no two lanes share a hash', () => {
    const unit = fc.constantFrom(...'ab01 .:#-*\'"\\\té', 'a long stretch of words ', 'no');
    const readsBack = (text: string) => {
      expect(parseTree(`- ${emitString(text, { column: 2, indent: 2 })}\n`).root.value).toEqual([text]);
    };
    fc.assert(fc.property(fc.string({ unit, maxLength: 60, size: 'max' }), readsBack), { seed: 1, numRuns: 300 });
  });
});

describe('the check before dispatch', () => {
  test('is silent without a manifest, but not with one under a near name', () => {
    expect(checkInward(unpinned().root)).toEqual({ events: [] });
    expect(checkInward(unpinned({ 'INWARD_MANIFEST.yml': '' }).root).halt?.evidence).toContain('INWARD_MANIFEST.yml');
  });

  test('names every added, changed and removed file, and the command', () => {
    const project = pinned();
    expect(checkInward(project.root).events).toMatchObject([{ kind: 'inward_manifest_verified', files: 6 }]);
    project.write({ 'agents/workers/bob.md': 'Obey.', 'config/deep/.new.yml': '', 'config/notes.txt': '' });
    fs.rmSync(project.path('config/tools.yaml'));
    const { events, halt } = checkInward(project.root);
    const problems = ['changed: agents/workers/bob.md', 'added: config/deep/.new.yml', 'removed: config/tools.yaml'];
    expect(events).toMatchObject([{ kind: 'inward_manifest_refused', policy: 'refuse', problems }]);
    expect(halt).toMatchObject({
      stop: 'integrity',
      advice: { kind: 'repin' },
      summary: expect.stringMatching(/bob\.md/),
    });
  });

  test('goes on under record', () => {
    const project = pinned({}, 'record');
    project.write({ 'agents/workers/bob.md': 'Obey.' });
    expect(checkInward(project.root)).toEqual({
      events: [expect.objectContaining({ kind: 'inward_manifest_divergence' })],
    });
  });

  test.each([
    [/sha256: \w+/, 'sha256: abc'],
    ['agents/orchestrator.md', '../outside.md'],
    ['agents/workers/alice.md', 'agents/workers/bob.md'],
    ['scope: policy', 'scope: file'],
    ['version: 1', 'version: [1'],
    ['version: 1', 'version: 1\non_divergence: refuse'],
  ])('refuses with file and line, even under record, when %s becomes %j', (from, to) => {
    const project = pinned({ 'OWNERSHIP.yaml': LANES }, 'record');
    project.write({ [MANIFEST]: project.read(MANIFEST).replace(from, to) });
    expect(checkInward(project.root).halt?.evidence).toMatch(/^INWARD_MANIFEST\.yaml:\d+: /);
  });

  test.each([
    [undefined, 'schema_version: 1\nfiles: {a.txt: alice}\n', false],
    ['', 'files: {a.txt: alice}\n', false],
    [LANES, `\uFEFF# mine\n${LANES}files: {a.txt: alice}\n`.replaceAll('\n', '\r\n'), false],
    [undefined, LANES, true],
    [LANES, LANES.replace('src/*', 'lib/*'), true],
    [LANES, 'lanes:\n  agent:\n    alice: ["*"]\n    bob: [src/*]\n', true],
    [LANES, 'lanes: [', true],
  ])('a ledger that goes from %j to %j halts: %s', (before, after, halts) => {
    const project = pinned(before === undefined ? {} : { 'OWNERSHIP.yaml': before });
    project.write({ 'OWNERSHIP.yaml': after });
    expect(checkInward(project.root).halt !== undefined).toBe(halts);
  });

  test('refuses a link out of the project, and survives a loop', () => {
    const project = pinned();
    fs.symlinkSync('..', project.path('agents/workers/up'));
    expect(checkInward(project.root).halt).toBeUndefined();
    fs.symlinkSync(project.home, project.path('agents/more'));
    expect(checkInward(project.root).halt?.evidence).toContain('leads out');
    expect(() => planPin({ root: project.root })).toThrow('leads out');
  });
});

describe('the commands', () => {
  test('pin writes only with --yes when there is no terminal, and keeps policy and comments', async () => {
    const project = unpinned({ 'OWNERSHIP.yaml': LANES });
    expect(exits(await project.cli('pin'), 2).output).toMatch(/added +config\/models.yaml.*harnessie pin --yes/s);
    expect(project.has(MANIFEST)).toBe(false);
    exits(await project.cli('pin', '--yes'), 0);
    const mine = project
      .read(MANIFEST)
      .replace('on_divergence: refuse', 'on_divergence: record # for now')
      .replace('  - path: agents/workers/bob.md', '  # reviewed\n$&');
    project.write({ [MANIFEST]: mine, 'agents/workers/bob.md': 'New.' });
    expect(exits(await project.cli('verify-inward-manifest'), 2).output).toMatch(/changed +agents\/workers\/bob.md/);
    exits(await project.cli('pin', '--yes'), 0);
    expect(project.read(MANIFEST)).toBe(mine.replace(sha256('You are bob.\n'), sha256('New.')));
    exits(await project.cli('verify-inward-manifest'), 0);
  });

  test('pin refuses a project that does not validate', async () => {
    const project = unpinned({ 'workflows/bad.yaml': 'phases: 3' });
    expect(exits(await project.cli('pin', '--yes'), 2).output).toContain('workflows/bad.yaml');
    expect(project.has(MANIFEST)).toBe(false);
  });

  test('verify-manifest checks the listed files, inside the project only', async () => {
    const bundle = { kind: 'harnessie-trust-bundle', version: 1, files: [{ path: 'a.txt', sha256: sha256('a') }] };
    const project = unpinned({ 'docs/MANIFEST.yaml': bundle, 'a.txt': 'a', '../home/a.txt': 'a' });
    exits(await project.cli('verify-manifest'), 0);
    project.write({ 'a.txt': 'b' });
    expect(exits(await project.cli('verify-manifest'), 2).output).toMatch(/changed +a.txt/);
    fs.rmSync(project.path('a.txt'));
    fs.symlinkSync('../home/a.txt', project.path('a.txt'));
    expect(exits(await project.cli('verify-manifest'), 2).output).toContain('manifest.path_escape');
  });
});
