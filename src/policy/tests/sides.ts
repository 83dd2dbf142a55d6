/** Which side of a change each file is on: the product, or what judges it. */
import { posix } from 'node:path';
import { listFolders, rememberByPath } from './by-path.ts';
import { followChecks, type Reach } from './check-reach.ts';
import { hasTestName } from './files.ts';
import { findTests } from './find-tests.ts';
import type { Graft } from './graft.ts';
import { graftCmake, graftGradle, graftMakefile } from './graft-builds.ts';
import {
  graftCargo,
  graftGoMod,
  graftPackage,
  graftPom,
  graftPyproject,
  graftSetupCfg,
  graftTsconfig,
} from './graft-manifests.ts';
import { graftPython } from './graft-python.ts';
import { graftRust } from './graft-rust.ts';
import { CODE } from './named.ts';
import { isRunnerConfig, isToolConfig, shadowsRunner } from './runner-config.ts';
import { type Files, rememberByText } from './texts.ts';

export type Side =
  | { readonly kind: 'test' | 'config' | 'source' | 'prose' }
  /** Partly the product: a manifest or build file, or source that may hold tests. */
  | { readonly kind: 'manifest' | 'inline'; readonly graft: Graft };

export interface Sides {
  readonly reach: Reach;
  of(path: string): Side;
  /** Whether an old test imports a name that starts like this. */
  isImported(prefix: string): boolean;
  /** Whether the file lies in a folder that the base lacks. */
  inNewFolder(path: string): boolean;
}

export const INSTALLED = /(?:^|\/)(?:node_modules|site-packages|\.?venv\/bin)\//;
const MAKEFILE = /(?:^|\/)(?:GNUmakefile|[Mm]akefile(?:\.\w+)?)$|\.(?:mk|mak)$/;
const MANIFESTS: [RegExp, Graft][] = [
  [/^package\.json$/i, graftPackage],
  [/^[jt]sconfig(?:\.[\w.-]+)?\.json$/i, graftTsconfig],
  [/^pyproject\.toml$/i, graftPyproject],
  [/^setup\.cfg$/i, graftSetupCfg],
  [/^cargo\.toml$/i, graftCargo],
  [/^go\.mod$/, graftGoMod],
  [/^pom\.xml$/, graftPom],
  [/^build\.gradle(?:\.kts)?$/, graftGradle],
  [/^(?:CMakeLists\.txt|meson\.build)$|\.cmake$/, graftCmake],
];
const PROSE =
  /\.(?:md|markdown|rst|adoc)$|(?:^|\/)(?:README|LICEN[SC]E|COPYING|NOTICE|AUTHORS|CHANGE(?:S|LOG)|NEWS|TODO)(?:\.txt)?$|^docs?\/.*\.(?:txt|png|jpe?g|gif|svg|pdf)$/i;
const PRODUCT_FOLDER = /(?:^|\/)(?:src|lib|templates?|prompts?)\//;
const WORKSPACE_CONFIG = /(?:^|\/)(?:pnpm-workspace\.yaml|turbo\.jsonc?|lerna\.json)$/;
/** These govern only their own folder, so in a new one they cannot touch an old test. */
const LOCAL_SETTINGS = /(?:^|\/)(?:[jt]sconfig[^/]*\.json|\.babelrc[^/]*|\.swcrc|Cargo\.toml|go\.mod|pom\.xml)$/;
const MODULE_ENDING = /(?:\/index|\/__init__)?\.(?:[cm]?[jt]sx?|json|py)$/;

export const isRead = rememberByPath((path) => {
  if (INSTALLED.test(path)) return false;
  return CODE.test(path) || isSettings(path) || MAKEFILE.test(path) || /\.(?:md|rst|txt)$/.test(path);
});

const namesDoctest = rememberByText((text) => text.includes('doctest'));

const isSettings = rememberByPath((path) => isRunnerConfig(path) || isToolConfig(path) || isManifest(path));

