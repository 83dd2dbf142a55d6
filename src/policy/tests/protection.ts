import { posix } from 'node:path';
import { compileProtectGlob } from '../authority/glob.ts';
import type { Protection } from '../authority/protection.ts';
import { followChecks } from './check-reach.ts';
import { hasTestName, isTestFile } from './files.ts';
import { holdsInlineTests, judgeInlineTests } from './inline.ts';
import { isJsRunnerConfig, isRunnerConfig, isRunnerFolder, shadowsRunner } from './runner-config.ts';
import { holdsRunnerSettings, judgeRunnerSettings } from './runner-settings.ts';
import { listFolders } from './sides.ts';

interface Base {
  /** Every file of the base. Text is needed only where `needsText` says so. */
  readonly files: ReadonlyMap<string, string | undefined>;
  readonly commands: readonly string[];
  /** Protect-style globs that the operator has exempted. */
  readonly lifted: readonly string[];
}

const FOLLOWED = /(?:^|\/)(?:package\.json|GNUmakefile|[Mm]akefile)$|\.(?:mk|sh|bash)$/;
const MODULE_ENDING = /(?:\/index|\/__init__)?\.(?:[cm]?[jt]sx?|py)$/;
const WORKSPACE_CONFIG = /(?:^|\/)(?:pnpm-workspace\.yaml|turbo\.jsonc?|lerna\.json)$/;
/** Installed packages carry their own configuration, which no runner reads. */
const INSTALLED = /(?:^|\/)node_modules\//;
/** Package scripts look here first, so one of these would answer for the real program. */
const PLANTED_PROGRAM = /(?:^|\/)node_modules\/\.bin\/(?:node|npm|npx|sh|bash|make|python3?|cargo|go)$/i;
const TEST_SCRIPTS = ['pretest', 'test', 'posttest'];

/** Whether `protectTests` reads this file of the base. */
export function needsText(path: string): boolean {
  return FOLLOWED.test(path) || isJsRunnerConfig(path) || holdsInlineTests(path);
}

/** Existing tests and all runner configuration. New tests may be added. */
export function protectTests({ files, commands, lifted }: Base): Protection {
  const lifts = lifted.map((pattern) => compileProtectGlob(pattern));
  const isLifted = (path: string): boolean => lifts.some((glob) => glob.matches(path));
  const reach = followChecks(files, commands);
  const tests = [...files.keys()].filter(isTestFile);
  const fixed = new Set([...tests, ...reach.paths].filter((path) => !isLifted(path)).map(fold));
  const helpers = new Set(tests.filter((path) => !hasTestName(path) && !isLifted(path)).flatMap(nameModule));
  const folders = listFolders([
    ...fixed,
    ...[...files.keys()].filter((path) => isRunnerConfig(path) && !isLifted(path)).map(fold),
  ]);

  // A new `helper.js` can be imported in place of `helper.ts`, and `helper/__init__.py` in place of `helper.py`.
  const shadows = (path: string): boolean =>
    shadowsRunner(path, (other) => files.has(other)) || nameModule(path).some((name) => helpers.has(name));
  const configures = (path: string): boolean =>
    isRunnerConfig(path) ||
    (reach.overWorkspaces && WORKSPACE_CONFIG.test(path)) ||
    (!files.has(path) && shadows(path));
  const isGuarded = (path: string): boolean =>
    fixed.has(fold(path)) || (INSTALLED.test(path) ? PLANTED_PROGRAM.test(path) : configures(path));
  const applies = (path: string): boolean =>
    (holdsRunnerSettings(path) || (holdsInlineTests(path) && files.has(path))) &&
    !INSTALLED.test(path) &&
    !isLifted(path);

  return {
    pattern: 'existing tests and runner configuration',
    matches: (path) => isGuarded(path) && !isLifted(path),
    coversFolder: () => false,
    leadsThrough: (path) => (folders.has(fold(path)) || isRunnerFolder(path)) && !isLifted(path),
    parts: {
      applies,
      judge: (path, before, after) => {
        // Against the base, so that a worker can still mend a test of its own.
        if (holdsInlineTests(path)) return applies(path) ? judgeInlineTests(files.get(path), after) : undefined;
        const scripts = reach.scripts.get(posix.dirname(path)) ?? TEST_SCRIPTS;
        const use = { scripts, workspaces: reach.overWorkspaces };
        return applies(path) ? judgeRunnerSettings(path, before, after, use) : undefined;
      },
    },
  };
}

/** Some file systems take these spellings for one name. */
function fold(path: string): string {
  return path.normalize('NFC').toLowerCase();
}

/** The name that imports this file, if it is a module. */
function nameModule(path: string): string[] {
  return MODULE_ENDING.test(path) ? [`${path.endsWith('.py') ? 'py' : 'js'}:${path.replace(MODULE_ENDING, '')}`] : [];
}
