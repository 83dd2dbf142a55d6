/** What an ecosystem's file gives to the table, and helpers for its loans. */

import fs from 'node:fs';
import { join, resolve } from 'node:path';
import type { Lender, Loan, Machine } from '../core/loan.ts';
import type { PackageManager } from './dependencies.ts';
import { dropSecrets } from './settings.ts';
import type { Parsed, Suite } from './suite.ts';

export interface Ecosystem {
  /** One of these makes a folder a project of its own. */
  readonly manifests: readonly string[];
  /** Read from the files of `folder`, which is `top` or lies in it, without running any. */
  findSuites(folder: string, top: string): Suite[];
  /** Programs that `hooks/shim.sh` stands in for during a check. */
  readonly shims?: readonly string[];
  /** By runner, for those whose hook hands over what they printed. */
  readonly parsers?: Readonly<Record<string, (output: string) => Parsed>>;
  /** For a runner that writes JUnit files, and that its loan tells to go on after a failing test in a check. */
  readonly reports?: {
    readonly runner: string;
    readonly path: RegExp;
    /** By the build tool's own account, which the files must bear out. */
    countFailures(stdout: string): number;
  };
  /** Its manifests, dependency folders and installs. */
  readonly packages?: PackageManager;
  /** Its installations, caches and variables. */
  readonly lend?: Lender;
}

/** A tool's own folder: where its variable says, or else at its usual place below the home folder. */
export function locate({ env, home }: Machine, variable: string, usual: string): string {
  return resolve(home, env[variable] || usual);
}

/** Lends that folder, or only `parts` where the whole holds secrets, and says where it is now that HOME has moved. */
export function lendFolder(machine: Machine, variable: string, usual: string, parts: readonly string[] = ['']): Loan {
  const root = locate(machine, variable, usual);
  if (!fs.existsSync(root)) return {};
  return { readable: parts.map((part) => join(root, part)), variables: { [variable]: root } };
}

export function passVariables({ env }: Machine, names: readonly string[]): Loan {
  return { variables: dropSecrets(Object.fromEntries(names.map((name) => [name, env[name]]))) };
}
