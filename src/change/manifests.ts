/** Finds the projects in a tree whose manifests ask for something else than they did when the run began. */

import fs from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Tree } from '../core/tree.ts';
import { listFolder } from '../sandbox/host-paths.ts';
import type { DependencyProject, Files, Need, PackageManager } from '../toolchains/dependencies.ts';
import { ECOSYSTEMS } from '../toolchains/ecosystems.ts';
import { locateDependency } from '../workspace/environments.ts';
import { diffTrees, listShared, parentsOf, sortEntries } from '../workspace/tree.ts';
import type { Objects } from '../workspace/workspace.ts';

const MANAGERS = ECOSYSTEMS.flatMap(({ packages }) => packages ?? []);

export interface ChangedProject extends DependencyProject {
  readonly manager: PackageManager;
  /** Its folder in the tree, or `.` for the top. */
  readonly home: string;
  /** A command made its dependency folder, and the operator has none. */
  readonly isUnlent: boolean;
  /** The packages that it no longer asks for. */
  readonly removed: readonly string[];
}

export function isManifest(path: string, managers: readonly PackageManager[] = MANAGERS): boolean {
  const names = [basename(path), path.split('/').slice(-2).join('/')];
  return managers.some(({ manifest }) => names.some((name) => manifest.test(name)));
}

/** `starts` are the trees that the operator's dependencies may have been installed for. */
export async function findChangedProjects(
  objects: Objects,
  { tree, starts, origin }: { tree: Tree; starts: readonly Tree[]; origin: string },
): Promise<ChangedProject[]> {
  const changed = starts.flatMap((start) => diffTrees(start, tree)).map(({ path }) => path);
  const shared = listShared(tree);
  const projects: ChangedProject[] = [];
  for (const manager of MANAGERS) {
    const own = shared.filter(
      (path) => manager.folder?.test(basename(path)) && !dirname(path).includes('node_modules'),
    );
    const unlent = own.filter((path) => !fs.existsSync(locateDependency(origin, path)));
    const touched = changed.filter((path) => isManifest(path, [manager]));
    if (touched.length === 0 && unlent.length === 0) continue;
    const texts = await readManifests(objects, tree, manager);
    const earlier = await Promise.all(starts.map((start) => readManifests(objects, start, manager)));
    const homes = listHomes(manager, texts, own);
    const homeOf = (path: string): string => homes.findLast((home) => parentsOf(path).includes(home)) ?? '.';
    for (const home of homes) {
      const needsIn = (manifests: ReadonlyMap<string, string>): Need[] =>
        [...manifests]
          .filter(([path]) => homeOf(path) === home && belongs(manager, relative(home, path), viewOf(texts, home)))
          .flatMap(([path, text]) => readNeeds(manager, relative(home, path), text));
      const [needs, before] = [needsIn(texts), earlier.map(needsIn)];
      const here = own.filter((path) => dirname(path) === home);
      const isUnlent = here.some((path) => unlent.includes(path));
      const known = isUnlent ? [[]] : before;
      const spelled = known.map((each) => new Set(each.map(spell)));
      const added = needs.filter((need) => spelled.some((set) => !set.has(spell(need))));
      const names = new Set(listDirect(needs));
      const removed = [...new Set(before.flatMap(listDirect))].filter((name) => !names.has(name));
      if (added.length === 0 && removed.length === 0) continue;
      const folders = here.filter((path) => !unlent.includes(path)).map((path) => basename(path));
      const views = { files: viewOf(texts, home), installed: viewOfFolder(join(origin, home)) };
      projects.push({ manager, home, needs, added, removed, folders, isUnlent, ...views });
    }
  }
  return projects;
}

function spell({ file, name, wanted }: Need): string {
  return JSON.stringify([file, name, wanted]);
}

function listDirect(needs: readonly Need[]): string[] {
  return needs.filter(({ name, locked }) => name !== '' && !locked).map(({ name }) => name);
}

/** Outermost first: the top, and each folder with dependencies of its own that is no member of a project above it. */
function listHomes(manager: PackageManager, texts: ReadonlyMap<string, string>, folders: readonly string[]): string[] {
  const homes = ['.'];
  for (const folder of [...new Set(folders.map(dirname))].sort()) {
    const files = [...texts.keys()].filter((path) => dirname(path) === folder);
    const isMemberOf = (home: string): boolean =>
      (home === '.' || folder.startsWith(`${home}/`)) &&
      files.some((path) => belongs(manager, relative(home, path), viewOf(texts, home)));
    if (folder !== '.' && !homes.some(isMemberOf)) homes.push(folder);
  }
  return homes;
}

function belongs(manager: PackageManager, file: string, files: Files): boolean {
  try {
    return manager.belongs(file, files);
  } catch {
    return true;
  }
}

/** A file that cannot be parsed asks for nothing here. The checks that read it will fail. */
function readNeeds(manager: PackageManager, file: string, text: string): Need[] {
  try {
    return manager.read(file, text);
  } catch {
    return [];
  }
}

async function readManifests(objects: Objects, tree: Tree, manager: PackageManager): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const [path, entry] of sortEntries(tree)) {
    if (entry.kind !== 'file' || !isManifest(path, [manager])) continue;
    texts.set(path, new TextDecoder().decode(await objects.readBlob(entry.hash)));
  }
  return texts;
}

function viewOf(texts: ReadonlyMap<string, string>, home: string): Files {
  return { read: (path: string): string => texts.get(join(home, path)) ?? '', list: (): string[] => [] };
}

/** Where a path is on this machine, if it may lie in a `.venv` that is kept elsewhere. */
export function locateInstalled(root: string, path: string): string {
  const [, folder, rest = ''] = /^((?:[^/]+\/)?\.venv)\/(.*)/.exec(path) ?? [];
  return folder ? join(locateDependency(root, folder), rest) : join(root, path);
}

/** Names come from manifests, so none may lead out of the folder. */
function viewOfFolder(root: string): Files {
  return {
    read(path: string): string {
      const file = locateInstalled(root, path);
      try {
        return join(root, path).startsWith(`${root}/`) && fs.statSync(file).isFile()
          ? fs.readFileSync(file, 'utf8')
          : '';
      } catch {
        return '';
      }
    },
    list: (folder: string): string[] => listFolder(locateInstalled(root, folder)),
  };
}
