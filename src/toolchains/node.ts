import fs from 'node:fs';
import { join } from 'node:path';
import type { Loan, Machine } from '../core/loan.ts';
import { nodePackages } from './dependencies-node.ts';
import { type Ecosystem, lendFolder } from './ecosystem.ts';
import { isFile, readText, type Suite } from './suite.ts';

/** npm's placeholder, and scripts such as `echo ok` or `exit 0`, whose result does not depend on the code. */
const IDLE_STEP = /^(?:echo\b.*|exit(?:\s+\d+)?|true|false|:)?$/;
const LOCK_FILES = { pnpm: 'pnpm-lock.yaml', yarn: 'yarn.lock' };

function findSuites(folder: string, top: string): Suite[] {
  // Whoever has not installed a package's dependencies does not run its tests.
  const isInstalled = [top, folder].some((each) => fs.existsSync(join(each, 'node_modules')));
  if (folder !== top && !isInstalled && /"(devD|d)ependencies"/.test(readText(folder, 'package.json'))) return [];
  const manifest = parseManifest(readText(folder, 'package.json'));
  const script = manifest?.scripts?.test;
  if (typeof script !== 'string' || script.split(/&&|\|\||[;\n]/).every((step) => IDLE_STEP.test(step.trim())))
    return [];
  const declared = /^(npm|pnpm|yarn)@/.exec(String(manifest?.packageManager))?.[1];
  const locked = Object.entries(LOCK_FILES).find(([, file]) => isFile(folder, file))?.[0];
  const runner = declared ?? locked ?? 'npm';
  return [
    { command: `${runner} test`, runner, configFiles: ['package.json'], call: /^(npm|pnpm|yarn) (run )?t(est)?$/ },
  ];
}

function parseManifest(text: string): { scripts?: { test?: unknown }; packageManager?: unknown } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function lend(machine: Machine): Loan[] {
  return [
    lendFolder(machine, 'PNPM_HOME', '.local/share/pnpm'),
    lendFolder(machine, 'COREPACK_HOME', '.cache/node/corepack'),
    { variables: { npm_config_update_notifier: 'false' } },
  ];
}

export const node: Ecosystem = {
  manifests: ['package.json'],
  findSuites,
  shims: ['node'],
  packages: nodePackages,
  lend,
};
