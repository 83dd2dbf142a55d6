import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isCredentialFile, isPlainSource, mayHoldCredentials } from './carry.ts';

test('new source and tests are carried', () => {
  const paths = ['index.js', 'src/Token Parser.TS', 'pkg/a_test.go', 'tests/test_env.py', 'test/run.sh', 'lib/a.c'];
  expect(paths.filter((path) => !isPlainSource(path, 100))).toEqual([]);
});

test('whatever else is untracked stays behind', () => {
  const paths = [
    ...['.envrc', '.npmrc', '.aws/credentials', 'prod.env', 'report.html', 'notes.md', 'dump.sql', 'data.json'],
    ...['test/users.csv', 'env.sh', 'app/local_settings.py', 'src/secrets.h', 'config.local.js', '.eslintrc.js'],
    ...['dist/index.js', '.vscode/tool.js', 'src/add.js.orig', 'app.min.js'],
  ];
  expect(paths.filter((path) => isPlainSource(path, 100))).toEqual([]);
  expect(isPlainSource('src/generated.js', 5 * 2 ** 20)).toBe(false);
});

test('credential files are known in any folder and letter case, and source is not one', () => {
  const paths = ['.env', 'api/.ENV.production', 'prod.env', '.npmrc', '.aws/config', 'config/secrets.yml', 'a/b.pem'];
  expect(paths.filter((path) => !isCredentialFile(path))).toEqual([]);
  expect(['src/env.ts', 'src/credentials/index.ts', 'package.json'].filter(isCredentialFile)).toEqual([]);
});

test.each([
  ['prod.env', 'A=b', true],
  ['.env.example', 'PASSWORD=changeme', false],
  ['.env.example', 'DB=pg://app:Xk29fq81@db.corp.net', true],
  ['.npmrc', `package-lock=false\r\nalways-auth=true\r\n//r.corp.net/:_authToken=\${NPM_TOKEN}\r\n`, false],
  ['a/.npmrc', '//r.corp.net/:_authToken = Xk29', true],
  ['.yarnrc', '"//r.corp.net/:_authToken" "Xk29"', true],
  ['.yarnrc.yml', 'npmAuthIdent: "me:Xk29"', true],
  ['.yarnrc.yml', `nodeLinker: pnp\nnpmAuthToken: "\${TOKEN}"`, false],
  ['pip.conf', 'index-url = https://Xk29@r.corp.net/simple', true],
  ['NuGet.Config', '<add key="ClearTextPassword" value="Xk29" />', true],
])('%s with %j may hold credentials: %s', (path, text, may) => expect(mayHoldCredentials(path, text)).toBe(may));

test('no credential file passes for source', () => {
  const part = fc.constantFrom(
    '.env',
    '.aws',
    'src',
    'test',
    'credentials',
    'secrets',
    '.js',
    '.sh',
    '.key',
    '/a',
    '/',
  );
  const path = fc
    .array(part, { minLength: 1, maxLength: 5 })
    .map((parts) => `x/${parts.join('')}`.replace(/\/+/g, '/'));
  fc.assert(
    fc.property(path, (each) => !(isCredentialFile(each) && isPlainSource(each, 1))),
    { seed: 12, numRuns: 2000 },
  );
});
