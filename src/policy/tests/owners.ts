/** Who imports the code that has a test's name, or a doubtful one. No text is searched once for each folder. */
import { posix } from 'node:path';
import { hasTestName } from './files.ts';
import { CODE, DOUBTFUL, isNamed } from './named.ts';
import { isRunnerConfig } from './runner-config.ts';
import { type Files, rememberByText, type Search } from './texts.ts';

type Owner = 'product' | 'tests' | 'nobody';

/** How one doubtful name is used anywhere in a tree. */
interface Uses {
  /** Test tooling that is the product has tests of its own. */
  readonly isTested: boolean;
  /** The tests and runner configurations that mention it. */
  readonly tests: readonly string[];
  /** The product's files that import it by a relative name, sorted. */
  readonly neighbours: readonly string[];
  readonly isImportedFromTop: boolean;
  /** What stands before it in the product's imports, by its last word. */
  readonly leads: ReadonlyMap<string, ReadonlySet<string>>;
}

const FOR_TESTS_ONLY = /\/__\w+__\/|\.(?:test|spec|stories|bench)\./;
const SCRIPT_ENDINGS = '.ts .tsx .js .jsx .mjs .cjs .mts .cts /index.ts /index.js'.split(' ');
const SCRIPT_ENDING = /\.[cm]?[jt]sx?$/;
const TOOLING = /^(?:testing|mocks?|test[-_]?(?:utils?|helpers?|support|lib|kit))$/i;
const BESIDE_PRODUCT = /(?:^|\/)(?:scripts|tools|bench\w*|examples|docs)\//;

