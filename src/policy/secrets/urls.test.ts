import fc from 'fast-check';
import { expect, test } from 'vitest';
import { REDACTION } from './find.ts';
import { findAddedSecrets, keepRealValues } from './real-values.ts';
import { makeSieve } from './sieve.ts';

const sieve = makeSieve({ keys: [], allow: [] });
const sift = (text: string) => sieve.sift(text).text;

test.each([
  ['DATABASE_URL=postgres://app:', 'Xk29fq81', '@db.example.test/app'],
  ['redis://:', 'tulip-gravel', '@cache:6379/0'],
  ['"mongodb+srv://app:', 'q%40Z%2F7%3Ak', '@a.corp.net,b.corp.net/x?appName=me@home"'],
  ['amqps://me@tenant:', 'Xk@29#f?q:81!', '@[::1]:5671'],
  ['postgres://app:', 'Sup3rS3cret!', '@db'],
  ['postgres://app:', 'hunter2', '@db'],
  ['postgres://app:', '48213907', '@/app?host=/run/postgresql'],
  ['postgres://app:', '$2b$Xk29fq', '@db'],
  [`postgres://\${USER}:`, 'Xk29fq81', '@db'],
  ['smtp://[EMAIL_1]:', 'Xk29fq81', '@mail.corp.net'],
  ['s3://id:', 'wJq7/K7MDeng+bPxRfi9', '@bucket'],
  ['https://aws:', 'Qm7Rt2Vw9k'.repeat(200), '@packages.corp.net/simple'],
  [String.raw`{"url":"mysql:\/\/root:`, 'Xk29fq81', String.raw`@db\/app"}`],
  ['?next=https%3A%2F%2Fme%3A', 'Xk29%2540fq', '%40corp.net%2F'],
  ['jdbc:postgresql://db/app?user=me&password=', 'Xk29fq81', '&ssl=true'],
  ['jdbc:sqlserver://db:1433;user=sa;Password=', 'Xk29#fq81', ';encrypt=true'],
  ['<url>jdbc:h2:mem:app;PWD=', 'Xk29fq81', '</url>'],
  ['postgres://db/app?a=b&amp;sslpassword=', 'pässwörter9', '\r\n'],
])('withholds only the password after %s', (before, password, after) => {
  expect(sieve.sift(before + password + after)).toMatchObject({
    text: before + REDACTION + after,
    secrets: ['url_password'],
  });
  expect(sieve.findSecrets(before + REDACTION + after)).toEqual([]);
});

test.each(
  `password pass PASSWORD pw secret s3cr3t changeme CHANGE_ME your-password-here mysecretpassword password123 p@ssword
  p%40ss%3Aword \${DB_PASS} $DB_PASS $password $(pass) %DB_PASS% <password> <your_db_pw> %3Cpassword%3E [YOUR-PASSWORD]
  {password} {} {{db.pw}} #{pw} %s %(pw)s xxx XXXXXXXX **** ... DB_PASSWORD x-oauth-basic postgres alice bar b`.split(
    /\s+/,
  ),
)('the placeholder %s stays readable', (password) => {
  const text = `postgres://alice:${password}@db.corp.net/app jdbc:mysql://db/app?password=${password}`;
  expect(sift(text.replace(/password=alice$/, ''))).toBe(text.replace(/password=alice$/, ''));
});

test.each([
  'http://localhost:5173/@vite/client https://registry.corp.net:443/@scope/name',
  'http://localhost:3000?email=pat@corp.net http://host:80,pat@corp.net http://[::1]:80?to=a@b',
  `http://localhost:\${port}/@fs ssh://git@corp.net:org/repo.git git@corp.net:org/repo.git@v1`,
  'docker://alpine:3.18.4@sha256:0a1b file://C:/Users/Pat/node_modules/@types mailto:pat@corp.net',
  `'postgres://' + user + ':' + password + '@db' "https://db?password=" + password`,
  'connect(host=h);password=readPassword() https://corp.net/reset?password=&next=1',
  'See (https://corp.net/login?password=secret).',
])('leaves %s alone', (text) => expect(sift(text)).toBe(text));

const FILE = [
  'DEV=postgres://app:Xk29fq81@dev.corp.net/app',
  'LIVE=postgres://app:Lm40zt77@live.corp.net/app jdbc:mysql://db/app?password=Vw9kQm7R&ssl=true',
  '',
].join('\r\n');

test.each<[string, (text: string) => string]>([
  ['nothing', (text) => text],
  ['the order', (text) => text.split('\r\n').reverse().join('\n')],
  ['the names', (text) => text.replace('DEV=', 'A = "').replace('LIVE=', 'B = "')],
  ['the hosts', (text) => text.replaceAll('.corp.', '.other.')],
  ['the scheme and the path', (text) => text.replaceAll('postgres:', 'pg:').replaceAll('/app\r', '/next\r')],
])('each password goes back to its place when a worker changes %s', (_, change) => {
  expect(keepRealValues(sieve, change(sift(FILE)), () => FILE)).toBe(change(FILE));
});

test('a mark that could be either of two passwords, or is not in their place, stays a mark', () => {
  for (const text of [`X=postgres://app:${REDACTION}@new`, `pg://other:${REDACTION}@dev.corp.net`, `# ${REDACTION}`]) {
    expect(keepRealValues(sieve, text, () => FILE)).toBe(text);
  }
});

test.each([
  ['localhost:5432', []],
  ['db.example.com', []],
  ['db', []],
  ['db.corp.net', ['url_password']],
  ['example.com.corp.net', ['url_password']],
])('a new password for %s counts as %j', (host, kinds) => {
  const text = `pg://app:Xk29fq81@${host}/app jdbc:mysql://${host}/app?password=Lm40zt77`;
  expect(findAddedSecrets(sieve, text, () => false)).toEqual(kinds);
});

test('any escaped password is withheld, and comes back when the text is written unchanged', () => {
  const entry = fc.tuple(fc.string(), fc.string({ unit: 'grapheme' }));
  const holds = fc.property(fc.array(entry, { minLength: 1 }), (entries) => {
    const passwords = entries.map(([, rest]) => `Zq7k${encodeURIComponent(rest).replace(/['()]|%(7B|24|3C)/g, '')}`);
    const file = entries.map(([noise], at) => `${noise} x://u:${passwords[at]}@h${at}/`).join('\n');
    expect(sift(file)).not.toContain('Zq7k');
    expect(keepRealValues(sieve, sift(file), () => file)).toBe(file);
  });
  fc.assert(holds, { seed: 1, numRuns: 200 });
});

test('secrets on lines that look alike go back by their surroundings, or not at all', () => {
  const [a, b, c] = ['A', 'B', 'C'].map((letter) => `ghp_${`${letter}b3dE6gH9`.repeat(4)}`);
  const entry = (name, key) => `- name: ${name}\n  key: '${key}'\n`;
  const list = `keys = [\n  '${a}',\n  '${b}',\n  '${c}',\n];\n${'// more\n'.repeat(9)}`;
  const [one, two] = [entry('one', a), entry('two', b)];
  const restore = (after, before) => keepRealValues(sieve, sift(after), () => before, 'secrets');
  expect(restore(`${list}new`, `${list}old`)).toBe(`${list}new`);
  expect(restore(two + one, one + two)).not.toMatch(new RegExp(`two\n  key: '${a}|one\n  key: '${b}`));
});
