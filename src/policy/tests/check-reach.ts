/** Follows the checks through package scripts, make targets and shell scripts, to the files that they start from. */
import { posix } from 'node:path';
import { compileLaneGlob } from '../authority/glob.ts';
import { type Call, readCalls } from './check-calls.ts';
import { readField } from './graft-manifests.ts';
import { isJsRunnerConfig, listSetupFiles } from './runner-config.ts';
import type { Files } from './texts.ts';

export interface Reach {
  readonly paths: Set<string>;
  /** Script names by the folder of their package.json, hooks included, whether or not they exist. */
  readonly scripts: Map<string, Set<string>>;
  overWorkspaces: boolean;
}

interface Walk extends Reach {
  readonly files: Files;
  readonly packages: Map<string, unknown>;
  /** Shell text still to read, with its folder. A queue, so a long chain cannot overflow the stack. */
  readonly pending: [text: string, folder: string][];
  readonly seen: Set<string>;
}

/** In the order that make looks for them. */
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const ENDINGS = ['', '.js', '.cjs', '.mjs', '.ts', '.py', '/index.js', '/__main__.py'];

export function followChecks(files: Files, commands: readonly string[]): Reach {
  const walk: Walk = {
    files,
    paths: new Set(),
    scripts: new Map(),
    overWorkspaces: false,
    packages: new Map(),
    pending: commands.map((command) => [command, '.']),
    seen: new Set(),
  };
  for (const path of files.keys()) {
    if (/(?:^|\/)package\.json$/.test(path))
      walk.packages.set(posix.dirname(path), parsePackage(files.get(path) ?? ''));
    else if (isJsRunnerConfig(path)) addSetupFiles(walk, posix.dirname(path), files.get(path) ?? '');
  }
  for (const [folder, manifest] of walk.packages) {
    addSetupFiles(walk, folder, JSON.stringify(['jest', 'mocha', 'ava'].map((key) => readField(manifest, key))));
    addScript(walk, folder, 'test');
  }
  for (const [text, folder] of walk.pending) for (const call of readCalls(text, folder)) addCall(walk, call);
  return walk;
}

/** A manifest that does not parse names no scripts. */
function parsePackage(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch {
    return undefined;
  }
}

function addCall(walk: Walk, call: Call): void {
  if (call.kind === 'shell') walk.pending.push([call.text, call.folder]);
  else if (call.kind === 'file') addFile(walk, call.folder, call.path);
  else if (call.kind === 'make') addMake(walk, call);
  else {
    walk.overWorkspaces ||= call.everywhere;
    for (const folder of call.everywhere ? walk.packages.keys() : [findPackage(walk, call.folder)]) {
      for (const name of expandScript(walk, folder, call.name)) addScript(walk, folder, name);
    }
  }
}

function isNew({ seen }: Walk, ...parts: string[]): boolean {
  return seen.size < seen.add(parts.join('\0')).size;
}

function findPackage({ packages }: Walk, start: string): string {
  let folder = start;
  while (!packages.has(folder) && folder !== posix.dirname(folder)) folder = posix.dirname(folder);
  return folder;
}

function expandScript({ packages }: Walk, folder: string, name: string): string[] {
  if (!name.includes('*')) return [name];
  return Object.keys(readField(packages.get(folder), 'scripts') ?? {}).filter(compileLaneGlob(name).matches);
}

function addScript(walk: Walk, folder: string, script: string): void {
  const names = walk.scripts.get(folder) ?? new Set();
  walk.scripts.set(folder, names);
  for (const name of [`pre${script}`, script, `post${script}`]) {
    const text = readField(readField(walk.packages.get(folder), 'scripts'), name);
    if (!names.has(name) && typeof text === 'string') walk.pending.push([text, folder]);
    names.add(name);
  }
}

function addSetupFiles(walk: Walk, folder: string, text: string): void {
  for (const name of listSetupFiles(text)) if (/[./]\w/.test(name)) addFile(walk, folder, name);
}

function addFile(walk: Walk, folder: string, name: string): void {
  const choices = ENDINGS.map((ending) => posix.join(folder, name + ending));
  const found = choices.findIndex((choice) => walk.files.has(choice));
  const path = choices[found];
  if (path === undefined || isProduct(walk, path) || !isNew(walk, 'file', folder, path)) return;
  // The earlier choices would be loaded in its place.
  for (const choice of choices.slice(name.endsWith(posix.basename(path)) ? found : 1, found + 1))
    walk.paths.add(choice);
  if (/\.(?:sh|bash)$/.test(path)) walk.pending.push([walk.files.get(path) ?? '', folder]);
}

/** A check that runs the package's own `main` or `bin` is running the source under test. */
function isProduct(walk: Walk, path: string): boolean {
  const folder = findPackage(walk, posix.dirname(path));
  const [main, bin] = ['main', 'bin'].map((key) => readField(walk.packages.get(folder), key));
  const names = [main, ...(typeof bin === 'object' && bin !== null ? Object.values(bin) : [bin])];
  return names.some((name) => typeof name === 'string' && posix.join(folder, name) === path);
}

function addMake(walk: Walk, { folder, file, targets }: Extract<Call, { kind: 'make' }>): void {
  const makefiles = new Set((file === undefined ? MAKEFILES : [file]).map((name) => posix.join(folder, name)));
  const rules = new Map<string, { needs: string[]; recipe: string[] }[]>();
  for (const path of makefiles) {
    walk.paths.add(path);
    let recipe: string[] = [];
    for (const line of (walk.files.get(path) ?? '').replace(/\\\r?\n/g, ' ').split(/\r?\n/)) {
      const rule = /^([^\s#:=][^#:=]*)::?(?![:=])([^#;]*);?(.*)/.exec(line);
      if (line.startsWith('\t')) recipe.push(line);
      else if (/^[-s]?include\s/.test(line)) {
        for (const name of splitWords(line).slice(1)) makefiles.add(posix.join(folder, name));
      } else if (rule) {
        recipe = [rule[3] ?? ''];
        const entry = { needs: splitWords(rule[2]), recipe };
        for (const name of splitWords(rule[1])) rules.set(name, [...(rules.get(name) ?? []), entry]);
      }
    }
  }
  const first = [...rules.keys()].filter((name) => !name.startsWith('.')).slice(0, 1);
  const wanted = new Set(targets.length > 0 ? targets : first);
  for (const target of wanted) {
    if (!isNew(walk, 'make', folder, file ?? '', target)) continue;
    for (const { needs, recipe } of rules.get(target) ?? []) {
      for (const need of needs) wanted.add(need);
      for (const line of recipe) walk.pending.push([expandRecipe(line), folder]);
    }
  }
}

/** A variable named for a program, such as `$(PYTHON)` or `$(MAKE)`, is taken to hold that program. */
function expandRecipe(line: string): string {
  return line.replace(/^[\s@+-]+/, '').replace(/\$[({](\w+)[)}]/g, (_, name: string) => name.toLowerCase());
}

function splitWords(text = ''): string[] {
  return text.match(/\S+/g) ?? [];
}
