/**
 * Programs that choose among installed versions of other tools. nvm, fnm and SDKMAN have made their choice in PATH.
 * The others read files in the home folder, above the project or ignored by git, none of which a command can see.
 */
import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { stringify } from 'smol-toml';
import type { Loan, Machine } from '../core/loan.ts';
import { lendFolder, locate, passVariables } from './ecosystem.ts';
import { dropLogins, listFoldersDownTo, pick, readSettings, readToml, type Table } from './settings.ts';
import { listFolders } from './suite.ts';

const MISE_FILES = ['.config/mise/config.toml', '.config/mise.toml', '.mise/config.toml', 'mise.toml', '.mise.toml'];
const MISE_LOCAL_FILES = ['mise.local.toml', '.mise.local.toml'];

export function lendVersionManagers(machine: Machine): Loan[] {
  return [
    lendFolder(machine, 'NVM_DIR', '.nvm', ['versions', 'alias']),
    lendFolder(machine, 'FNM_DIR', '.local/share/fnm'),
    lendFolder(machine, 'VOLTA_HOME', '.volta'),
    lendFolder(machine, 'SDKMAN_DIR', '.sdkman', ['candidates']),
    ...lendChooser(machine, 'PYENV', '.python-version'),
    ...lendChooser(machine, 'RBENV', '.ruby-version'),
    ...lendRustup(machine),
    ...lendAsdf(machine),
    ...lendMise(machine),
  ];
}

function lendChooser(machine: Machine, name: 'PYENV' | 'RBENV', file: string): Loan[] {
  const root = lendFolder(machine, `${name}_ROOT`, `.${name.toLowerCase()}`);
  const nearest = listFoldersDownTo(machine.project).findLast((folder) => readSettings(folder, file) !== '');
  const versions = root.readable && nearest ? readSettings(nearest, file).match(/^\w[\w.+@-]*(?=\s|$)/gm) : null;
  return [root, { variables: { [`${name}_VERSION`]: machine.env[`${name}_VERSION`] || versions?.join(':') } }];
}

function lendRustup(machine: Machine): Loan[] {
  const overrides = asTable(readToml(locate(machine, 'RUSTUP_HOME', '.rustup'), 'settings.toml').overrides);
  const choices = listFoldersDownTo(machine.project).map((folder) => {
    const files = ['rust-toolchain', 'rust-toolchain.toml'];
    const channels = files.map((file) => asTable(readToml(folder, file).toolchain).channel);
    const plain = /^[\w.-]+$/.exec(readSettings(folder, 'rust-toolchain').trim())?.[0];
    return [overrides[folder], plain, ...channels].find((choice) => typeof choice === 'string');
  });
  // The project's own file is in sight, and the work may change it.
  const isOwn = choices.at(-1) !== undefined && overrides[machine.project] === undefined;
  const chosen = isOwn ? undefined : choices.findLast(Boolean);
  return [
    lendFolder(machine, 'RUSTUP_HOME', '.rustup'),
    { variables: { RUSTUP_TOOLCHAIN: machine.env.RUSTUP_TOOLCHAIN || chosen } },
  ];
}

function lendAsdf(machine: Machine): Loan[] {
  const root = lendFolder(machine, 'ASDF_DATA_DIR', '.asdf');
  if (!root.readable) return [];
  const folders = [machine.home, ...listFoldersDownTo(machine.project)];
  const lines = folders.flatMap((folder) => Object.entries(readToolVersions(folder)));
  const homeFiles = {
    '.tool-versions': [...new Map(lines)].map(([tool, versions]) => `${tool} ${versions.join(' ')}\n`).join(''),
    '.asdfrc': /^legacy_version_file.*/m.exec(readSettings(machine.home, '.asdfrc'))?.[0].concat('\n') ?? '',
  };
  return [root, passVariables(machine, Object.keys(pick(machine.env, /^ASDF_(DIR|\w+_VERSION)$/))), { homeFiles }];
}

/** Its files also hold variables and tasks, so a command gets one file with just the choice of tools. */
function lendMise(machine: Machine): Loan[] {
  const { env, home, project, offline } = machine;
  const data = locate(machine, 'MISE_DATA_DIR', join(env.XDG_DATA_HOME || '.local/share', 'mise'));
  if (listFolders(data).length === 0) return [];
  const own = locate(machine, 'MISE_CONFIG_DIR', join(env.XDG_CONFIG_HOME || '.config', 'mise'));
  const additions = fs.existsSync(join(own, 'conf.d')) ? fs.readdirSync(join(own, 'conf.d')).sort() : [];
  const configs: Table[] = [
    ...additions.map((name) => readToml(join(own, 'conf.d'), name)),
    { tools: readToolVersions(home) },
    readToml('/', locate(machine, 'MISE_GLOBAL_CONFIG_FILE', join(own, 'config.toml'))),
    ...listFoldersDownTo(project).flatMap((folder) => [
      { tools: readToolVersions(folder) },
      ...[...MISE_FILES, ...MISE_LOCAL_FILES].map((name) => readToml(folder, name)),
    ]),
  ];
  const merge = (name: string, from = configs): Table => Object.assign({}, ...from.map((each) => asTable(each[name])));
  const tools = Object.entries(merge('tools')).map(([tool, wanted]) => [tool, listVersions(wanted)]);
  const settings = pick(merge('settings'), /version_file|^(experimental|disable_tools)$/);
  const config = { tools: Object.fromEntries(tools), settings, alias: merge('alias'), tool_alias: merge('tool_alias') };
  // These outrank the project's committed file, as only a variable can.
  const local = merge(
    'tools',
    MISE_LOCAL_FILES.map((name) => readToml(project, name)),
  );
  const pinned = Object.entries(pick(local, /^\w+$/)).map(([tool, wanted]) => [
    `MISE_${tool.toUpperCase()}_VERSION`,
    listVersions(wanted).join(' '),
  ]);
  const variables = {
    ...Object.fromEntries(pinned),
    MISE_DATA_DIR: data,
    // The sandbox is there to run the project's code, so its settings need no further trust.
    MISE_TRUSTED_CONFIG_PATHS: '/',
    MISE_OFFLINE: offline ? '1' : undefined,
  };
  const program = findShimTarget(join(data, 'shims'));
  return [
    {
      readable: [data, ...program],
      variables,
      homeFiles: { '.config/mise/config.toml': dropLogins(stringify(config)) },
    },
    passVariables(machine, Object.keys(pick(env, /^MISE_(ENV|\w+_VERSION)$/))),
  ];
}

/** Each shim is a link to mise itself, which need not be on PATH. */
function findShimTarget(shims: string): string[] {
  const entries = fs.existsSync(shims) ? fs.readdirSync(shims, { withFileTypes: true }) : [];
  const link = entries.find((entry) => entry.isSymbolicLink());
  return link ? [resolve(shims, fs.readlinkSync(join(shims, link.name)))] : [];
}

function listVersions(wanted: unknown): string[] {
  return [wanted].flat().flatMap((each) => {
    const version = typeof each === 'string' ? each : asTable(each).version;
    return typeof version === 'string' ? version : [];
  });
}

function readToolVersions(folder: string): Record<string, string[]> {
  const lines = readSettings(folder, '.tool-versions').replace(/#.*/g, '').split('\n');
  const entries = lines.map((line) => line.match(/\S+/g) ?? []).filter((words) => words.length > 1);
  return Object.fromEntries(entries.map(([tool, ...versions]) => [tool, versions]));
}

function asTable(value: unknown): Table {
  return typeof value === 'object' && value !== null ? { ...value } : {};
}
