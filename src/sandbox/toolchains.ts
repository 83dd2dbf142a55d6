import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { isWithin, listFolder, listSearchPath, readSetting, resolveLinks } from './host-paths.ts';
import type { Profile } from './sandbox.ts';

/** What the host lends to every command. Working it out takes many file lookups, so it is done once. */
export interface Toolchains {
  readonly home: string;
  readonly searchPath: readonly string[];
  readonly readable: readonly string[];
  /** Downloaded packages. Their tools write locks and indexes there even when they fetch nothing. */
  readonly caches: readonly string[];
  readonly homeFiles: Readonly<Record<string, string>>;
  readonly homeLinks: Readonly<Record<string, string>>;
  /** Files with logins that lie inside a readable folder. */
  readonly credentials: readonly string[];
  /** Tell each manager where its files are, now that HOME has moved. */
  readonly variables: Readonly<Record<string, string>>;
}

export const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store', '/gnu/store'];

/** `/etc` also holds keys and tokens, which a harness run as root could read, so only these entries are lent. */
const SETTINGS =
  /^(alternatives|ld\.so\.cache|ld-musl.*|passwd|group|nsswitch\.conf|hosts|resolv\.conf|localtime|os-release|services|protocols|mime\.types|fonts|crypto-policies|ca-certificates|java.*|php|R|mono|maven)$/;
const CERTIFICATES = [
  'ssl/certs',
  'ssl/cert.pem',
  'ssl/openssl.cnf',
  'pki/ca-trust',
  'pki/tls/certs',
  'pki/tls/cert.pem',
];
export const CERTIFICATE_VARIABLES = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NODE_EXTRA_CA_CERTS',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'PIP_CERT',
];

const CREDENTIALS = ['.condarc', '.npmrc', 'etc/npmrc', 'pip.conf', 'credentials', 'credentials.toml'];
const INSTALL_PARTS = ['bin', 'lib', 'lib64', 'libexec', 'include'];
/** Marks a folder that holds one installation and nothing else: a virtualenv, conda, Go, a JDK, Maven, Homebrew. */
const INSTALL_MARKS = ['pyvenv.cfg', 'conda-meta', 'pkg/tool', 'lib/modules', 'bin/m2.conf', 'Cellar'];

export function findToolchains(env: NodeJS.ProcessEnv): Toolchains {
  const home = resolve(env.HOME || homedir());
  const searchPath = [...listSearchPath(env), '/usr/bin', '/bin'];
  const wanted = [
    ...SYSTEM_FOLDERS,
    ...[...listFolder('/etc').filter((name) => SETTINGS.test(name)), ...CERTIFICATES].map((name) => `/etc/${name}`),
    ...CERTIFICATE_VARIABLES.map((name) => env[name] ?? '').filter((path) => isAbsolute(path)),
  ];
  for (const folder of [...searchPath, ...findLinkedPrograms(searchPath)]) wanted.push(...listInstall(folder, home));
  const readable = keepLendable(wanted, home);
  const credentials = findCredentials([...readable, ...searchPath.map((folder) => dirname(folder))]);
  return { home, searchPath, readable, credentials, caches: [], homeFiles: {}, homeLinks: {}, variables: {} };
}

