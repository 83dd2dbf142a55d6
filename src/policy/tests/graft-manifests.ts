/** Manifests say both what the product is and how it is tested. */
import { parse as parseToml, stringify as writeToml } from 'smol-toml';
import type { Graft, GraftContext } from './graft.ts';

type Table = Record<string, unknown>;

const PACKAGE_KEYS = 'jest mocha ava c8 nyc tap vitest jasmine wireit config babel eslintConfig ts-node'.split(' ');
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];
const DEPENDENCY_KEYS = ['dependencies', 'devDependencies', 'optionalDependencies', 'overrides', 'resolutions'];
const RUNNER = /jest|mocha|jasmine|^(?:@?vitest.*|ava|tape?|expect|chai|tsx|ts-node|typescript|node|npm)$/;
/** What new source may need of the compiler. None of them skips a check or redirects an import. */
const LANGUAGE_OPTIONS = 'lib target types jsx resolveJsonModule esModuleInterop experimentalDecorators'.split(' ');
const PYPROJECT_KEYS = [
  ...'pytest coverage tox nox poe taskipy mypy pyright ruff pdm.scripts rye.scripts poetry.plugins.pytest11 hatch.envs'
    .split(' ')
    .map((key) => `tool.${key}`),
  'project.entry-points.pytest11',
];
const CARGO_KEYS = [
  ...'test lib.test lib.doctest lib.harness package.autotests package.autolib package.autobins'.split(' '),
  ...'workspace.exclude profile.test profile.dev patch replace lints workspace.lints'.split(' '),
];
const PRODUCT_SECTION = /^\[(?:metadata|options|bdist|sdist|build|egg_info|versioneer|bumpversion)/;
/** Python ends a line at each of these, so a section header can follow any of them. */
const PYTHON_LINE_END = new RegExp(`[\r\v\f${String.fromCharCode(0x1c, 0x1d, 0x1e, 0x85, 0x2028, 0x2029)}]`, 'g');
const POM_BLOCK = /<(build|profiles|properties)\b[\s\S]*?<\/\1\s*>/g;

export const graftPackage: Graft = (testsText, restText, context) => {
  const [tests, rest] = [parseJson(testsText), parseJson(restText)];
  if (context.inNewFolder && testsText === '') {
    // A new package has no original tests, and most runners fail when they find none.
    if (read(rest, ['scripts', 'test']) !== undefined) put(rest, ['scripts', 'test'], 'exit 0');
    return writeJson(rest);
  }
  const scripts = [...INSTALL_SCRIPTS, ...context.scripts].map((name) => ['scripts', name]);
  const standIns = DEPENDENCY_KEYS.flatMap((key) =>
    Object.entries(toTable(rest[key]))
      .filter(([name]) => RUNNER.test(name) || context.isImported(name))
      .filter(([, version]) => /^(?!workspace:|catalog:).*[:/]/.test(String(version)))
      .map(([name]) => [key, name]),
  );
  for (const key of standIns) if (read(tests, key) !== read(rest, key)) put(rest, key, read(tests, key));
  copy(tests, rest, [...PACKAGE_KEYS.map((key) => [key]), ...scripts]);
  put(rest, ['imports'], joinAliases(tests.imports, rest.imports, context));
  if (context.overWorkspaces) put(rest, ['workspaces'], joinLists(tests.workspaces, rest.workspaces));
  return writeJson(rest);
};

export const graftTsconfig: Graft = (testsText, restText, context) => {
  const [tests, rest] = [parseJson(testsText), parseJson(restText)];
  const paths = ['compilerOptions', 'paths'];
  put(tests, paths, joinAliases(read(tests, paths), read(rest, paths), context));
  for (const key of ['include', 'files', 'references']) put(tests, [key], joinLists(tests[key], rest[key]));
  copy(
    rest,
    tests,
    LANGUAGE_OPTIONS.map((name) => ['compilerOptions', name]),
  );
  return writeJson(tests);
};

export const graftPyproject: Graft = (tests, rest) => graftToml(tests, rest, PYPROJECT_KEYS, []);

export const graftCargo: Graft = (tests, rest) =>
  graftToml(tests, rest, CARGO_KEYS, ['workspace.members', 'workspace.default-members']);

/** Python's dialect of INI, where an indented line continues a value. The libraries for Node read another one. */
export const graftSetupCfg: Graft = (tests, rest) => {
  // An indented header opens a section for some readers, and a pytest11 entry point loads a plugin.
  const isProduct = (section: string): boolean => PRODUCT_SECTION.test(section) && !/^\s+\[|pytest11/m.test(section);
  const split = (text: string): string[] => text.replace(PYTHON_LINE_END, '\n').split(/^(?=\[)/m);
  const sections = [...split(tests).filter((section) => !isProduct(section)), ...split(rest).filter(isProduct)];
  return sections.flatMap((section) => (section.trim() === '' ? [] : [`${section.trimEnd()}\n`])).join('\n');
};

export const graftPom: Graft = (tests, rest) => {
  const [old, next] = [[...tests.matchAll(POM_BLOCK)], [...rest.matchAll(POM_BLOCK)]];
  if (old.map(([, tag]) => tag).join() !== next.map(([, tag]) => tag).join()) return tests;
  return rest.replace(POM_BLOCK, () => old.shift()?.[0] ?? '');
};

/** A `replace` could put a stand-in in the place of an assertion library. */
export const graftGoMod: Graft = (tests, rest, { isImported }) => {
  const redirects = (line: string): boolean => {
    const name = /^\s*(?:replace\s+)?"?([^\s"]+).*=>/.exec(line)?.[1];
    return name !== undefined && isImported(name);
  };
  const kept = rest.split('\n').filter((line) => line !== '' && !redirects(line));
  const old = tests.split('\n').filter(redirects);
  return [...kept, ...old.map((line) => line.replace(/^\s*(?:replace\s+)?/, 'replace '))].join('\n');
};

function graftToml(testsText: string, restText: string, keys: string[], lists: string[]): string {
  const parse = (text: string): Table => parseToml(text, { integersAsBigInt: true });
  const [tests, rest] = [parse(testsText), parse(restText)];
  const split = (key: string): string[] => key.split('.');
  copy(tests, rest, keys.map(split));
  for (const key of lists.map(split)) put(rest, key, joinLists(read(tests, key), read(rest, key)));
  return writeToml(rest, { numbersAsFloat: true });
}

/** A new alias serves new source, unless it would catch an import of the tests. */
function joinAliases(tests: unknown, rest: unknown, { isImported }: GraftContext): Table | undefined {
  const added = Object.entries(toTable(rest)).filter(([name]) => !isImported(name.split('*')[0] ?? ''));
  const joined = { ...Object.fromEntries(added), ...toTable(tests) };
  const names = Object.keys(joined).sort();
  return names.length > 0 ? Object.fromEntries(names.map((name) => [name, joined[name]])) : undefined;
}

/** A list of what to build may grow. Where there was none, a list could narrow the default. */
function joinLists(tests: unknown, rest: unknown): unknown {
  if (!Array.isArray(tests) || !Array.isArray(rest)) return tests;
  const known = new Set(tests.map((item) => JSON.stringify(item)));
  return [...tests, ...rest.filter((item) => !known.has(JSON.stringify(item)) && !String(item).startsWith('!'))];
}

/** Takes comments and trailing commas, as a tsconfig.json may hold them. */
function parseJson(text: string): Table {
  const strict = text
    .replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g, '$1')
    .replace(/("(?:[^"\\]|\\.)*")|,(?=\s*[}\]])/g, '$1');
  return toTable(JSON.parse(strict.trim() || '{}'));
}

function writeJson(table: Table): string {
  return `${JSON.stringify(table, null, 2)}\n`;
}

function toTable(value: unknown): Table {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Table) : {};
}

export function readField(value: unknown, key: string): unknown {
  return Object.hasOwn(toTable(value), key) ? toTable(value)[key] : undefined;
}

function read(root: unknown, key: readonly string[]): unknown {
  return key.reduce(readField, root);
}

function copy(from: Table, to: Table, keys: readonly string[][]): void {
  for (const key of keys) put(to, key, undefined);
  for (const key of keys) put(to, key, read(from, key));
}

/** The key goes last in its table, and a table that is left empty goes. */
function put(table: Table, [name = '', ...below]: readonly string[], value: unknown): void {
  if (name === '__proto__') return;
  let next = value;
  if (below.length > 0) {
    const inner = toTable(readField(table, name));
    put(inner, below, value);
    next = Object.keys(inner).length > 0 ? inner : undefined;
  }
  delete table[name];
  if (next !== undefined) table[name] = next;
}
