import fs from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { quote } from 'shlex';
import type { Loan, Machine } from '../core/loan.ts';
import { parseBun } from './bun.ts';
import type { Files } from './dependencies.ts';
import { nodePackages } from './dependencies-node.ts';
import { type Ecosystem, lendFolder, locate } from './ecosystem.ts';
import { isFile, listFolders, readText, type Suite } from './suite.ts';

/** npm's placeholder, and scripts such as `echo ok` or `exit 0`, whose result does not depend on the code. */
const IDLE_STEP = /^(?:echo\b.*|exit(?:\s+\d+)?|true|false|:)?$/;
const LOCK_FILES = [
  ['pnpm', 'pnpm-lock.yaml'],
  ['pnpm', 'pnpm-workspace.yaml'],
  ['yarn', 'yarn.lock'],
  ['bun', 'bun.lock'],
  ['bun', 'bun.lockb'],
] as const;
const CALL = /^(npm|pnpm|yarn|bun) (run )?t(est)?$/;
const BUN_TEST = /[._](test|spec)\.[jt]sx?$/;
const AUDIT = /^(npx )?(aud|npm(@[^&|;]*)? audit)( --?[\w=-]+)*$/;
const MAX_DEPTH = 4;
/** Runners that, in some versions, wait for changes even with no terminal. */
const WATCHER = /\b(vitest|react-scripts|tsdx|dts-cli|razzle)\b/;

function findSuites(folder: string, top: string): Suite[] {
  // Whoever has not installed a package's dependencies does not run its tests.
  const isInstalled = [top, folder].some((each) =>
    ['node_modules', '.pnp.cjs'].some((name) => fs.existsSync(join(each, name))),
  );
  if (folder !== top && !isInstalled && /"(devD|d)ependencies"/.test(readText(folder, 'package.json'))) return [];
  if (!isFile(folder, 'package.json')) return [];
  const runner = findManager(folder) ?? findManager(top) ?? 'npm';
  const suite = {
    command: runScript(folder, runner),
    runner,
    configFiles: ['package.json'],
    call: CALL,
  };
  if (hasTestScript(folder)) return [suite];
  const folders = listBelow(folder, MAX_DEPTH);
  const files = { read: (path: string): string => readText(folder, path), list: (): string[] => [] };
  const members = folders.filter(
    (each) => hasTestScript(join(folder, each)) && isMember(`${each}/package.json`, files),
  );
  if (members.length > 0) {
    return members.map((member) => ({
      ...suite,
      command: `cd ${quote(`./${member}`)} && ${runScript(join(folder, member), runner)}`,
      configFiles: [`${member}/package.json`],
    }));
  }
  const holdsTests = (each: string): boolean => fs.readdirSync(join(folder, each)).some((name) => BUN_TEST.test(name));
  return runner === 'bun' && ['.', ...folders].some(holdsTests)
    ? [{ ...suite, command: 'bun test', configFiles: [] }]
    : [];
}

/** An audit after the tests asks a registry about dependencies. It says nothing of the work, and fails offline. */
function runScript(folder: string, runner: string): string {
  // `bun test` is Bun's own runner, and not the script.
  if (runner === 'bun') return 'bun run test';
  const { pretest, posttest, ...scripts } = readManifest(folder)?.scripts ?? {};
  // The flag also reaches the scripts that this one starts.
  const hasOtherHooks = Object.keys(scripts).some(
    (name) => name !== 'version' && (`pre${name}` in scripts || `post${name}` in scripts),
  );
  if (runner !== 'npm' || !AUDIT.test(String(posttest)) || hasOtherHooks) return `${runner} test`;
  return `${pretest ? 'npm run pretest && ' : ''}npm test --ignore-scripts`;
}

function isMember(file: string, files: Files): boolean {
  try {
    return nodePackages.belongs(file, files);
  } catch {
    return false;
  }
}

function listBelow(folder: string, depth: number): string[] {
  const names = depth === 0 ? [] : listFolders(folder).filter((name) => !/^(\.|node_modules$)/.test(name));
  return names.flatMap((name) => [name, ...listBelow(join(folder, name), depth - 1).map((path) => `${name}/${path}`)]);
}

function findManager(folder: string): string | undefined {
  const declared = /^(npm|pnpm|yarn|bun)@/.exec(String(readManifest(folder)?.packageManager))?.[1];
  return declared ?? LOCK_FILES.find(([, file]) => isFile(folder, file))?.[0];
}