/** Adds what the profile's ecosystems ask for. */
export function withLoans<T extends { env: NodeJS.ProcessEnv; toolchains: Toolchains }>(host: T, profile: Profile): T {
  const { env, toolchains } = host;
  const { home } = toolchains;
  const loans =
    profile.lend?.({
      env,
      home,
      project: profile.mountAt,
      offline: !profile.network && !profile.hosts,
      buildCache: profile.buildCache?.target,
    }) ?? [];
  const gather = (kind: 'readable' | 'caches'): string[] =>
    keepLendable(
      loans.flatMap((loan) => loan[kind] ?? []),
      home,
    );
  const readable = gather('readable');
  const variables = loans.flatMap((loan) => Object.entries(loan.variables ?? {})).filter(([, value]) => value);
  const links = loans.flatMap(({ homeLinks = {} }) => Object.entries(homeLinks));
  const credentials = [...findCredentials(readable), ...loans.flatMap((loan) => loan.credentials ?? [])];
  const lent = {
    ...toolchains,
    readable: [...toolchains.readable, ...readable],
    credentials: [...new Set([...toolchains.credentials, ...credentials])],
    caches: gather('caches'),
    homeFiles: Object.assign({}, ...loans.map(({ homeFiles }) => homeFiles)),
    homeLinks: Object.fromEntries(links.filter(([, target]) => existsSync(target))),
    variables: Object.fromEntries(variables),
  };
  return { ...host, toolchains: lent };
}

function findCredentials(folders: readonly string[]): string[] {
  return folders.flatMap((folder) => CREDENTIALS.map((name) => join(folder, name))).filter((path) => existsSync(path));
}

/** The installation behind a virtualenv. A command can write `pyvenv.cfg`, so it must name a real Python. */
export function findBaseInterpreter(virtualenv: string, home: string): string[] {
  const bin = /^home\s*=\s*(\/.*?)\s*$/m.exec(readSetting(join(virtualenv, 'pyvenv.cfg')))?.[1];
  if (bin === undefined) return [];
  const prefixes = [resolve(bin, '..'), dirname(dirname(resolveLinks(join(bin, 'python3')) ?? '/'))];
  const pythons = prefixes.filter((prefix) =>
    listFolder(join(prefix, 'lib')).some((name) => existsSync(join(prefix, 'lib', name, 'os.py'))),
  );
  return keepLendable(
    pythons.flatMap((prefix) => INSTALL_PARTS.map((part) => join(prefix, part))),
    home,
  );
}

/** A folder of programs, with the libraries installed beside it. */
function listInstall(folder: string, home: string): string[] {
  if (SYSTEM_FOLDERS.some((system) => isWithin(folder, system))) return [];
  const prefix = dirname(folder);
  if (!['bin', 'sbin', 'condabin'].includes(basename(folder)) || prefix === home) return [folder];
  if (INSTALL_MARKS.some((mark) => existsSync(join(prefix, mark)))) {
    return [folder, prefix, ...findBaseInterpreter(prefix, home)];
  }
  return [folder, ...INSTALL_PARTS.map((part) => join(prefix, part))];
}

/** Where links on PATH lead, as with pipx or a Node unpacked in `/opt`. A distribution's own links stay in `/usr`. */
function findLinkedPrograms(searchPath: readonly string[]): Set<string> {
  const folders = searchPath
    .filter((folder) => !/^(\/usr)?\/s?bin$|^\/mnt\/[a-z]\/|\/shims$|\/node_modules\//.test(folder))
    .filter((folder) => !existsSync(join(dirname(folder), 'pyvenv.cfg')))
    .flatMap((folder) => listFolder(folder).map((name) => dirname(resolveLinks(join(folder, name)) ?? '/')));
  return new Set(folders.filter((folder) => basename(folder) === 'bin'));
}

/** Drops what is missing, what another path already covers, and whatever would show HOME or a folder of sockets. */
function keepLendable(paths: readonly string[], home: string): string[] {
  const closed = [resolveLinks(home) ?? home, ...['.local', '.config', '.cache'].map((name) => join(home, name))];
  closed.push('/tmp', '/run', '/var/tmp', '/etc');
  const kept: string[] = [];
  for (const path of [...new Set(paths.map((entry) => resolve(entry)))].sort()) {
    const real = resolveLinks(path);
    if (real === undefined || kept.some((folder) => isWithin(path, folder))) continue;
    // A service account's home can lie in /usr. The layout hides it there.
    if (SYSTEM_FOLDERS.includes(path) || !closed.some((folder) => isWithin(folder, real))) kept.push(path);
  }
  return kept;
}
