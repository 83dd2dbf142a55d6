import { join } from 'node:path';
import { packagePath } from '../core/package-path.ts';
import type { Profile } from './sandbox.ts';
import { CERTIFICATE_VARIABLES } from './toolchains.ts';

const LOCALE = ['LANG', 'LC_ALL', 'LC_CTYPE', 'TZ'];
/** Tests of coloured output go by these. */
const TERMINAL = ['TERM', 'COLORTERM', 'NO_COLOR', 'CI'];
export const PROXIES = ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY', 'http_proxy', 'https_proxy', 'no_proxy'];
const PROJECT_PROGRAMS = [
  ['.venv', 'bin'],
  ['venv', 'bin'],
  ['node_modules', '.bin'],
] as const;

/** Where things are, as the command sees them. */
export interface Places {
  readonly workspace: string;
  readonly home: string;
  readonly temporary: string;
  readonly searchPath: readonly string[];
}

/** Built from an allowlist with no secrets on it, because it travels in arguments that any local user can list. */
export function buildEnvironment(host: NodeJS.ProcessEnv, profile: Profile, places: Places): Record<string, string> {
  const names = [...LOCALE, ...TERMINAL, ...CERTIFICATE_VARIABLES, ...(profile.network ? PROXIES : [])];
  const inherited = names.flatMap((name) => {
    const value = host[name];
    const holdsLogin = PROXIES.includes(name) && value?.includes('@');
    return value && !holdsLogin ? [[name, value] as const] : [];
  });
  const projectPrograms = PROJECT_PROGRAMS.filter(([folder]) => profile.shared.some(({ path }) => path === folder)).map(
    (parts) => join(places.workspace, ...parts),
  );
  return {
    LANG: 'C.UTF-8',
    TERM: 'dumb',
    ...Object.fromEntries(inherited),
    PATH: [...new Set([...projectPrograms, ...places.searchPath])].join(':'),
    HOME: places.home,
    TMPDIR: places.temporary,
    GIT_CONFIG_SYSTEM: join(places.home, GIT_DEFAULTS.name),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'safe.directory',
    GIT_CONFIG_VALUE_0: '*',
  };
}

/** A backend puts this file in the home folder. Variables would override the identity that a test sets for itself. */
export const GIT_DEFAULTS = { name: '.gitconfig-system', source: packagePath('templates/sandbox-gitconfig') };

export function listAssignments(variables: Readonly<Record<string, string>>): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}
