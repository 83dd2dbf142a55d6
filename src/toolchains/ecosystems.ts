import type { Loan, Machine } from '../core/loan.ts';
import { cargo } from './cargo.ts';
import { cmake } from './cmake.ts';
import type { Ecosystem } from './ecosystem.ts';
import { go } from './go.ts';
import { gradle } from './gradle.ts';
import { maven } from './maven.ts';
import { node } from './node.ts';
import { python } from './python.ts';
import { lendVersionManagers } from './version-managers.ts';

/** In the order in which their suites run. */
export const ECOSYSTEMS: readonly Ecosystem[] = [node, cargo, go, python, cmake, maven, gradle];

export function lendTools(machine: Machine): Loan[] {
  return [...lendVersionManagers(machine), ...ECOSYSTEMS.flatMap(({ lend }) => lend?.(machine) ?? [])];
}
