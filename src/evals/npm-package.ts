/** Lends an installed npm package to a throw-away repository, and nothing else of the folder that holds it. */

import fs from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

interface Manifest {
  readonly bin?: Record<string, string>;
  readonly dependencies?: object;
  readonly optionalDependencies?: object;
}

/** The real folder of the package that code in `from` would load. */
export function findPackage(from: string, name: string): string | undefined {
  const folders = (createRequire(join(from, 'package.json')).resolve.paths(name) ?? []).map((each) => join(each, name));
  const found = folders.find((folder) => fs.existsSync(join(folder, 'package.json')));
  return found && fs.realpathSync(found);
}

function readManifest(folder: string): Manifest {
  return JSON.parse(fs.readFileSync(join(folder, 'package.json'), 'utf8'));
}

/** Copies it and all that it needs into `target`'s node_modules. Of two versions, the nearer one is hoisted. */
export async function copyPackage(from: string, name: string, target: string): Promise<void> {
  const modules = join(target, 'node_modules');
  const wanted = [{ from, name }];
  const seen = new Set<string>();
  for (const each of wanted) {
    const source = findPackage(each.from, each.name);
    if (source === undefined || seen.has(source)) continue;
    seen.add(source);
    const copy = join(modules, each.name);
    if (!fs.existsSync(copy)) await fs.promises.cp(source, copy, { recursive: true, verbatimSymlinks: true });
    const { dependencies, optionalDependencies } = readManifest(source);
    wanted.push(...Object.keys({ ...dependencies, ...optionalDependencies }).map((name) => ({ from: source, name })));
  }
  fs.mkdirSync(join(modules, '.bin'));
  for (const [command, file] of Object.entries(readManifest(join(modules, name)).bin ?? {}))
    fs.symlinkSync(join('..', name, file), join(modules, '.bin', command));
}
