import { join } from 'node:path';
import { quote } from 'shlex';
import type { Ecosystem } from './ecosystem.ts';
import { ECOSYSTEMS } from './ecosystems.ts';
import { withMakeSuite } from './make.ts';
import { isFile, listFolders, type Suite } from './suite.ts';

/** Folders whose projects are not the repository's own work. */
const ASIDE =
  /^([._].*|(example|sample|demo|doc|template|fixture|test|bench|benchmark|workspace)s?|e2e|fuzz|vendor|third.party|node_modules)$/i;

/** The paths that `findSuites` can look at. */
export const TELLING =
  /^([^/]+\/)?[^/]+\.(json|toml|ini|cfg|mod|xml|gradle|kts|txt|yaml|lock)$|^[^/]+$|^[^/]+\/(node_modules|\.?venv)$|(^|\/)(test_[^/]*|[^/]*_test|tests?|settings|conftest|setup|manage|__init__)\.py$|(^|\/)package\.json$|[._](test|spec)\.[jt]sx?$|^[^/]+\/(bun\.lockb|mvnw|gradlew)$/;

/**
 * Every way in which a project runs its tests, read from its files without running any. An ecosystem that has no suite
 * at the top is looked for one folder down, as in `backend/`.
 */
export function findSuites(folder: string): Suite[] {
  const suites = ECOSYSTEMS.flatMap((ecosystem) => {
    const own = ecosystem.findSuites(folder, folder);
    return own.length > 0 ? own : listFolders(folder).flatMap((name) => findBelow(folder, name, ecosystem));
  });
  return withMakeSuite(folder, suites);
}

function findBelow(top: string, name: string, ecosystem: Ecosystem): Suite[] {
  const folder = join(top, name);
  if (ASIDE.test(name) || !ecosystem.manifests.some((file) => isFile(folder, file))) return [];
  return ecosystem.findSuites(folder, top).map((suite) => ({
    ...suite,
    command: `cd ${quote(`./${name}`)} && ${suite.command}`,
    configFiles: suite.configFiles.map((file) => `${name}/${file}`),
  }));
}
