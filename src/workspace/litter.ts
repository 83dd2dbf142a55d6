import fs from 'node:fs';
import { basename, dirname } from 'node:path';
import picomatch from 'picomatch';
import { errorCode } from '../core/problem.ts';
import { listNames, lookAt, removeNow, stampSlack, toNative, withAccess } from './disk.ts';

const CACHE =
  /^(__pycache__|\.(pytest_cache|mypy_cache|ruff_cache|hypothesis|tox|nyc_output|eslintcache|DS_Store)|\.coverage(\..+\.\d+\.\w+)?)$|\.tsbuildinfo$/;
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

/** A glob with a `/` inside or in front is matched against the path, any other against the name. */
export function makeLitterTest(root: string, globs: readonly string[]): LitterTest {
  const configured = globs
    .map((glob) => glob.replace(/\/+$/, ''))
    .filter(Boolean)
    .map((glob) => ({
      anchored: glob.includes('/'),
      matches: picomatch(glob.replace(/^\//, ''), { dot: true, flags: 's', nonegate: true }),
    }));
  return (path: string): boolean => {
    const name = basename(path);
    if (CACHE.test(name) || configured.some(({ anchored, matches }) => matches(anchored ? path : name))) return true;
    try {
      return name === 'target' ? isCargoOutput(`${root}/${path}`) : isByProduct(`${root}/${path}`, name);
    } catch (error) {
      // What cannot be inspected is tracked, which loses nothing.
      if (errorCode(error)) return false;
      throw error;
    }
  };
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