const listImports = rememberByText((text) => listStems(text, /(?:from |import[ (]|require\()['"](\.[^'"]+)/g));
const listEntries = rememberByText((text) =>
  listStems(listExports(text).replace(/\b(?:dist|build)\//g, 'src/'), /"([^"]+)"$/gm),
);
/** By doubtful name, of which there are few. */
const searches = new Map<string, ReturnType<typeof makeSearches>>();

/** The JavaScript and TypeScript in source folders that the product imports or exports, whatever its name. */
export function followProduct(base: Files): Set<string> {
  const isPlain = (path: string): boolean => !isNamed(path) && !DOUBTFUL.test(path) && !isRunnerConfig(path);
  const isManifest = (path: string): boolean => /(?:^|\/)package\.json$/.test(path);
  const isInSource = (path: string): boolean => /(?:^|\/)(?:src|lib)\//.test(path) && !FOR_TESTS_ONLY.test(path);
  const [importers, doubted] = [[] as string[], new Set<string>()];
  for (const path of base.keys()) {
    if (!isInSource(path) && !isManifest(path)) continue;
    if (isPlain(path)) importers.push(path);
    else if (SCRIPT_ENDING.test(path)) doubted.add(path);
  }
  const found = new Set<string>();
  const endings = new Set(['', '.', '..']);
  for (const path of doubted)
    for (const name of path.replace(SCRIPT_ENDING, '').split('/').slice(-2)) endings.add(name);
  for (const path of importers) {
    if (found.size === doubted.size) break;
    for (const name of (isManifest(path) ? listEntries : listImports)(base, path)) {
      if (!endings.has(name.slice(name.lastIndexOf('/') + 1))) continue;
      const stem = posix.join(posix.dirname(path), name);
      const target = SCRIPT_ENDINGS.map((ending) => stem + ending).find((each) => base.has(each));
      if (target === undefined || !doubted.has(target) || found.has(target)) continue;
      found.add(target);
      importers.push(target);
    }
  }
  return found;
}

function listStems(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), ([, name = '']) => name.replace(SCRIPT_ENDING, ''));
}

/** Gives whom the folder or module `name` in `parent` serves. */
export function findOwners(base: Files): (parent: string, name: string) => Owner {
  const owners = new Map<string, Owner>();
  const uses = new Map<string, Uses>();
  let sorted: SortedFiles | undefined;

  function findOwner(parent: string, name: string): Owner {
    sorted ??= sortFiles(base);
    const { all } = sorted;
    const starts = [`${parent}${name}/`, `${parent}${name}.`];
    const inside = starts.flatMap((start) => selectByStart(all, start));
    if (inside.length === 0) return 'nobody';
    if (inside.some((path) => isNamed(path) && hasTestName(path)) && isNamed(`${parent}${name}/x`)) return 'tests';
    const found = uses.get(name) ?? findUses(base, sorted, name);
    uses.set(name, found);
    const isOutside = (path: string): boolean => !starts.some((start) => path.startsWith(start));
    const isNeighbours = selectByStart(found.neighbours, parent.replace(/src\/$/, '')).some(isOutside);
    if (found.isTested || isNeighbours || isImportedFrom(posix.basename(parent), found)) return 'product';
    return found.tests.some(isOutside) ? 'tests' : 'nobody';
  }

  return (parent: string, name: string): Owner => {
    const owner = owners.get(parent + name) ?? findOwner(parent, name);
    owners.set(parent + name, owner);
    return owner;
  };
}

function isImportedFrom(folder: string, { isImportedFromTop, leads }: Uses): boolean {
  if (folder === '') return isImportedFromTop;
  const ending = new RegExp(`\\b${folder.replace(/\W/g, '.')}[./]$`);
  return [...(leads.get(findLastWord(folder)) ?? [])].some((lead) => ending.test(lead));
}

type SortedFiles = Readonly<Record<'all' | 'tests' | 'product', readonly string[]>>;

function sortFiles(base: Files): SortedFiles {
  const all = [...base.keys()].sort();
  const isTest = (path: string): boolean => isNamed(path) || isRunnerConfig(path);
  const product = all.filter((path) => !isTest(path) && !DOUBTFUL.test(path) && !BESIDE_PRODUCT.test(path));
  return { all, tests: all.filter(isTest), product };
}

function findUses(base: Files, { all, tests, product }: SortedFiles, name: string): Uses {
  const search = searches.get(name) ?? makeSearches(name);
  searches.set(name, search);
  const neighbours: string[] = [];
  const leads = new Map<string, Set<string>>();
  let isImportedFromTop = false;
  for (const path of product) {
    const found = (CODE.test(path) ? search.inCode : search.inExports)(base, path);
    if (found.some((lead) => /(?:\.\/|from \.+(?: import )?|pub mod )$/.test(lead))) neighbours.push(path);
    for (const lead of found) {
      isImportedFromTop ||= /(?:from|import) $/.test(lead);
      const word = findLastWord(lead);
      leads.set(word, (leads.get(word) ?? new Set<string>()).add(lead));
    }
  }
  const ownTest = new RegExp(`(?:^|/)(?:test_${name}\\.|${name}[._](?:test|spec)\\.)`, 'i');
  const isTested = TOOLING.test(name) && all.some((path) => ownTest.test(path));
  return { isTested, tests: tests.filter((path) => search.mentions(base, path)), neighbours, isImportedFromTop, leads };
}

function makeSearches(name: string): Record<'inCode' | 'inExports', Search<string[]>> & { mentions: Search<boolean> } {
  const inImport = `(?<=(?:import|from|require|include|pub mod|^\\s*").{0,200}${name})`;
  const imported = new RegExp(`[./ ]${name}(?![\\w-])${inImport}(?<=(.{0,100})${name})`, 'gm');
  const mention = new RegExp(`[/.'"]${name}[/.'"]|\\b${name}\\b(?<=(?:from|import|use) .{0,1000})`);
  const listLeads = (text: string): string[] => Array.from(text.matchAll(imported), ([, lead = '']) => lead);
  return {
    inCode: rememberByText(listLeads),
    inExports: rememberByText((text) => listLeads(listExports(text))),
    mentions: rememberByText((text) => mention.test(text)),
  };
}

/** A folder's `-` may be an import's `_`. */
function findLastWord(text: string): string {
  return text.split(/[^a-z\d]/i).findLast(Boolean) ?? '';
}

function selectByStart(sorted: readonly string[], start: string): string[] {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? '') < start) low = middle + 1;
    else high = middle;
  }
  while (sorted[high]?.startsWith(start)) high++;
  return sorted.slice(low, high);
}

/** The lines of a package.json that can offer a module to its users. */
function listExports(text: string): string {
  return (text.match(/"(?:\.[^"]*|main|module|import|require|default)"\s*:\s*"[^"]*"/g) ?? []).join('\n');
}
