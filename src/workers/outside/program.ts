/** Finds the operator's own copy of an agent, and the least of this machine that it needs in order to start. */

import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { OutsideAgent } from '../../core/outside-agent.ts';
import type { Preset } from '../../presets/preset.ts';
import { PRESETS } from '../../presets/presets.ts';
import { isFolder, isProgram, isWithin, listSearchPath, resolveLinks } from '../../sandbox/host-paths.ts';
import { findBaseInterpreter } from '../../sandbox/toolchains.ts';

export interface Search {
  readonly env: NodeJS.ProcessEnv;
  /** The folder that the agent works on. Its files are not the operator's choice of program. */
  readonly workspace: string;
  /** Its copy may hold files that the folder lacks, so a relative path proves nothing by being absent there. */
  readonly hasOtherFiles?: boolean;
}

export type Program = { readonly readable: readonly string[] } & (
  | { readonly kind: 'preset'; readonly preset: Preset; readonly argv: readonly string[] }
  | { readonly kind: 'command'; readonly shell: string }
);

export interface Missing {
  readonly kind: 'missing';
  readonly program: string;
  readonly install?: string;
}

const SHELL_WORDS =
  /^(\.|:|alias|case|cd|command|declare|echo|eval|exec|exit|export|false|for|function|if|printf|read|set|source|test|time|trap|true|ulimit|umask|unset|until|while)$/;
