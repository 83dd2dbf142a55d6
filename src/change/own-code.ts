/** Makes Python import the workspace's code where the project was also installed as a copy. */
import { join } from 'node:path';
import { isWithin } from '../sandbox/host-paths.ts';
import type { SharedPath } from '../sandbox/sandbox.ts';
import { findInstalledCopies } from '../toolchains/python-copies.ts';
import { isEnvironment } from '../workspace/environments.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { listForkFolders } from './forks.ts';
import type { ChangeServices } from './services.ts';

interface Redirection {
  /** The copies, which are put out of sight so that a module which the work deleted stays deleted. */
  readonly copies: readonly string[];
  readonly PYTHONPATH: string;
}

export async function redirectCopies(
  services: ChangeServices,
  { root, origin }: Workspace,
  shared: readonly SharedPath[],
): Promise<Redirection> {
  const environments = shared.filter(({ source }) => isEnvironment(source));
  const isBuiltBySetup = (path: string): boolean =>
    services.supplies?.setup !== undefined &&
    [services.scratch, ...listForkFolders(services.scratch)].some((folder) => isWithin(path, folder));
  const found = findInstalledCopies(
    origin,
    environments.map(({ source }) => source),
    process.env,
    // Only a build can make compiled code, and the set-up command builds again whenever its sources change.
  ).filter(({ paths, isCompiled }) => !(isCompiled && paths.every(isBuiltBySetup)));
  if (found.length === 0) return { copies: [], PYTHONPATH: '' };
  const admission = await services.sandbox();
  const seenAt = admission.kind === 'admitted' && admission.sandbox.inPlace ? root : origin;
  // An installer must be able to replace the copy.
  const isFixed = (path: string): boolean =>
    !environments.some(({ source, writable }) => writable && isWithin(path, source));
  return {
    copies: found.flatMap(({ paths }) => paths).filter(isFixed),
    PYTHONPATH: [...new Set(found.flatMap(({ sources }) => sources))].map((folder) => join(seenAt, folder)).join(':'),
  };
}
