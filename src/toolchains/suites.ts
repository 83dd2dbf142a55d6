import fs from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';
import { findCargoSuites } from './cargo.ts';
import { findGoSuites } from './go.ts';
import { withMakeSuite } from './make.ts';
import { findNodeSuites } from './node.ts';
import { findPythonSuites } from './python.ts';
import { isFile, listFolders, readText, type Suite } from './suite.ts';

interface Ecosystem {
  find(folder: string): Suite[];
  /** One of these makes a folder a project of its own. */
  readonly manifests: readonly string[];
}

const ECOSYSTEMS: readonly Ecosystem[] = [
  { find: findNodeSuites, manifests: ['package.json'] },
  { find: findCargoSuites, manifests: ['Cargo.toml'] },
  { find: findGoSuites, manifests: ['go.mod'] },
  { find: findPythonSuites, manifests: ['pyproject.toml', 'setup.py', 'setup.cfg', 'pytest.ini', 'requirements.txt'] },
];

/** Folders whose projects are not the repository's own work. */
const ASIDE =
  /^([._].*|(example|sample|demo|doc|template|fixture|test|bench|benchmark|workspace)s?|e2e|fuzz|vendor|third.party|node_modules)$/i;

/** The paths that `findSuites` can look at. */
export const TELLING =
  /^([^/]+\/)?[^/]+\.(json|toml|ini|cfg|mod|txt|yaml|lock)$|^[^/]+$|^[^/]+\/(node_modules|\.?venv)$|(^|\/)(test_[^/]*|[^/]*_test|conftest|setup|__init__)\.py$/;

/**
 * Every way in which a project runs its tests, read from its files without running any. An ecosystem that has no suite
 * at the top is looked for one folder down, as in `backend/`.
 */
export function findSuites(folder: string): Suite[] {
  const suites = ECOSYSTEMS.flatMap((ecosystem) => {
    const own = ecosystem.find(folder);
    return own.length > 0 ? own : listFolders(folder).flatMap((name) => findBelow(folder, name, ecosystem));
  });
  return withMakeSuite(folder, suites);
}

function findBelow(top: string, name: string, { find, manifests }: Ecosystem): Suite[] {
  const folder = join(top, name);
  if (ASIDE.test(name) || !manifests.some((file) => isFile(folder, file))) return [];
  // Whoever has not installed a package's dependencies does not run its tests.
  const isInstalled = [top, folder].some((each) => fs.existsSync(join(each, 'node_modules')));
  if (find === findNodeSuites && !isInstalled && /"(devD|d)ependencies"/.test(readText(folder, 'package.json')))
    return [];
  return find(folder).map((suite) => ({
    ...suite,
    command: `cd ${quote(`./${name}`)} && ${suite.command}`,
    configFiles: suite.configFiles.map((file) => `${name}/${file}`),
  }));
}
