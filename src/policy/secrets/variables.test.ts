import { expect, test } from 'vitest';
import { isEnvironmentFile, listSecretValues, readEnvironmentFile } from './variables.ts';

test.each([
  ['DEBUG', '1', []],
  ['NODE_ENV', 'test', []],
  ['AUTH_MODE', 'session', []],
  ['USE_AUTH', 'true', []],
  ['DJANGO_SETTINGS_MODULE', 'shop.settings.integration', []],
  ['NODE_OPTIONS', '--max-old-space-size=4096', []],
  ['JAVA', '/usr/lib/jvm/java-17-openjdk-amd64', []],
  ['API_URL', 'http://localhost:8080/v1', []],
  ['DB_PASSWORD', 'postgres', ['DB_PASSWORD=postgres']],
  ['DB_PASSWORD', 'hunter22', ['hunter22']],
  ['DB_PASSWORD_TEST', 'hunter22', ['hunter22']],
  ['API_KEY_2', 'hunter22', ['hunter22']],
  ['TOKEN_TYPE', 'Bearer', []],
  ['DB', 'Server=db;Password=hunter22;', ['Server=db;Password=hunter22;', 'hunter22']],
  ['ANYTHING', 'a81kd93jfm20dk4ls9', ['a81kd93jfm20dk4ls9']],
  ['DB', 'postgres://app:hunter22@db/x', ['postgres://app:hunter22@db/x', 'hunter22']],
])('%s=%s withholds %j', (name, value, withheld) => {
  expect(listSecretValues([[name, value]])).toEqual(withheld);
});

test('an environment file is read as people save it', () => {
  const text = '\ufeffA=1\r\n\r\nexport B = "two # words"\r\nC=three # why\r\n# D=\'old\'\r\nE="x\\ny"\r\nF=\r\nG=7';
  expect(readEnvironmentFile(text).map((pair) => pair.join('='))).toEqual([
    'A=1',
    'B=two # words',
    'C=three',
    'D=old',
    'E=x\\ny',
    'E=x\ny',
    'F=',
    'G=7',
  ]);
  const names = ['.env', 'a/.env.test', 'ci.env', '.env.example', 'env.js', '.env.js'];
  expect(names.filter(isEnvironmentFile)).toEqual(names.slice(0, 3));
});
