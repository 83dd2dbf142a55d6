/** Which values of variables and environment files are withheld. Withholding `test` everywhere would garble the code. */
import { findSecrets } from './find.ts';

const SECRET_NAME =
  /(?:^|_)(?:KEY|PASS|PWD|PIN|AUTH|SALT|DSN|COOKIE)S?$|(?:SECRET|TOKEN|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY)S?(?:_BASE|_KEY\w*)?$/i;
/** Says which of several secrets it is, or how it is written. */
const QUALIFIER =
  /(?:_(?:TEST|DEV|PROD|PRODUCTION|STAGING|LOCAL|LIVE|CI|OLD|NEW|VALUE|STRING|B64|BASE64|HEX|V?\d+))+$/i;
/** What people give a throw-away database. These are also words of their code. */
const COMMONPLACE =
  /^(?:.{0,5}|password|secret|postgres(?:ql)?|mariadb|changeme|example|testing|default|development|localhost|(?:dis|en)abled|required|optional)$/is;
const LONG_WORD = /[A-Za-z0-9+/_=-]{16,}/g;
const PATH_OR_OPTION = /^(?:\.{0,2}\/|~\/|--?[a-z])/;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/;
/** As in a JDBC address or a connection string. */
const FIELD_PASSWORD = /(?:^|[?&;\s])(?:password|pwd)=([^&;\s]+)/i;
const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|(.*))/gm;

function looksRandom(value: string): boolean {
  const isRandom = (word: string): boolean => /[A-Za-z]/.test(word) && word.replace(/\D/g, '').length >= 3;
  return !PATH_OR_OPTION.test(value) && (value.match(LONG_WORD) ?? []).some(isRandom);
}

function findPassword(value: string): string | undefined {
  return (URL_PASSWORD.exec(value) ?? FIELD_PASSWORD.exec(value))?.[1];
}

export function isSecretVariable(name: string, value: string): boolean {
  if (value.trim() === '') return false;
  if (SECRET_NAME.test(name.replace(QUALIFIER, ''))) return true;
  return looksRandom(value) || findPassword(value) !== undefined || findSecrets(value, []).length > 0;
}

/** The texts to withhold. A commonplace password is withheld only beside its name. */
export function listSecretValues(variables: Iterable<readonly [name: string, value: string]>): string[] {
  const texts = [...variables].flatMap(([name, given]) => {
    if (!isSecretVariable(name, given)) return [];
    const value = given.trim();
    if (COMMONPLACE.test(value)) return /^(?:[01]|true|false)$/i.test(value) ? [] : [`${name}=${value}`];
    const parts = [findPassword(value) ?? '', ...value.split(/\r?\n/).filter(looksRandom)];
    return [value, ...parts.filter((part) => !COMMONPLACE.test(part))];
  });
  return [...new Set(texts)];
}

export function isEnvironmentFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (/\.(?:example|sample|template|dist|[cm]?[jt]s|py)$/i.test(name)) return false;
  return /^\.env(?:$|[._-])|\.env$|^\.(?:envrc|flaskenv|dev\.vars)$/i.test(name);
}

/** Loaders differ on comments and escapes, so a value comes in each way that one may read it. Disabled lines count. */
export function readEnvironmentFile(text: string): [name: string, value: string][] {
  const lines = text.replace(/^\ufeff/, '').replace(/^[ \t]*#+/gm, '');
  return [...lines.matchAll(ASSIGNMENT)].flatMap(([, name = '', double, single, back, bare = '']) => {
    const value = double ?? single ?? back ?? bare.replace(/\s+#.*/, '').trim();
    const unescaped = double?.replaceAll('\\n', '\n').replace(/\\(.)/g, '$1') ?? value;
    return [...new Set([value, unescaped])].map((each): [string, string] => [name, each]);
  });
}
