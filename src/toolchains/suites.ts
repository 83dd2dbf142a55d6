import { findCargoSuites } from './cargo.ts';
import { findGoSuites } from './go.ts';
import { withMakeSuite } from './make.ts';
import { findNodeSuites } from './node.ts';
import { findPythonSuites } from './python.ts';
import type { Suite } from './suite.ts';

const ECOSYSTEMS = [findNodeSuites, findCargoSuites, findGoSuites, findPythonSuites];

/** Every way in which a project runs its tests, read from its files without running any. */
export function findSuites(folder: string): Suite[] {
  const suites = ECOSYSTEMS.flatMap((find) => find(folder));
  return withMakeSuite(folder, suites);
}
