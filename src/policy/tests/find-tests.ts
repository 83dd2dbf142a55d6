/** Tells tests, helpers and fixtures from the product: by name, and where the name is doubtful, by who imports it. */
import { posix } from 'node:path';
import { rememberByPath } from './by-path.ts';
import { hasTestName, isTestFile } from './files.ts';
import { isRunnerConfig } from './runner-config.ts';

/** Every file and link of a tree, with its text where `isRead` says so. Asking for a text may read it. */
export interface Files {
  keys(): Iterable<string>;
  has(path: string): boolean;
  get(path: string): string | undefined;
}

type Owner = 'product' | 'tests' | 'nobody';

export const CODE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|py|rs|go|c|cc|cpp|cxx|h|hpp|java|kts?|scala|rb|php|cs|sh|bash|bats|t)$/i;
const FIXTURES =
  /^(?:fixtures?|goldens?|snapshots?|expected|test[-_]?(?:cases|vectors|files))\/|(?:^|\/)src\/(?:testFixtures|\w+Test|it)\/|\.(?:golden|ambr|feature)$|\.(?:approved|verified|expected)(?:\.\w+)?$/i;
const MORE_TESTS =
  /(?:Tests?|IT)\.(?:java|kt|scala|cs|php)$|_(?:spec|test)\.rb$|(?:^|\/)(?:test_\w+\.h|check_\w+\.c|run_?tests\.\w+)$/;
/** A folder or module that serves the tests in one project and is the product in another. */
const DOUBTFUL =
  /^(.*?(?:^|\/))(test|testing|test[-_]?(?:utils?|helpers?|support|lib|kit|cases|data)|fixtures?|goldens?|snapshots|mocks?|cases|expected)(?:\/|\.\w+$)/i;
const FOR_TESTS_ONLY = /\/__\w+__\/|\.(?:test|spec|stories|bench)\./;
const SCRIPT_ENDINGS = '.ts .tsx .js .jsx .mjs .cjs .mts .cts /index.ts /index.js'.split(' ');
const DATA_NAME = /(?<![\w.-])[\w.-]{1,100}\.(?:jsonl?|ya?ml|[ct]sv)\b/g;
const RUST_TEST_MODULE = /#\[cfg\(test\)\]\s*(?:pub\S*\s+)?mod\s+(\w+)\s*;/g;