function hasTestScript(folder: string): boolean {
  const script = readManifest(folder)?.scripts?.test;
  return typeof script === 'string' && !script.split(/&&|\|\||[;\n]/).every((step) => IDLE_STEP.test(step.trim()));
}

function readManifest(folder: string): { scripts?: Record<string, unknown>; packageManager?: unknown } | undefined {
  try {
    return JSON.parse(readText(folder, 'package.json'));
  } catch {
    return undefined;
  }
}

/** A manager that npm installed is a link into a `node_modules`, often by way of a second link in its `.bin`. */
function lendManagers({ env }: Machine): Loan {
  const folders = (env.PATH ?? '')
    .split(':')
    .filter((folder) => isAbsolute(folder) && !folder.includes('/node_modules/'));
  const readable = folders
    .flatMap((folder) => ['pnpm', 'yarn', 'bun'].map((name) => join(folder, name)))
    .filter((program) => fs.existsSync(program) && fs.lstatSync(program).isSymbolicLink())
    .flatMap((link) => /^.*?\/node_modules(?=\/)/.exec(resolve(dirname(link), fs.readlinkSync(link)))?.[0] ?? []);
  return { readable };
}

/** pnpm refuses to add to a `node_modules` that was filled from another store, so it gets that one, under an overlay. */
function lendStore({ project }: Machine): Loan {
  const store = /^\W*storeDir\W+?(\/.*store\/v\d+)\W*$/m.exec(readText(project, 'node_modules/.modules.yaml'))?.[1];
  if (!store || !fs.existsSync(join(store, 'files'))) return {};
  return {
    caches: [store],
    variables: { npm_config_store_dir: dirname(store), pnpm_config_store_dir: dirname(store) },
  };
}

/** Plug'n'Play reads packages straight from Yarn's cache. */
function lendYarnCache(machine: Machine): Loan {
  const usual = machine.env.XDG_DATA_HOME ? join(machine.env.XDG_DATA_HOME, 'yarn/berry') : '.yarn/berry';
  const folder = locate(machine, 'YARN_GLOBAL_FOLDER', usual);
  if (!/^__metadata:/m.test(readText(machine.project, 'yarn.lock')) || !fs.existsSync(folder)) return {};
  return { caches: [folder], variables: { YARN_GLOBAL_FOLDER: folder, YARN_ENABLE_TELEMETRY: '0' } };
}

/** Many libraries take `CI` as a wish for colour, even in a pipe, so `NO_COLOR` goes with it. */
function stopWatchers({ project }: Machine): Loan {
  const manifests = ['.', ...listBelow(project, 2)].map((folder) => `${folder}/package.json`);
  // A lock file speaks for the members that lie deeper.
  const files = [...manifests, 'package-lock.json', ...LOCK_FILES.map(([, file]) => file)];
  return files.some((file) => WATCHER.test(readText(project, file)))
    ? { variables: { CI: 'true', NO_COLOR: '1' } }
    : {};
}

/** With no terminal to ask on, pnpm would refuse to fill a `node_modules` again. */
function answerPnpm({ project }: Machine): Loan {
  if (findManager(project) !== 'pnpm') return {};
  return { variables: { npm_config_confirm_modules_purge: 'false', pnpm_config_confirm_modules_purge: 'false' } };
}

function lend(machine: Machine): Loan[] {
  return [
    lendFolder(machine, 'PNPM_HOME', '.local/share/pnpm'),
    lendFolder(machine, 'COREPACK_HOME', join(machine.env.XDG_CACHE_HOME || '.cache', 'node/corepack')),
    stopWatchers(machine),
    answerPnpm(machine),
    lendManagers(machine),
    lendStore(machine),
    lendYarnCache(machine),
    // Corepack would otherwise write the manager's version into package.json.
    { variables: { npm_config_update_notifier: 'false', COREPACK_ENABLE_AUTO_PIN: '0' } },
    // Without a network, npm would retry for minutes.
    { variables: machine.offline ? { npm_config_fetch_retries: '0', COREPACK_ENABLE_NETWORK: '0' } : {} },
  ];
}

export const node: Ecosystem = {
  manifests: ['package.json'],
  findSuites,
  shims: ['node', 'bun'],
  parsers: { bun: parseBun },
  packages: nodePackages,
  lend,
};
