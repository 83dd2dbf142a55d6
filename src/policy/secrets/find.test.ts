import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findSecrets, REDACTION } from './find.ts';

const tail = (length: number, unit = 'Qm7Rt2Vw9k') => unit.repeat(length).slice(0, length);
const found = (text: string, known: string[] = []) =>
  findSecrets(text, known).map(({ start, end, kind }) => [kind, text.slice(start, end)]);

const KEYS: [kind: string, prefix: string, rest: string][] = [
  ['perplexity_key', 'pplx-', tail(20)],
  ['anthropic_key', 'sk-ant-', `api03-_${tail(13)}`],
  ['openai_style_key', 'sk-', tail(32, 'a')],
  ['openai_style_key', 'sk-proj-', `${tail(30)}_-${tail(90)}`],
  ['openai_style_key', 'sk-svcacct-', tail(90)],
  ['openai_style_key', 'sk-admin-', tail(90)],
  ['openrouter_key', 'sk-or-v1-', tail(64, '3f')],
  ['groq_key', 'gsk_', tail(52)],
  ['xai_key', 'xai-', tail(80)],
  ['google_api_key', 'AIza', tail(35)],
  ['google_oauth_secret', 'GOCSPX-', tail(28)],
  ['google_oauth_token', 'ya29.', tail(90)],
  ['huggingface_token', 'hf_', tail(34)],
  ['github_token', 'ghp_', tail(30)],
  ['github_token', 'ghs_', tail(36)],
  ['github_pat', 'github_pat_', `${tail(22)}_${tail(7)}`],
  ['gitlab_token', 'glpat-', `${tail(27)}.01abcdef2`],
  ['npm_token', 'npm_', tail(36)],
  ['pypi_token', 'pypi-AgE', tail(90)],
  ['rubygems_token', 'rubygems_', tail(48, '3f')],
  ['docker_token', 'dckr_pat_', tail(27)],
  ['stripe_key', 'rk_live_', tail(24)],
  ['slack_token', 'xoxb-', '12345-abcd'],
  ['slack_token', 'xapp-', `1-${tail(40)}`],
  ['slack_webhook', 'hooks.slack.com/services/', `T${tail(8)}/B${tail(8)}/${tail(24)}`],
  ['sendgrid_key', 'SG.', `${tail(22)}.${tail(43)}`],
  ['aws_access_key', 'AKIA', tail(16, 'Q7')],
  ['aws_access_key', 'ASIA', tail(16, 'Q7')],
  ['digitalocean_token', 'dop_v1_', tail(64, '3f')],
  ['shopify_token', 'shpat_', tail(32, '3f')],
  ['linear_key', 'lin_api_', tail(40)],
  ['age_key', 'AGE-SECRET-KEY-1', tail(58, 'Q7')],
];

test.each(KEYS)('finds a %s starting %s wherever a word starts', (kind, prefix, rest) => {
  for (const before of ['', 'KEY=', '"', 'a\\n', '\\u0022', 'k%3D', '\u001b[1;32m', 'KEY_', 'https://a.test/', 'é']) {
    expect(found(`${before}${prefix}${rest}" next`)).toEqual([[kind, prefix + rest]]);
  }
});

test.each([
  `task-${tail(40)} disk-${tail(40, '3f')}`,
  'class="sk-admin-panel-header-with-a-long-name"',
  `sk-${tail(31)} ghp_${tail(29)}`,
  `${tail(40)}/AKIA${tail(16, 'A')}${tail(40)}`,
  `AKIA${'IOSFODNN7EXAMPLE'} ghp_${tail(36, 'x')}`,
  `commit ${tail(40, '3f')} npm_config_registry ${REDACTION}`,
])('leaves %s alone', (text) => expect(found(text)).toEqual([]));

test('an AWS secret key is found by its name, and only the value is reported', () => {
  for (const name of ['aws_secret_access_key = ', '\\"SecretAccessKey\\": \\"', 'AWS_SECRET_KEY=']) {
    expect(found(`${name}${tail(38)}/+\n`)).toEqual([['aws_secret_key', `${tail(38)}/+`]]);
  }
});

test('configured values count from 16 characters, also when JSON-escaped or overlapping a key', () => {
  expect(found(`a${tail(15)}`, [tail(15), ''])).toEqual([]);
  expect(found(`a${tail(16)}b`, [`${tail(16)}\r`])).toEqual([['configured_key', tail(16)]]);
  expect(found(JSON.stringify(`"${tail(16)}`), [`"${tail(16)}`])).toEqual([['configured_key', `\\"${tail(16)}`]]);
  expect(found(`ghp_${tail(36)}.${tail(9)}`, [`${tail(36)}.${tail(9)}`])).toEqual([
    ['github_token', `ghp_${tail(36)}.${tail(9)}`],
  ]);
});

const marker = (edge: string, label = 'RSA PRIVATE KEY') => `-----${edge} ${label}-----`;
const BODY = [tail(64), tail(64), 'Qm7Rt2=='];
const LAYOUTS: Record<string, (lines: string[]) => string> = {
  plain: (lines) => lines.join('\n'),
  indented: (lines) => lines.join('\r\n    '),
  escaped: (lines) => lines.join('\\n'),
  diff: (lines) => lines.map((line) => `-${line}`).join('\n'),
  search: (lines) => lines.map((line, index) => `keys/id.pem:${index + 1}:${line}`).join('\n'),
};

test.each(Object.entries(LAYOUTS))('a %s private key is covered, whole or cut off', (_, layOut) => {
  for (const label of ['PRIVATE KEY', 'OPENSSH PRIVATE KEY', 'PGP PRIVATE KEY BLOCK']) {
    const whole = [marker('BEGIN', label), 'Comment: a key', '', ...BODY, marker('END', label)];
    for (const lines of [whole, whole.slice(0, -1), whole.slice(3)]) {
      const text = `before\n${layOut(lines)}\nand after`;
      const [[kind, span = ''] = [], ...others] = found(text);
      expect([kind, others]).toEqual(['private_key', []]);
      expect(text.replace(span, '')).toMatch(/^before\n[^Q]*\nand after$/);
    }
  }
});

test('markers in source code and certificates are not secrets', () => {
  const certificate = [marker('BEGIN', 'CERTIFICATE'), ...BODY, marker('END', 'CERTIFICATE')].join('\n');
  const code = `a = '${marker('BEGIN')}';\nthrowUnlessTheKeyIsInTheExpectedFormat();\nb = '${marker('END')}';`;
  expect(found(`${certificate}\n${code}\n${certificate}`)).toEqual([]);
});

test('spans are sorted and apart, and cover every planted key', () => {
  const keys = KEYS.map(([, prefix, rest]) => prefix + rest);
  const piece = fc.oneof(fc.constantFrom(...keys, ...BODY, marker('BEGIN'), marker('END')), fc.string());
  const holds = fc.property(fc.array(piece), (pieces) => {
    const text = pieces.join('\n');
    let [kept, from] = ['', 0];
    for (const { start, end } of findSecrets(text, [tail(60)])) {
      expect(from <= start && start < end).toBe(true);
      [kept, from] = [kept + text.slice(from, start) + REDACTION, end];
    }
    expect(keys.filter((key) => (kept + text.slice(from)).includes(key))).toEqual([]);
  });
  fc.assert(holds, { seed: 1, numRuns: 300 });
});
