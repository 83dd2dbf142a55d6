import { lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Host, withScratch } from './backend.ts';
import { buildEnvironment, listAssignments } from './environment.ts';
import { isFolder, isWithin, listFolder } from './host-paths.ts';
import { planLayout } from './layout.ts';
import { type Mount, sortMounts } from './mounts.ts';
import type { Finished, NotStarted, Profile } from './sandbox.ts';

/** A layout for a backend that can only allow and deny host paths. */
export interface InPlace {
  /** Parents first. A lent target may be a link to its source; any other is its source. */
  readonly mounts: readonly Mount[];
  /** Links that stand where a fork's shared entries would be mounted. */
  readonly links: readonly string[];
  /** Holds the command's home and temporary folders, and is itself out of the command's reach. */
  readonly scratch: string;
  /** Goes in front of the command, and replaces its environment. */
  readonly prefix: readonly string[];
}

/**
 * A fork runs at its own path with the original out of sight, so an editable install that leads to the original
 * fails instead of testing old code.
 */
export function runInPlace(
  { env, toolchains }: Host,
  profile: Profile,
  start: (plan: InPlace) => Promise<Finished | NotStarted>,
): Promise<Finished | NotStarted> {
  return withScratch(async (scratch) => {
    const { workspace, mountAt } = profile;
    const original = mountAt === workspace ? [] : [mountAt];
    const layout = planLayout(
      { ...profile, mountAt: workspace, private: [...profile.private, ...original] },
      toolchains,
    );
    if (layout.kind === 'not_started') return layout;

    const moved = layout.mounts.filter(({ source, target }) => source !== target && isWithin(target, workspace));
    const links = moved.filter(
      (mount) => !moved.some((other) => other !== mount && isWithin(mount.target, other.target)),
    );
    const [home, temporary] = [join(scratch(), 'home'), join(scratch(), 'tmp')];
    for (const folder of [home, temporary]) mkdirSync(folder);
    const mounts = sortMounts([
      ...layout.mounts.map((mount) => (moved.includes(mount) ? { ...mount, target: mount.source } : mount)),
      ...[home, temporary].map((folder): Mount => ({ access: 'write', source: folder, target: folder })),
    ]);
    const places = { workspace, home, temporary, searchPath: toolchains.searchPath };
    const variables = { ...toolchains.variables, ...buildEnvironment(env, profile, places) };
    const prefix = ['/usr/bin/env', '-i', ...listAssignments(variables)];

    const linked: Mount[] = [];
    try {
      for (const link of links.filter(({ access }) => access !== 'hide')) {
        if (!removePlaceholder(link.target)) {
          return { kind: 'not_started', detail: `${link.target} should be an empty placeholder, but has content` };
        }
        linked.push(link);
        symlinkSync(link.source, link.target);
      }
      return await start({ mounts, links: linked.map(({ target }) => target), scratch: scratch(), prefix });
    } finally {
      for (const { source, target } of linked) {
        rmSync(target, { recursive: true, force: true });
        if (isFolder(source)) mkdirSync(target);
        else writeFileSync(target, '');
      }
    }
  });
}

/** A link is what a killed harness left here. */
function removePlaceholder(path: string): boolean {
  const stats = lstatSync(path);
  if (stats.isDirectory() ? listFolder(path).length > 0 : stats.isFile() && stats.size > 0) return false;
  rmSync(path, { recursive: true });
  return true;
}