/** Whatever the work could argue with is decided from the base alone. */
export function readSides(base: Files, work: Files, commands: readonly string[]): Sides {
  const reach = followChecks(base, commands);
  const reached = new Set([...reach.paths].map(fold));
  if (work !== base) addNewReach(reach, reached, base, work, commands);
  const folders = listFolders(base.keys());
  const inNewFolder = (path: string): boolean => !folders.has(posix.dirname(path));
  const isTest = findTests(base);
  const tests = [...base.keys()].filter(isTest);
  const helpers = new Set([...tests.filter((path) => !hasTestName(path)), ...reach.paths].flatMap(nameModule));
  const runsDoctests =
    commands.some((command) => command.includes('doctest')) ||
    [...tests, ...[...base.keys()].filter(isSettings)].some((path) => namesDoctest(base, path));

  // A new `helper.js` can be imported in place of `helper.ts`, and `helper/__init__.py` in place of `helper.py`.
  const shadows = (path: string): boolean =>
    shadowsRunner(path, (other) => base.has(other) || (work.has(other) && other !== path && inNewFolder(other))) ||
    nameModule(path).some((name) => helpers.has(name));

  function of(path: string): Side {
    if (INSTALLED.test(path)) return { kind: 'config' };
    const isReached = reached.size > 0 && reached.has(fold(path));
    const graft = MAKEFILE.test(path) && isReached ? graftMakefile : findManifest(path);
    // A build file among the tests lists the product's sources too.
    if (graft && (graft === graftMakefile || graft === graftCmake)) return { kind: 'manifest', graft };
    if (isRunnerConfig(path) || (reach.overWorkspaces && WORKSPACE_CONFIG.test(path))) return { kind: 'config' };
    if (isTest(path)) return { kind: graft || isToolConfig(path) ? 'config' : 'test' };
    if (LOCAL_SETTINGS.test(path) && inNewFolder(path)) return { kind: 'source' };
    if (graft) return { kind: 'manifest', graft };
    if (isReached || isToolConfig(path) || (!base.has(path) && shadows(path))) return { kind: 'config' };
    if (path.endsWith('.rs')) return { kind: 'inline', graft: graftRust };
    if (path.endsWith('.py')) return { kind: 'inline', graft: graftPython };
    if (runsDoctests && !CODE.test(path) && /^\s*>>> /m.test(base.get(path) ?? work.get(path) ?? '')) {
      return { kind: 'test' };
    }
    return { kind: PROSE.test(path) && !PRODUCT_FOLDER.test(path) ? 'prose' : 'source' };
  }

  const isImported = (prefix: string): boolean =>
    tests.some((path) => [`'${prefix}`, `"${prefix}`].some((start) => base.get(path)?.includes(start)));
  return { reach, of, isImported, inNewFolder };
}

/** Adds the scripts that only the work's own configuration reaches. A new file that an old check names is the product. */
function addNewReach(reach: Reach, reached: Set<string>, base: Files, work: Files, commands: readonly string[]): void {
  const next = followChecks(work, commands);
  const both: Files = {
    keys: () => new Set([...work.keys(), ...base.keys()]),
    has: (path) => base.has(path) || work.has(path),
    get: (path) => (base.has(path) ? base : work).get(path),
  };
  const asked = followChecks(both, commands).paths;
  for (const path of next.paths) if (!base.has(path) && !asked.has(path)) reached.add(fold(path));
  for (const [folder, names] of next.scripts) {
    reach.scripts.set(folder, new Set([...(reach.scripts.get(folder) ?? []), ...names]));
  }
}

const isManifest = rememberByPath((path) => {
  const name = posix.basename(path);
  return MANIFESTS.some(([pattern]) => pattern.test(name));
});

function findManifest(path: string): Graft | undefined {
  if (!isManifest(path)) return undefined;
  const name = posix.basename(path);
  return MANIFESTS.find(([pattern]) => pattern.test(name))?.[1];
}

/** Some file systems take these spellings for one name. */
function fold(path: string): string {
  return path.normalize('NFC').toLowerCase();
}

/** The name that imports or includes this file, if any does. */
function nameModule(path: string): string[] {
  if (/\.(?:h|hpp)$/.test(path)) return [`c:${posix.basename(path)}`];
  return MODULE_ENDING.test(path) ? [`${path.endsWith('.py') ? 'py' : 'js'}:${path.replace(MODULE_ENDING, '')}`] : [];
}
