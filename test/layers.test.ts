import fs from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';

/** A folder imports from itself and from earlier groups. */
const GROUPS = [
  ['core'],
  ['policy', 'graph', 'presets'],
  ['workspace'],
  ['compat'],
  ['config', 'store', 'sandbox', 'providers', 'memory', 'toolchains'],
  ['egress'],
  ['change'],
  ['tools'],
  ['workers'],
  ['gate'],
  ['phases'],
  ['run'],
  ['reports'],
  ['app'],
  ['cluster', 'evals'],
  ['library'],
  ['web', 'mcp', 'index.ts', 'testing.ts'],
  ['cli'],
];

const folderOf = (file: string) => file.split('/')[0] ?? '';
const groupOf = (folder: string) => GROUPS.findIndex((group) => group.includes(folder));

function importsOf(file: string, source: string) {
  return [...source.matchAll(/\b(?:from|import)\s*\(?\s*['"](\.\.?\/[^'"]+)['"]/g)].map(([, specifier = '']) =>
    posix.join(posix.dirname(file), specifier),
  );
}

/** Every file that these import, however indirectly, lazily or only for a type. */
function reachedFrom(files: string[]) {
  const reached = new Set(files);
  for (const file of reached) {
    for (const target of importsOf(file, fs.readFileSync(`src/${file}`, 'utf8'))) {
      if (fs.existsSync(`src/${target}`)) reached.add(target);
    }
  }
  return [...reached];
}

function findBreaches(file: string, source: string) {
  const from = folderOf(file);
  if (groupOf(from) < 0) return [`${file} is in no group`];
  return importsOf(file, source).flatMap((target) => {
    const to = folderOf(target);
    if (to === from || target === '../package.json') return [];
    const allowed = to === 'providers' ? from === 'egress' : groupOf(to) >= 0 && groupOf(to) < groupOf(from);
    return allowed ? [] : [`${file} imports ${target}`];
  });
}

test('every source file imports only from the groups above it', () => {
  const files = fs
    .readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.tsx?$/.test(file) && !file.endsWith('.test.ts'));
  expect(files).toContain('core/model.ts');
  expect(files.flatMap((file) => findBreaches(file, fs.readFileSync(`src/${file}`, 'utf8')))).toEqual([]);
});

test('the MCP server, whose caller is a model, cannot reach a human decision', () => {
  const isDecision = (file: string) => file.startsWith('app/decisions/');
  const reached = reachedFrom(fs.readdirSync('src/mcp').map((name) => `mcp/${name}`));
  expect(reached).toContain('tools/dispatch.ts');
  expect(reached.filter(isDecision)).toEqual([]);
  expect(reachedFrom(['cli/main.ts']).filter(isDecision)).not.toEqual([]);
});

test('the command line loads no use case and no schema until a command is chosen', () => {
  const loaded = new Set(['cli/main.ts']);
  const packages = new Set<string>();
  for (const file of loaded) {
    const source = fs.readFileSync(`src/${file}`, 'utf8');
    for (const [, name = ''] of source.matchAll(/^import (?!type )[^;]*? from '([^']+)';/gm)) {
      if (name.startsWith('.')) loaded.add(posix.join(posix.dirname(file), name));
      else if (!name.startsWith('node:')) packages.add(name);
    }
  }
  expect([...packages].sort()).toEqual(['commander', 'shlex']);
  expect([...loaded].filter((file) => file.startsWith('app/'))).toEqual([]);
});

const readBuilt = (file: string) => fs.readFileSync(`dist/${file}`, 'utf8');

/** These files of the build, and all that load with them. */
function loadedWith(...files: string[]) {
  const loaded = new Set(files);
  for (const file of loaded)
    for (const [, name = ''] of readBuilt(file).matchAll(/(?:from|import)\s*"\.\/(chunk-\w+\.js)"/g)) loaded.add(name);
  return [...loaded];
}

test('a quick command loads few files, and the library loads no command line', () => {
  const first = loadedWith('cli.js');
  const code = first.map(readBuilt).join('');
  const countFor = (name: string) => {
    const [, file = ''] = new RegExp(`\\{\\s*${name}\\s*\\}=\\s*await\\s+import\\(\\s*"\\./(.+?)"`).exec(code) ?? [];
    return loadedWith('cli.js', file).length;
  };
  expect(first.length).toBeLessThanOrEqual(5);
  expect(countFor('listRuns')).toBeLessThanOrEqual(10);
  expect(countFor('validateProject')).toBeLessThanOrEqual(18);
  expect(code).toContain('commander.unknownOption');
  expect(loadedWith('index.js').map(readBuilt).join('')).not.toContain('commander.unknownOption');
});

test.each([
  ['upwards', 'core/a.ts', "import type { B } from '../app/b.ts';"],
  ['sideways', 'store/a.ts', "export { b } from '../sandbox/b.ts';"],
  ['a provider from outside egress', 'app/a.ts', "await import('../providers/mock.ts');"],
  ['from outside src', 'app/a.ts', "import '../../test/support/b.ts';"],
  ['in an unknown folder', 'utils/a.ts', ''],
])('importing %s is a breach', (_, file, source) => {
  expect(findBreaches(file, source)).toHaveLength(1);
});
