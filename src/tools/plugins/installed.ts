/** Finds plugins among installed npm packages by reading package.json files, and imports only one that is named. */

import fs from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isInside, listSourceNames } from '../../config/documents/source-file.ts';
import { quote, suggest } from '../../config/documents/suggest.ts';
import { MECHANISM } from '../../core/events/extensions.ts';
import { errorMessage, OperatorError } from '../../core/problem.ts';
import { type AdmittedPlugin, admitPlugin } from './admit.ts';

export interface PluginSearch {
  /** Each folder's node_modules is searched, and then those of its parents. */
  readonly from: readonly string[];
  /** Real paths of folders whose code is never loaded: agents write there, or its author is not the operator. */
  readonly untrusted: readonly string[];
}

interface Installed {
  readonly name: string;
  readonly packageName: string;
  readonly version: string;
  /** The package's real path. */
  readonly folder: string;
  readonly module: unknown;
  readonly trusted: boolean;
}

export async function loadPlugins(names: readonly string[], search: PluginSearch): Promise<AdmittedPlugin[]> {
  const installed = listInstalled(search);
  // Every name is resolved before any code runs.
  const chosen = names
    .map((name) => choose(name, installed))
    .map((plugin) => [plugin, locate(plugin, search)] as const);
  const admitted: AdmittedPlugin[] = [];
  for (const [{ name, version, packageName, module }, file] of chosen) {
    const target = posix.join(packageName, String(module));
    const loaded = await import(pathToFileURL(file).href).catch((error: unknown) => {
      const message = `Plugin ${quote(name)} (${target}) failed as it was imported: ${errorMessage(error)}`;
      throw new OperatorError('plugin.import_failed', message);
    });
    // CommonJS compiled from an ES module keeps its default export one level down.
    const declaration = loaded.default?.__esModule ? loaded.default.default : loaded.default;
    admitted.push(await admitPlugin({ name, version, target }, declaration));
  }
  return admitted;
}

function choose(name: string, installed: readonly Installed[]): Installed {
  const named = installed.filter((plugin) => plugin.name === name);
  // As in Node, a package hides any copy of itself that is further away.
  const [plugin, ...rivals] = named
    .filter(({ trusted }) => trusted)
    .filter((one, at, all) => all.findIndex((other) => isSamePackage(one, other)) === at);
  if (plugin && rivals.length === 0) return plugin;
  if (plugin) {
    const folders = [plugin, ...rivals].map(({ folder }) => folder).join('\n');
    throw new OperatorError(
      'plugin.ambiguous',
      `Several packages declare the plugin ${quote(name)}. Keep one:\n${folders}`,
    );
  }
  if (named[0]) throw untrusted(named[0]);
  const hint = suggest(name, new Set(installed.filter(({ trusted }) => trusted).map((known) => known.name)));
  throw new OperatorError(
    'plugin.unknown',
    `No installed package declares the plugin ${quote(name)} under "${MECHANISM}" in its package.json.${hint}`,
    { next: 'npm install PACKAGE' },
  );
}

function isSamePackage(one: Installed, other: Installed): boolean {
  return one.packageName === other.packageName || one.folder === other.folder;
}

function untrusted({ name, folder }: Installed): OperatorError {
  return new OperatorError(
    'plugin.untrusted',
    `Plugin ${quote(name)} (${folder}) is reached through the code that agents work on, so it is never loaded. ` +
      'Install a copy outside that code.',
  );
}

function locate(plugin: Installed, search: PluginSearch): string {
  const { name, folder, module } = plugin;
  const path = typeof module === 'string' ? resolve(folder, module) : folder;
  if (!isInside(folder, path) || !fs.statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new OperatorError(
      'plugin.invalid',
      `${join(folder, 'package.json')} gives ${JSON.stringify(module)} for ${quote(name)}, which is not a file in that package.`,
    );
  }
  const file = fs.realpathSync(path);
  if (!isTrusted(search, file)) throw untrusted(plugin);
  return file;
}

function isTrusted({ untrusted }: PluginSearch, path: string): boolean {
  return !untrusted.some((folder) => isInside(folder, path));
}

function listInstalled(search: PluginSearch): Installed[] {
  return [...new Set(search.from.flatMap(moduleFolders))].flatMap((modules) =>
    listSourceNames(modules)
      .flatMap((name) =>
        name.startsWith('@') ? listSourceNames(join(modules, name)).map((rest) => `${name}/${rest}`) : name,
      )
      .flatMap((packageName) => readPackage(modules, packageName, search)),
  );
}

function moduleFolders(folder: string): string[] {
  const own = basename(folder) === 'node_modules' ? [] : [join(folder, 'node_modules')];
  return dirname(folder) === folder ? own : [...own, ...moduleFolders(dirname(folder))];
}

/** A broken package declares nothing: it must not stop a run that has no use for it. */
function readPackage(modules: string, packageName: string, search: PluginSearch): Installed[] {
  try {
    const manifest = JSON.parse(new TextDecoder().decode(fs.readFileSync(join(modules, packageName, 'package.json'))));
    const entries = manifest[MECHANISM] ?? manifest.harnessie?.['tools.v1'] ?? manifest.harnessie?.tools?.v1;
    if (typeof entries !== 'object') return [];
    const folder = fs.realpathSync(join(modules, packageName));
    const trusted = [modules, fs.realpathSync(modules), folder].every((path) => isTrusted(search, path));
    const version = String(manifest.version ?? '');
    return Object.entries(entries).map(([name, module]) => ({ name, module, packageName, version, folder, trusted }));
  } catch {
    return [];
  }
}
