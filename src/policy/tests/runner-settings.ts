/** Files that hold runner settings among other things: only a change to those settings is refused. */
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse as parseToml } from 'smol-toml';
import { readField } from './graft-manifests.ts';
import { maskSource } from './mask-source.ts';

/** Values by the name that a refusal gives them. */
type Settings = Map<string, unknown>;

/** What the checks use of one package.json. */
export interface PackageUse {
  readonly scripts: Iterable<string>;
  readonly workspaces: boolean;
}

const PACKAGE_KEYS = 'jest mocha ava c8 nyc tap vitest jasmine wireit config'.split(' ');
const PYPROJECT_KEYS = [
  ...'pytest coverage tox nox poe taskipy pdm.scripts rye.scripts poetry.plugins.pytest11 hatch.envs.hatch-test'
    .split(' ')
    .map((key) => `tool.${key}`),
  'tool.hatch.envs.default.scripts',
  'tool.hatch.envs.test.scripts',
  'project.entry-points.pytest11',
];
const CARGO_KEYS = [
  ...'test lib.test lib.doctest lib.harness lib.path package.autotests package.autolib package.autobins'.split(' '),
  ...'workspace.members workspace.default-members workspace.exclude profile.test'.split(' '),
];
const RUNNER_SECTION = /^(?:(?:tool:)?pytest|tox|testenv|coverage|nosetests|unittest|aliases|DEFAULT)(?::|$)/;
/** Python ends a line at each of these, so a section header can follow any of them. */
const PYTHON_LINE_END = new RegExp(`[\n\r\v\f${String.fromCharCode(0x1c, 0x1d, 0x1e, 0x85, 0x2028, 0x2029)}]`);

const READERS = new Map<string, (text: string, use: PackageUse) => Settings>([
  ['package.json', readPackage],
  ['pyproject.toml', (text): Settings => pick(parseToml(text, { integersAsBigInt: 'asNeeded' }), PYPROJECT_KEYS)],
  ['cargo.toml', readCargo],
  ['setup.cfg', readIni],
  ['tox.ini', readIni],
]);

export function holdsRunnerSettings(path: string): boolean {
  return path.endsWith('.go') || READERS.has(posix.basename(path).toLowerCase());
}

/** What the change touches that it may not, or nothing. */
export function judgeRunnerSettings(
  path: string,
  before: string | undefined,
  after: string | undefined,
  use: PackageUse,
): string | undefined {
  if (before === after) return undefined;
  const read = READERS.get(posix.basename(path).toLowerCase());
  if (!read) return path.endsWith('.go') ? judgeGo(before ?? '', after ?? '') : undefined;
  const [old, next] = [before, after].map((text): Settings | undefined => {
    try {
      return text === undefined ? new Map() : read(text.replace(/^\uFEFF/, ''), use);
    } catch {
      return undefined;
    }
  });
  if (!next) return 'the test settings, which cannot be compared because the file no longer parses';
  if (!old) return 'the test settings, which cannot be compared because the file did not parse before the change';
  const names = new Set([...old.keys(), ...next.keys()]);
  const changed = [...names].filter((name) => !isDeepStrictEqual(old.get(name), next.get(name)));
  return changed.length > 0 ? `the test settings (${changed.join(', ')})` : undefined;
}

function pick(root: unknown, keys: readonly string[]): Settings {
  return new Map(keys.map((key) => [key, key.split('.').reduce(readField, root)]));
}

function readPackage(text: string, use: PackageUse): Settings {
  const root: unknown = JSON.parse(text);
  const settings = pick(root, use.workspaces ? [...PACKAGE_KEYS, 'workspaces'] : PACKAGE_KEYS);
  for (const name of use.scripts) settings.set(`scripts.${name}`, readField(readField(root, 'scripts'), name));
  return settings;
}

function readCargo(text: string): Settings {
  const root = parseToml(text, { integersAsBigInt: 'asNeeded' });
  const settings = pick(root, CARGO_KEYS);
  for (const kind of ['bin', 'example']) {
    const targets = root[kind];
    for (const target of Array.isArray(targets) ? targets : []) {
      for (const [key, value] of pick(target, ['test', 'harness'])) {
        settings.set(`${kind}.${String(readField(target, 'name'))}.${key}`, value);
      }
    }
  }
  return settings;
}

/** Python's dialect, where an indented line continues a value. The INI libraries for Node read another one. */
function readIni(text: string): Settings {
  const sections = new Map<string, string[]>();
  let kept: string[] | undefined;
  for (const line of text.split(PYTHON_LINE_END).map((each) => each.trimEnd())) {
    if (/^\s*(?:[#;]|$)/.test(line)) continue;
    const indented = /^\s/.test(line);
    const header = /^\s*\[([^\]]+)\]\s*(?:[#;].*)?$/.exec(line)?.[1]?.trim();
    if (header === undefined && !indented && !/^[^[=:][^=:]*[=:]/.test(line)) throw new SyntaxError(line);
    // An indented header opens a section for configparser and continues a value for pytest, so it ends nothing.
    if (header !== undefined && RUNNER_SECTION.test(header)) kept = open(sections, `[${header}]`);
    else if (header !== undefined && !indented) kept = undefined;
    else if (/^\s*pytest11\s*[=:]/.test(line)) kept = open(sections, 'pytest11');
    else if (!indented && kept === sections.get('pytest11')) kept = undefined;
    kept?.push(line);
  }
  return sections;
}

function open(sections: Map<string, string[]>, name: string): string[] {
  const lines = sections.get(name) ?? [];
  sections.set(name, lines);
  return lines;
}

/** Either function can end the test binary with success before any test has run. */
function judgeGo(before: string, after: string): string | undefined {
  const [old = [], next = []] = [before, after].map((text) => maskSource(text, 'go').split(/\bfunc\s+(?=\w+\s*\()/));
  const adds = (test: (body: string) => boolean): boolean => next.filter(test).length > old.filter(test).length;
  if (adds((body) => /^TestMain\s*\(/.test(body))) return 'how the tests start (it adds TestMain)';
  const exits = (body: string): boolean =>
    /^init\s*\(/.test(body) && /\b(?:os|syscall)\s*\.\s*Exit\b/.test(readBlock(body));
  return adds(exits) ? 'how the tests start (it adds an init function that exits)' : undefined;
}

function readBlock(code: string): string {
  let depth = 0;
  for (const { 0: brace, index } of code.matchAll(/[{}]/g)) {
    depth += brace === '{' ? 1 : -1;
    if (depth === 0) return code.slice(0, index);
  }
  return code;
}
