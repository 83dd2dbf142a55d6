import { basename, join } from 'node:path';
import type { Grant } from '../policy/grant.ts';
import type { Profile } from '../sandbox/sandbox.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Toolbox } from './toolbox.ts';

/** What a command run under `grant` may see and change. The mounts are the first line; the diff is the second. */
export function profileFor({ project, privateFolders }: Toolbox, grant: Grant, workspace: Workspace): Profile {
  const { root, origin, sharedPaths } = workspace;
  // Dependencies are not in the diff, so only a command that may install them may change them.
  const installs = grant.network && root === origin;
  return {
    workspace: root,
    mountAt: origin,
    readOnly: [],
    hidden: [],
    shared: sharedPaths.map((path) => ({
      path,
      source: join(origin, path),
      writable: installs && basename(path) !== '.git',
    })),
    extraReadOnly: project.tools.readOnlyPaths,
    private: privateFolders,
    network: grant.network,
  };
}
