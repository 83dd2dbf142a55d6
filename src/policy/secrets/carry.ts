/**
 * Which uncommitted files a run may take from the operator's checkout. No list of bad names is ever complete, so a
 * file that git does not know stays behind unless it is plainly source or a test.
 */
import { isTestFile } from '../tests/files.ts';
import { findSecrets } from './find.ts';
import { makeIgnoreTest } from './ignore-rules.ts';
import { isMadeUpIn } from './urls.ts';

/** Nobody writes more than this by hand. */
export const MAX_SOURCE_BYTES = 2 ** 20;
const SOURCE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|astro|s?css|sass|less|py[ix]?|pxd|rb|php|go|rs|zig|c|h|cc|hh|[ch]pp|[ch]xx|cu|mm?|swift|java|kt|scala|groovy|cs|fs|dart|lua|p[lm]|r|jl|exs?|erl|hrl|hs|elm|mli?|clj[cs]?|nim|sol|proto|graphql)$/i;
/** Outside the tests, a new script is as often someone's exported keys. */
const TEST_ONLY = /\.(?:sh|bash|bats|t|feature|snap)$/i;
/** Tools write these, and people park things in them. */
const NOT_AUTHORED =
  /(?:^|\/)(?:\.[^/]*|dist|build|out|target|vendor|coverage|te?mp|scratch|backups?|private|secrets?)\//i;
/** Settings written as code, such as `local_settings.py`, `secrets.h` and `config.local.js`. */
const LOCAL_SETTINGS =
  /^(?:\.|(?:env|keys?|tokens?|local|wp-config)\.)|(?:^|[._-])(?:secrets?|credentials?|creds|passwords?|api[_-]?keys?)\.|local[._-]?(?:settings|config)|(?:settings|config|env)[._-](?:local|dev|prod)|\.(?:local|min)\./i;

/** In gitignore's syntax. */
export const CREDENTIAL_FILES: readonly string[] = [
  ...['.env', '.env.*', '.env-*', '.env_*', '*.env', '!.env/', '.envrc', '.envrc.*', '.flaskenv', '.dev.vars'],
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.pypirc', 'pip.conf', 'auth.json', 'nuget.config', 'local.properties'],
  ...['.netrc', '_netrc', '.pgpass', '.my.cnf', '.htpasswd', '.git-credentials', '.dockercfg', '.s3cfg', '.boto'],
  ...['.aws/', '.azure/', '.docker/', '.gnupg/', '.kube/', '.ssh/', 'kubeconfig', '*.kubeconfig', '*.tfvars'],
  ...['credentials', '!credentials/', '.secrets', 'local.settings.json', 'service[-_]account*.json', '*.tfstate'],
  ...['json', 'yml', 'yaml', 'toml', 'ini', 'cfg', 'conf', 'properties', 'txt', 'xml'].flatMap((type) =>
    ['credentials', 'secret', 'secrets'].map((name) => `*${name}.${type}`),
  ),
  ...['id_rsa', 'id_dsa', 'id_ecdsa', 'id_ed25519', '*.key', '*.pem', '*.p12', '*.pfx', '*.jks', '*.keystore'],
];

const SETTINGS =
  /\.(?:ya?ml|toml|ini|cfg|conf|config|properties|json[5c]?|xml)$|(?:^|[/._-])(?:settings|config|env)\.\w+$/i;
const TEMPLATE = /\.(?:example|sample|template|dist)$/i;
/** Most of these hold nothing but options. */
const PACKAGE_SETTINGS = /(?:^|\/)(?:\.npmrc|\.yarnrc(?:\.yml)?|pip\.conf|nuget\.config)$/i;
/** A login that is spelt out, not taken from a variable. A token may stand alone before a URL's host. */
const LOGIN =
  /(?:_auth|token|ident|password)["']?\s{0,9}(?:value=|[=:]|\s)\s{0,9}["']?[^\s"'$%=:]|apikeys|\/\/[^\s/$]{1,512}@/i;

const hasCredentialName = makeIgnoreTest(CREDENTIAL_FILES);

/** Whether a file that git does not track is, by its path and size, new source or a new test. */
export function isPlainSource(path: string, size: number): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (size > MAX_SOURCE_BYTES || NOT_AUTHORED.test(path) || LOCAL_SETTINGS.test(name)) return false;
  if (isCredentialFile(path)) return false;
  return SOURCE.test(name) || (TEST_ONLY.test(name) && isTestFile(path));
}

/** Where people type a password to try something out, with no thought of committing it. */
export function isSettingsFile(path: string): boolean {
  return SETTINGS.test(path);
}

/** Without the passwords of URLs for a host that nobody else can reach. */
export function listRealSecrets(text: string): string[] {
  const isMadeUp = isMadeUpIn(text);
  return findSecrets(text, [])
    .filter((secret) => !isMadeUp(secret))
    .map(({ start, end }) => text.slice(start, end));
}

/** Whether new source holds a secret. Only a test may make one up. */
export function holdsSecret(path: string, text: string): boolean {
  return (isTestFile(path) ? listRealSecrets(text) : findSecrets(text, [])).length > 0;
}

/** For a version of a credential file. Only a template or a package manager's settings can be seen to hold none. */
export function mayHoldCredentials(path: string, text: string): boolean {
  if (TEMPLATE.test(path)) return findSecrets(text, []).length > 0;
  return !PACKAGE_SETTINGS.test(path) || LOGIN.test(text);
}

/** An environment or credential file. What is committed of one is a template, and a local edit fills it in. */
export function isCredentialFile(path: string): boolean {
  return hasCredentialName(path.replace(/[\n\r\u2028\u2029]/g, '?'));
}
