/** Passwords inside URLs. They have no format, so their place gives them away, and only a dummy is let through. */

export const URL_PASSWORD = 'url_password';

export interface UrlPassword {
  readonly start: number;
  readonly end: number;
  readonly host: string;
}

// Every loop is bounded, and none can run over the next `://`, which keeps the scan linear.
const USER = /[^\s/:?#,;|"'`\\]{0,256}/.source;
/** People leave `@`, `#` and `?` unescaped, and most drivers cope. */
const PASSWORD = /[^\s/@"'`\\]{1,4096}(?:@[^\s/@=,|<>"'`\\]{0,128}){0,4}/.source;
/** The one kind of password whose slashes can be told from a path's. */
const BASE64 = /(?=[a-z\d+/]{0,40}[A-Z])[A-Za-z\d+][A-Za-z\d+/]{14,256}[A-Za-z\d+]={0,2}/.source;
const HOST = /[^\s/@:?#,;&<>)"'`\\]{0,256}/.source;
/** What follows an `@` in the name of a container image is its digest. */
const IN_USERINFO = new RegExp(
  String.raw`:(?://|\\/\\/)(?<user>${USER}):(?<password>${PASSWORD}|${BASE64})(?=@(?!sha\d{3}:)(?<host>${HOST}))`,
  'g',
);
/** A whole URL as the value of another one's parameter. */
const IN_ESCAPED_USERINFO =
  /%3A%2F%2F(?<user>(?:[\w.~-]|%25){0,256})%3A(?<password>(?:[\w.~!*-]|%25){1,512})(?=%40(?<host>[\w.-]{0,256}))/gi;
const IN_PARAMETER = /[?&;](?:[a-z_.]{0,24}password|passwd|pwd)=(?<password>[^\s&;<>"'`\\]{1,512})/gi;
const URL_START = new RegExp(String.raw`(?::\\?/\\?/|\bjdbc:)(?:[^/@?]{0,256}@)?(?<host>${HOST})`);
const MAX_URL_LENGTH = 1000;
const CLOSING_PUNCTUATION = /[.,)]{1,3}$/;
const PORT_AND_MORE = /^\d{1,5}[/?#,;|)\]<>]/;

const TEMPLATES = [
  /\$[{(]|\{[{%]|#\{|<%|\{[\w.[\]]{0,60}\}|%\(\w{1,60}\)s/,
  /^(?:\{.*\}|<.*>|\[.*\]|\(.*\)|&lt;.*&gt;|%\w+%|__\w+__|%(?:\d\$)?[svqd@]|\?)$/,
  /^[$:](?:\d|[A-Z_][A-Z\d_]*|[a-z_]+(?:[A-Z][a-z]+)*|env:\w+)$/,
  /^(?:[xX*•.…_#-]+|[A-Z]+(?:_[A-Z]+)*_(?:PASSWORD|PASS|PWD|TOKEN|SECRET|KEY|PAT))$/,
];
const DUMMY_WORDS = `password passwd passphrase pass pwd pw word secret token key api access auth oauth basic personal
  my your our the some other new old strong secure wrong bad invalid not real here goes
  change replace insert enter me it this example sample dummy fake mock test testing demo dev local default
  placeholder redacted hidden masked removed filtered none null empty user username name admin root guest
  db database app proxy postgres postgresql mysql redis mongo rabbitmq foo bar baz qux abc xyz xxx`.split(/\s+/);
/** One or two characters are nobody's password either. */
const DUMMY = new RegExp(`^(?:.{0,2}|x?(?:${DUMMY_WORDS.join('|')}){0,6}\\d?|(?:pass|password|test)1234?|1234?5?6?)$`);
const MAX_DUMMY_LENGTH = 64;
/** This machine, a service of a compose file, or a name that is reserved for examples. */
const NOBODYS_HOST =
  /^(?:[\w-]*|127\.[\d.]+|\[|(?:.*\.)?(?:example\.(?:com|org|net)|example|test|invalid|localhost))$/i;

function isPlaceholder(written: string, user: string): boolean {
  if (written === user) return true;
  if (written.length > 4 * MAX_DUMMY_LENGTH) return false;
  const password = written.replace(/%(?:25)?([2-7][\da-f])/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  if (TEMPLATES.some((template) => template.test(written) || template.test(password))) return true;
  if (password.length > MAX_DUMMY_LENGTH) return false;
  const words = password
    .toLowerCase()
    .replace('p@ss', 'pass')
    .replace(/s[3e]cr[3e]t/, 'secret');
  return DUMMY.test(words.replace(/[-_.:+ ]/g, ''));
}

function findInUserinfo(text: string, pattern: RegExp): UrlPassword[] {
  const found: UrlPassword[] = [];
  for (const match of text.matchAll(pattern)) {
    const { user = '', password = '', host = '' } = match.groups ?? {};
    const isAddress = PORT_AND_MORE.test(password) || (user.startsWith('[') && !user.includes(']'));
    const end = match.index + match[0].length;
    if (!isAddress && !isPlaceholder(password, user)) found.push({ start: end - password.length, end, host });
  }
  return found;
}

function findInParameters(text: string): UrlPassword[] {
  const found: UrlPassword[] = [];
  for (const match of text.matchAll(IN_PARAMETER)) {
    const written = match.groups?.password ?? '';
    const before = text.slice(Math.max(0, match.index - MAX_URL_LENGTH), match.index);
    const url = URL_START.exec(before.split(/[\s"'`]/).at(-1) ?? '');
    if (!url || [written, written.replace(CLOSING_PUNCTUATION, '')].some((form) => isPlaceholder(form, ''))) continue;
    const end = match.index + match[0].length;
    found.push({ start: end - written.length, end, host: url.groups?.host ?? '' });
  }
  return found;
}

export function findUrlPasswords(text: string): UrlPassword[] {
  const found = text.includes('@') ? findInUserinfo(text, IN_USERINFO) : [];
  const escaped = text.includes('%40') ? findInUserinfo(text, IN_ESCAPED_USERINFO) : [];
  return [...found, ...escaped, ...findInParameters(text)];
}

/** Tells which secrets of `text` are passwords that open nothing that others can reach, as in the URLs of tests. */
export function isMadeUpIn(text: string): (secret: { start: number; end: number; kind: string }) => boolean {
  const harmless = findUrlPasswords(text).filter(({ host }) => NOBODYS_HOST.test(host));
  const ends = new Map(harmless.map(({ start, end }) => [start, end]));
  return ({ start, end, kind }) => kind === URL_PASSWORD && ends.get(start) === end;
}
