import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileHosts, isListed, mayConnect, normaliseHost, parseHostRule } from './hosts.ts';

const allows = (entry: string, asked: string, port: number) => {
  const host = normaliseHost(asked);
  return host !== undefined && isListed(compileHosts([entry]), { host, port });
};

test.each([
  ['example.com', 'example.com', 443, true],
  ['example.com', 'example.com', 80, true],
  ['example.com', 'example.com', 22, false],
  ['example.com:8443', 'example.com', 8443, true],
  ['example.com:8443', 'example.com', 443, false],
  [' Example.COM. ', 'EXAMPLE.com', 443, true],
  ['example.com', 'example.com.', 443, true],
  ['example.com', 'example.com..', 443, false],
  ['example.com', 'a.example.com', 443, false],
  ['example.com', 'example.com.other.test', 443, false],
  ['example.com', 'example.com/x', 443, false],
  ['example.com', 'exam\tple.com', 443, false],
  ['*.example.com', 'a.b.example.com', 443, true],
  ['*.example.com', 'example.com', 443, false],
  ['*.example.com', '.example.com', 443, false],
  ['*.example.com', 'anexample.com', 443, false],
  ['*.example.com:81', 'a.example.com', 81, true],
  ['Bücher.example', 'xn--bcher-kva.example', 443, true],
  ['example.com', 'ex\u0430mple.com', 443, false],
  ['127.0.0.1:81', '0x7f.1', 81, true],
  ['localhost:81', '127.0.0.1', 81, false],
  ['[::1]:81', '[0:0:0:0:0:0:0:1]', 81, true],
  ['[::1]', '[::1]', 443, true],
])('%s, asked for %s on port %i: %s', (entry, asked, port, allowed) => {
  expect(allows(entry, asked, port)).toBe(allowed);
});

test.each([
  [/no scheme/, ['https://example.com', 'example.com/path', '10.0.0.0/8']],
  [/wildcard/, ['*', '*.com', 'a.*.com', '*example.com', '*.*.example.com', '*.10.0.0.1', '*.[::1]']],
  [/one host/, ['', ' ', 'a.com,b.com', 'a.com b.com', 'me@a.com', '.a.com', 'a.com:', 'a.com:http', '[:]', '*.']],
  [/port/, ['a.com:0', 'a.com:65536']],
  [/brackets/, ['::1']],
  [/decimal/, ['010.0.0.1', '127.1', '8080']],
])('entries are refused with %s', (problem, entries) => {
  for (const entry of entries)
    expect(parseHostRule(entry), entry).toHaveProperty('problem', expect.stringMatching(problem));
});

test('an address that is not public needs its own entry', () => {
  const rules = compileHosts(['example.com']);
  const closed = [
    ...['127.0.0.1', '0.0.0.0', '10.1.2.3', '172.31.255.255', '192.168.0.1', '169.254.1.1', '100.64.0.1', '224.0.0.1'],
    ...['255.255.255.255', '::', '::1', 'fe80::1', 'fe80::1%eth0', 'fd00::1', 'ff02::1', '::ffff:127.0.0.1'],
    ...['::ffff:a00:1', '64:ff9b::10.0.0.1', '64:ff9b::7f00:1', '2002:7f00:1::', 'example.com', ''],
  ];
  const open = ['172.32.0.1', '100.128.0.1', '11.0.0.1', '2600::1', '64:ff9b::11.0.0.1'];
  expect([...closed, ...open].filter((address) => mayConnect(rules, address, 443))).toEqual(open);
});

test.each([
  ['10.1.2.3', '10.1.2.3', 443, true],
  ['10.1.2.3', '10.1.2.4', 443, false],
  ['10.1.2.3:81', '10.1.2.3', 443, false],
  ['[fd00::1]', 'fd00:0::1', 443, true],
  ['localhost:81', '127.0.0.1', 81, true],
  ['localhost:81', '::1', 81, true],
  ['localhost:81', '127.0.0.1', 82, false],
  ['localhost', '10.1.2.3', 443, false],
])('with %s listed, a name may lead to %s on port %i: %s', (entry, address, port, allowed) => {
  expect(mayConnect(compileHosts([entry]), address, port)).toBe(allowed);
});

test('a host that is allowed is the listed one to a URL parser too', () => {
  const piece = fc.constantFrom(
    'example.com',
    'a',
    'A',
    '.',
    '。',
    '@',
    '/',
    '\\',
    '#',
    '?',
    ':',
    '%2e',
    '\n',
    'ü',
    '／',
  );
  const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
  let allowed = 0;
  const holds = fc.property(text, text, (before, after) => {
    const asked = `${before}.example.com${after}`;
    if (!allows('*.example.com', asked, 80)) return;
    allowed++;
    expect(new URL(`http://${asked}/`).hostname).toMatch(/\.example\.com\.?$/);
  });
  fc.assert(holds, { seed: 1, numRuns: 3000 });
  expect(allowed).toBeGreaterThan(20);
});