/** Only the base is asked, so the work cannot move a file to the other side. */
export function findTests(base: Files): (path: string) => boolean {
  const owners = new Map<string, Owner>();
  const rust = [...base.keys()].filter((path) => path.endsWith('.rs'));
  const rustModules = new Set(rust.flatMap((path) => listRustTestModules(path, base.get(path) ?? '')));
  const imported = followProduct(base);
  const productFolders = new Set([...imported].filter((path) => !hasTestName(path)).map(posix.dirname));
  const answers = findTestData(base);
  return (path) => {
    if (rustModules.has(path) || answers.has(path)) return true;
    if (imported.has(path)) return false;
    const isNewModule = !base.has(path) && CODE.test(path) && !hasTestName(path);
    if (isNewModule && productFolders.has(posix.dirname(path))) return false;
    if (/(?:^|\/)src\/main\/(?:java|kotlin|scala|resources)\//.test(path)) return false;
    const [unit = '', parent = '', name] = DOUBTFUL.exec(path) ?? [];
    if (name === undefined) return isNamed(path);
    const isUsualPlace = /^$|(?:^|\/)src\/$/.test(parent) && isNamed(path);
    const isNamedElsewhere = isNamed(`${parent}x`) || isNamed(`x/${path.slice(unit.length)}`);
    if (isUsualPlace || isNamedElsewhere || hasTestName(path)) return isNamed(path);
    const owner = owners.get(parent + name) ?? findOwner(base, parent, name);
    owners.set(parent + name, owner);
    return owner === 'nobody' ? isNamed(path) : owner === 'tests';
  };
}

/** The JavaScript and TypeScript in source folders that the product imports or exports, whatever its name. */
function followProduct(base: Files): Set<string> {
  const isInSource = (path: string): boolean => /(?:^|\/)(?:src|lib)\//.test(path) && !FOR_TESTS_ONLY.test(path);
  const isPlain = (path: string): boolean => !isNamed(path) && !DOUBTFUL.test(path) && !isRunnerConfig(path);
  const isManifest = (path: string): boolean => /(?:^|\/)package\.json$/.test(path);
  const found = new Set([...base.keys()].filter((path) => (isInSource(path) || isManifest(path)) && isPlain(path)));
  for (const path of found) {
    const text = base.get(path) ?? '';
    const names = isManifest(path)
      ? listExports(text)
          .replace(/\b(?:dist|build)\//g, 'src/')
          .matchAll(/"([^"]+)"$/gm)
      : text.matchAll(/(?:from |import[ (]|require\()['"](\.[^'"]+)/g);
    for (const [, name = ''] of names) {
      const stem = posix.join(posix.dirname(path), name).replace(/\.[cm]?[jt]sx?$/, '');
      const target = SCRIPT_ENDINGS.map((ending) => stem + ending).find((each) => base.has(each));
      if (target !== undefined && isInSource(target)) found.add(target);
    }
  }
  return new Set([...found].filter((path) => !isManifest(path) && !isPlain(path)));
}

/** Data in a folder of any name, which tests name and of which nothing else names the file or the folder. */
function findTestData(base: Files): Set<string> {
  const paths = [...base.keys()];
  const named = new Set(paths.filter(isNamed).flatMap((path) => base.get(path)?.match(DATA_NAME) ?? []));
  if (named.size === 0) return named;
  let others: string[] | undefined;
  const isTestsOwn = (path: string): boolean => {
    const { dir, base: name } = posix.parse(path);
    if (dir === '' || !named.has(name) || isNamed(path) || isRunnerConfig(path) || name === 'package.json')
      return false;
    const folder = posix.basename(dir);
    const mentions = [name, `${folder}/`, `'${folder}'`, `"${folder}"`];
    others ??= paths.filter((other) => !isNamed(other)).map((other) => base.get(other) ?? '');
    return !others.some((text) => mentions.some((mention) => text.includes(mention)));
  };
  return new Set(paths.filter(isTestsOwn));
}

const isNamed = rememberByPath((path: string): boolean => {
  return isTestFile(path) || FIXTURES.test(path) || MORE_TESTS.test(path);
});

function findOwner(base: Files, parent: string, name: string): Owner {
  const isInside = (path: string): boolean =>
    [`${parent}${name}/`, `${parent}${name}.`].some((start) => path.startsWith(start));
  const inside = [...base.keys()].filter(isInside);
  if (inside.length === 0) return 'nobody';
  if (inside.some((path) => isNamed(path) && hasTestName(path)) && isNamed(`${parent}${name}/x`)) return 'tests';

  const folder = posix.basename(parent).replace(/\W/g, '.');
  const importsBy = (lead: string): RegExp =>
    new RegExp(`(?:import|from|require|include|pub mod|^\\s*").{0,200}?(?<=${lead})${name}(?![\\w-])`, 'm');
  const absolute = importsBy(folder === '' ? '(?:from|import) ' : `\\b${folder}[./]`);
  const relative = importsBy('\\./|from \\.+(?: import )?|pub mod ');
  // Test tooling that is the product has tests of its own.
  const ownTest = new RegExp(`(?:^|/)(?:test_${name}\\.|${name}[._](?:test|spec)\\.)`, 'i');
  const isTooling = /^(?:testing|mocks?|test[-_]?(?:utils?|helpers?|support|lib|kit))$/i.test(name);
  const mention = new RegExp(`[/.'"]${name}[/.'"]|(?:from|import|use) .*\\b${name}\\b`);
  let owner: Owner = 'nobody';
  for (const path of base.keys()) {
    if (isTooling && ownTest.test(path)) return 'product';
    const text = base.get(path) ?? '';
    if (isInside(path) || !text.includes(name)) continue;
    if (isNamed(path) || isRunnerConfig(path)) {
      if (mention.test(text)) owner = 'tests';
    } else if (!DOUBTFUL.test(path) && !/(?:^|\/)(?:scripts|tools|bench\w*|examples|docs)\//.test(path)) {
      const code = CODE.test(path) ? text : listExports(text);
      if (absolute.test(code) || (path.startsWith(parent.replace(/src\/$/, '')) && relative.test(code)))
        return 'product';
    }
  }
  return owner;
}

/** The lines of a package.json that can offer a module to its users. */
function listExports(text: string): string {
  return (text.match(/"(?:\.[^"]*|main|module|import|require|default)"\s*:\s*"[^"]*"/g) ?? []).join('\n');
}

function listRustTestModules(path: string, text: string): string[] {
  const folder = path.replace(/(?:^|\/)(?:lib|main|mod)\.rs$|\.rs$/, '');
  return [...text.matchAll(RUST_TEST_MODULE)].flatMap(([, name]) =>
    [`${name}.rs`, `${name}/mod.rs`].map((file) => posix.join(folder, file)),
  );
}
