import fs from 'node:fs';
import { basename, dirname } from 'node:path';
import ignore from 'ignore';
import { errorCode } from '../core/problem.ts';
import { listNames, lookAt, removeNow, stampSlack, toNative, withAccess } from './disk.ts';
import { isEnvironment } from './environments.ts';

const CACHE =
  /^(__pycache__|\.(pytest_cache|mypy_cache|ruff_cache|hypothesis|tox|nox|nyc_output|eslintcache|DS_Store)|\.coverage(\..+\.\d+\.\w+)?)$|\.(tsbuildinfo|py[co])$/;
const NODE_CACHE = /^\.(vite|vite-temp|cache)$/;
const CARGO_OUTPUT = /^(CACHEDIR\.TAG|\.rustc_info\.json|debug|release)$/;

/** A folder with such a name is litter only if it holds a file that the tool signs with, and nothing foreign. */
const BY_PRODUCTS = [
  {
    name: /^(coverage|htmlcov)$/,
    signature:
      /^(lcov\.info|(clover|cobertura-coverage)\.xml|coverage-(final|summary|[\d-]+)\.json|block-navigation\.js|coverage_html\w*\.js|\.resultset\.json)$/,
    content:
      /\.(html|css|json|xml|info|lcov|png|gif|lock)$|^(block-navigation|prettify|sorter|application|coverage_html\w*)\.js$|^\.gitignore$/,
  },
  { name: /\.egg-info$/, signature: /^PKG-INFO$/, content: /^(PKG-INFO|(not-)?zip-safe)$|\.(txt|json)$/ },
];

/** Whether a path that is not tracked is a cache or a by-product. Its parent must be a real folder or missing. */
export type LitterTest = (path: string) => boolean;

/** `lines` are read as a `.gitignore` at the root. They add to the built-in list and cannot take from it. */
export function makeLitterTest(root: string, lines: readonly string[]): LitterTest {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(lines);

  function isListed(path: string): boolean {
    if (lines.length === 0) return false;
    const [asFile, asFolder] = [rules.ignores(path), rules.ignores(`${path}/`)];
    if (!asFile && !asFolder) return false;
    const stats = lookAt(`${root}/${path}`);
    if (stats && isDependencyFolder(`${root}/${path}`)) return false;
    // Only a folder is asked about before it exists.
    return !stats || stats.isDirectory() ? asFolder : asFile;
  }

  return (path: string): boolean => {
    const name = basename(path);
    if (CACHE.test(name)) return true;
    const absolute = `${root}/${path}`;
    try {
      if (name === 'node_modules') return holdsOnlyCaches(absolute);
      if (name !== '.git' && isListed(path)) return true;
      return name === 'target' ? isCargoOutput(absolute) : isByProduct(absolute, name);
    } catch (error) {
      // What cannot be inspected is tracked, which loses nothing.
      if (errorCode(error)) return false;
      throw error;
    }
  };
}

/** A `node_modules` or a Python environment, or a link to one. */
export function isDependencyFolder(absolute: string): boolean {
  return basename(absolute) === 'node_modules' ? fs.existsSync(`${absolute}/`) : isEnvironment(absolute);
}

/** Test runners make a `node_modules` for their caches in a package that has none. */
function holdsOnlyCaches(folder: string): boolean {
  const names = lookAt(folder)?.isDirectory() ? listNames(folder) : [];
  return names.length > 0 && names.every((name) => NODE_CACHE.test(name));
}

function isCargoOutput(folder: string): boolean {
  if (!lookAt(`${dirname(folder)}/Cargo.toml`)) return false;
  if (lookAt(folder)?.isDirectory() === false) return false;
  const names = fs.existsSync(folder) ? listNames(folder) : [];
  return names.length === 0 || names.some((name) => CARGO_OUTPUT.test(name));
}

function isByProduct(top: string, name: string): boolean {
  const kind = BY_PRODUCTS.find((candidate) => candidate.name.test(name));
  if (!kind || !lookAt(top)?.isDirectory()) return false;
  let signed = false;
  const folders = [top];
  for (const folder of folders) {
    for (const item of fs.readdirSync(folder, { withFileTypes: true })) {
      if (item.isDirectory()) folders.push(`${folder}/${item.name}`);
      else if (!kind.content.test(item.name)) return false;
      // A signature further down is more likely a test fixture than the tool's own.
      else if (/^(\/(\.?tmp|lcov-report))?$/.test(folder.slice(top.length))) signed ||= kind.signature.test(item.name);
    }
  }
  return signed;
}

/** Goes by ctime, which no program can set back. A folder goes once it has changed and is left empty. */
export function removeChangedSince(path: string, since: number): void {
  const stats = lookAt(path);
  if (!stats) return;
  const changed = stats.ctimeMs >= since - stampSlack(stats);
  if (!stats.isDirectory()) {
    if (changed) fs.unlinkSync(toNative(path));
    return;
  }
  try {
    const empty = withAccess(path, stats, 0o700, () => {
      const names = listNames(path);
      for (const name of names) removeChangedSince(`${path}/${name}`, since);
      return (changed || names.length > 0) && listNames(path).length === 0;
    });
    if (empty) fs.rmdirSync(toNative(path));
  } catch (error) {
    if (errorCode(error) !== 'ENAMETOOLONG') throw error;
    removeNow(path);
  }
}