/** A word that the shell takes as it stands, after any variables that are set for it. */
const FIRST_WORD = /^(\s*(?:\w+=[^\s"'`$\\;&|()]*\s+)*)("[^"$`\\]+"|'[^']+'|[\w@%+:,./~-]+)(?=[\s;&|<>]|$)/;
const INTERPRETER = /^(node|nodejs|bun|tsx|python[\d.]*|ruby|perl|php|(ba|da|z)?sh)$/;
/** An interpreter's first argument that is no flag. Only flags that are known to take no value are passed over. */
const SCRIPT =
  /^((?:\s+(?:--[\w-]+=[\w@%+:,./-]*|--(?:no|enable|experimental)-[\w-]+|-[uBIOsEx]+))*\s+)("[^"$`\\]+"|'[^']+'|[\w@%+:,./~-]+)(?=[\s;&|<>]|$)/;
const SCRIPT_NAME = /\.([cm]?[jt]s|py|rb|pl|php|sh)$/;
const PROJECT_PROGRAMS = ['.venv/bin', 'venv/bin', 'node_modules/.bin'];

export function findAgentProgram(agent: OutsideAgent, search: Search): Program | Missing {
  if (agent.kind === 'command') return findCommand(agent.command, search);
  const preset = Object.hasOwn(PRESETS, agent.name) ? PRESETS[agent.name] : undefined;
  const path = preset && findOnPath(preset.program, search);
  if (!preset || !path) return { kind: 'missing', program: preset?.program ?? agent.name, install: preset?.install };
  const readable = listInstallation(path, search);
  const [launcher = '', name = '', ...more] = readShebang(path);
  if (basename(launcher) !== 'env' || more.length > 0) return { kind: 'preset', preset, argv: [path], readable };
  // In the sandbox, `env` would look among the repository's programs first.
  const interpreter = findOnPath(name, search);
  if (!interpreter) return { kind: 'missing', program: name };
  return { kind: 'preset', preset, argv: [interpreter, resolveLinks(path) ?? path], readable };
}

/** Only the first program of a shell line can be known, and the script that it runs. */
function findCommand(line: string, search: Search): Program | Missing {
  const [whole = '', assignments = '', word = ''] = FIRST_WORD.exec(line) ?? [];
  if (!word || SHELL_WORDS.test(unquote(word)) || /\bPATH=/.test(assignments))
    return { kind: 'command', shell: line, readable: [] };
  const { name, spelt } = anchor(word, search);
  const isOwn = name.includes('/')
    ? !isAbsolute(name) && mayExist(name, search)
    : PROJECT_PROGRAMS.some((folder) => fs.existsSync(join(search.workspace, folder, name)));
  const path = name.includes('/')
    ? [name].find((each) => isAbsolute(each) && isProgram(each))
    : findOnPath(name, search);
  if (!isOwn && !path) return { kind: 'missing', program: name };
  const readable = path && !isOwn ? listInstallation(path, search) : [];

  const rest = line.slice(whole.length);
  const [named = '', flags = '', argument = ''] = SCRIPT.exec(rest) ?? [];
  const script = anchor(argument, search);
  const isInterpreter = INTERPRETER.test(basename(name));
  const isScript = isAbsolute(script.name)
    ? isInterpreter || SCRIPT_NAME.test(script.name)
    : isInterpreter && SCRIPT_NAME.test(script.name) && !script.name.startsWith('-');
  if (!isScript) return { kind: 'command', shell: assignments + spelt + rest, readable };
  const file = resolve(search.workspace, script.name);
  if (isInterpreter && !mayExist(script.name, search)) return { kind: 'missing', program: file };
  if (isAbsolute(script.name) && !isFolder(file)) readable.push(file, ...listPackages(file));
  return { kind: 'command', shell: assignments + spelt + flags + script.spelt + rest.slice(named.length), readable };
}

function mayExist(path: string, { workspace, hasOtherFiles = false }: Search): boolean {
  return (hasOtherFiles && !isAbsolute(path)) || fs.existsSync(resolve(workspace, path));
}

/** The sandbox has another home, and may have other folders above the copy, so such a path is given in full. */
function anchor(word: string, search: Search): { name: string; spelt: string } {
  const written = unquote(word);
  const isHome = word.startsWith('~/');
  if (!isHome && !written.startsWith('../')) return { name: written, spelt: word };
  const name = isHome ? join(homeOf(search), word.slice(2)) : resolve(search.workspace, written);
  return { name, spelt: `'${name.replaceAll("'", `'\\''`)}'` };
}

/** The outermost `node_modules` that holds a file, if any does. */
function listPackages(path: string): string[] {
  return /^.*?\/node_modules(?=\/)/.exec(path)?.slice(0, 1) ?? [];
}

function unquote(word: string): string {
  return word.replace(/^(["'])(.*)\1$/s, '$2');
}

function homeOf({ env }: Search): string {
  return resolve(env.HOME || homedir());
}

function findOnPath(name: string, { env, workspace }: Search): string | undefined {
  const repository = resolveLinks(workspace) ?? workspace;
  const isForeign = (path: string): boolean => !isWithin(resolveLinks(path) ?? path, repository);
  return [...listSearchPath(env), '/usr/bin', '/bin']
    .map((folder) => join(folder, name))
    .find((path) => isProgram(path) && isForeign(dirname(path)) && isForeign(path));
}

/** A program's folder may also hold the operator's settings and logins, so only folders of packages are lent whole. */
function listInstallation(path: string, search: Search, depth = 0): string[] {
  const real = resolveLinks(path) ?? path;
  const [packages] = listPackages(real);
  const prefix = dirname(dirname(path));
  const environments = [prefix, dirname(dirname(real))].filter((folder) => fs.existsSync(join(folder, 'pyvenv.cfg')));
  const [launcher, ...words] = readShebang(real);
  const named = launcher && basename(launcher) === 'env' ? words.find((word) => !word.startsWith('-')) : undefined;
  const interpreter = named ? findOnPath(named, search) : launcher;
  // A link that is lent by itself turns into a file, away from what it loads.
  const isLink = real !== join(resolveLinks(dirname(path)) ?? '', basename(path));
  return [
    isLink && basename(dirname(path)).endsWith('bin') ? dirname(path) : path,
    packages ?? real,
    // An installer may write a script that starts the package beside it.
    ...(launcher ? [join(dirname(real), 'node_modules')] : []),
    ...environments.flatMap((folder) => [folder, ...findBaseInterpreter(folder, homeOf(search))]),
    ...(interpreter && depth < 2 ? listInstallation(interpreter, search, depth + 1) : []),
  ];
}

/** The words of a script's first line. A binary has none. */
function readShebang(path: string): string[] {
  const head = Buffer.alloc(512);
  try {
    const file = fs.openSync(path, 'r');
    try {
      fs.readSync(file, head);
    } finally {
      fs.closeSync(file);
    }
  } catch {
    return [];
  }
  return /^#!\s*(\/[^\n\0]*)/.exec(head.toString())?.[1]?.trim().split(/\s+/) ?? [];
}
