import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findPii } from './find.ts';
import type { PiiKind } from './kinds.ts';

function list(text: string, contextual = true): string[] {
  return findPii(text, { contextual }).map(({ start, end, kind }) => `${kind} ${text.slice(start, end)}`);
}

function replace(text: string, number: number): string {
  return findPii(text, { contextual: true }).reduceRight(
    (rest, { start, end, kind }) => `${rest.slice(0, start)}[${kind}_${number}]${rest.slice(end)}`,
    text,
  );
}

/** A value in «» needs the words around it. Any other is found wherever it stands. */
const WITHHELD: Record<PiiKind, string[]> = {
  EMAIL: ['pat@customer.example', 'Pat.Lee+tag@Mail.Example.CO.UK', 'josé@correo.example', 'git@pat.example'],
  IBAN: [
    'GB82WEST12345698765432',
    'DE89 3704 0044 0532 0130 00',
    'nl91abna0417164300',
    'PL50339928419515842976898328',
    'IBAN «GB00WEST12345698765432»',
  ],
  SSN: ['078-05-1120', 'SSN: «078051120»', 'social security number is «078 05 1120»', 'ss# «078051120»'],
  CREDIT_CARD: [
    ...['4111 1111 1111 1111', '1234-5678-9012-3456', '3782 822463 10005', '3056 930902 5904', '4111111111111111'],
    ...['378282246310005', '4222222222222', '501800000009', '6011000000000000001', '6011 0000 0000 0000 001'],
    ...['cardNumber: «1234567890123456»', 'row 1234 «4111 1111 1111 1111»'],
  ],
  PHONE: [
    ...['(415) 555-0134', '415.555.0134', '1-415-555-0134 x12', '+14155550134', '+44 20 7946 0958', '+442079460958'],
    ...['+46 (0)8 123 456 78', '020 7946 0958', '01.99.00.12.34', '(11) 5555-0134', '06-12345678', '0044 20 7946 0958'],
    ...['phone_number = "«4155550134»"', 'Tel:\n«555 0134»', 'call me on «32 45 67»', '«555 0134» (office)'],
    ...['Workdir: «4155550134»', 'mobile «555 0134» 2026-01-02 10:15'],
  ],
  IP_ADDRESS: [
    ...['203.0.113.7', '10.0.0.5', '2001:db8::1', 'fe80::1ff:fe23:4567:890a', '2001:db8:85a3:0:0:8a2e:370:7334'],
    ...['host «1.2.3.4»', 'http://[«2001:db8::1»]:8080/', 'ssh root@«10.0.0.5»', '«198.51.100.4»:443'],
  ],
  PK_CNIC: ['35202-1234567-1'],
  PK_MOBILE: ['03001234567', '+923001234567'],
  IN_AADHAAR: ['2345 6789 0123', 'Aadhaar «234567890123»'],
  IN_PAN: ['ABCDE1234F', 'abcpk1234z'],
  ES_DNI_NIE: ['12345678Z', 'X1234567L', '12345678z', 'DNI «12345678A»'],
  MX_CURP: ['GOMC800101HDFRRL09'],
  MX_RFC: ['GOMC800101AB1', 'ABC800101XY2'],
  ROUTING_NUMBER: ['routing number: «021000021»', 'ABA «021000021»'],
  DATE_OF_BIRTH: ['DOB: «01/02/1980»', 'born on «1.2.80»', '"birthDate": "«1980-02-01»"'],
  BANK_ACCOUNT: ['account no. «12345678»', 'acct «1012-3456-789»'],
};
const CONTEXTUAL = ['ROUTING_NUMBER', 'DATE_OF_BIRTH', 'BANK_ACCOUNT'];
const SAMPLES = Object.entries(WITHHELD).flatMap(([kind, samples]) =>
  samples.map((sample) => ({ kind, text: sample.replace(/[«»]/g, ''), value: /«(.*)»/.exec(sample)?.[1] ?? sample })),
);

describe('withholds', () => {
  test.each(SAMPLES)('$kind in $text', ({ kind, text, value }) => {
    expect(list(text)).toEqual([`${kind} ${value}`]);
    expect(list(text, false)).toEqual(CONTEXTUAL.includes(kind) ? [] : [`${kind} ${value}`]);
  });
});

describe('finds values inside', () => {
  test.each([
    ['JSON', '{"text":"one\\n§\\ttwo"}'],
    ['JSON in JSON', '"{\\"a\\":\\"\\\\t§\\\\n\\"}"'],
    ['escaped angle brackets', '\\u003c§\\u003e'],
    ['CSV', '17,§,2026\r\n'],
    ['a removed line', '@@ -1 +0 @@\n-§\n'],
    ['Markdown', '| **§** |'],
    ['a list', 'Notes\n* §.\n'],
    ['coloured output', '\u001b[32m§\u001b[0m'],
    ['text after an emoji', '🙂 §'],
  ])('%s', (_, frame) => {
    for (const { kind, text, value } of SAMPLES) expect(list(frame.replace('§', text))).toEqual([`${kind} ${value}`]);
  });

  test('an added line', () => {
    for (const { text, value } of SAMPLES) expect(list(`@@ -0 +1 @@\n+${text}\n`).join()).toContain(value);
  });

  test('a row of cards', () => {
    expect(replace('4111 1111 1111 1111 5500 0000 0000 0004', 1)).not.toMatch(/\d{4}/);
  });

  test('two values that overlap', () => {
    expect(list('+44 20 7946 0958.pat@x.example')).toEqual(['PHONE +44 20 7946 0958.pat@x.example']);
  });

  test('a URL', () => {
    expect(list('/find?to=pat%40x.example&n=%2B44%2020%207946%200958')).toEqual([
      'EMAIL pat%40x.example',
      'PHONE %2B44%2020%207946%200958',
    ]);
  });

  test('typographic separators', () => {
    expect(list('078\u201105\u20111120, 4111\u00a01111\u00a01111\u00a01111')).toHaveLength(2);
  });

  test('a column, by its heading', () => {
    const csv =
      'id,name,Home Phone,ssn,dob\r\n2147483647,"Lee, Pat",4155550134,078051120,"1/2/1980"\r\n2,Al,5550134,,\r\n';
    expect(list(csv)).toEqual(['PHONE 4155550134', 'SSN 078051120', 'DATE_OF_BIRTH 1/2/1980', 'PHONE 5550134']);
    expect(list(csv, false)).toHaveLength(3);
    expect(list('| phone | n |\n|---|---|\n| a | 1 |\n| 4155550134 | 12345678 |')).toEqual(['PHONE 4155550134']);
  });
});

describe('leaves alone', () => {
  test.each([
    ['constants', '2147483647 + 4294967295, 9007199254740991, 9223372036854775807, 86400000L, 16777216f, +2147483647'],
    ['arithmetic', 'x = 0.4111111111111111; y = n * 4111111111111111; seed = 4111111111111111; z = +12.3456789'],
    ['timestamps', '1766682000, 1766682000000, 1766682000000000, 20261226101500, 2026-12-26 10:15:00.123+01:00'],
    ['dates', 'call on 2026-12-26, 01.02.2026 or 01-02-2026\n+2026-12-26'],
    ['versions', 'v10.2.3.4, pkg@1.2.3, pkg@1.2.3-beta.rc, version = "10.2.3.4", lib==10.2.3.4, Chrome/120.0.0.0'],
    ['sections and OIDs', 'see section 12.10.3.4\n// 19.2.3.1\n1.3.6.1.4.1.311'],
    ['addresses of nobody', '127.0.0.1, 0.0.0.0, 255.255.255.0, 224.0.0.1, 10.0.0.0/8, ::1, ::, fe80::/10'],
    ['git remotes', 'git@github.com:org/repo.git ssh://git@code.example/repo.git git@github.com'],
    ['file names', 'image@2x.png icon@1.5x.webp getty@tty1.service aes128-gcm@openssh.com'],
    ['decorators and products', '+@pytest.fixture\\n@app.route("/")\ny = x@self.weight'],
    ['hashes', 'commit 1234567a, abcde1234f, abc800101de2, de89a3ee5e6b4b0d3255bfef95601890'],
    ['UUIDs', '12345678-1234-5678-9012-345678901234 550e8400-e29b-41d4-a716-446655440000'],
    ['base64', 'sha512-Zm9vYmFyYmF6+ABCDE1234F+14155550134/YmF6cXV4=='],
    ['paths and slices', 'a::b, face::add, std::f64::E, items[1::2], items[2000::100]'],
    ['MAC addresses and times', '00:1a:2b:3c:4d:5e, 00:1a:2b:ff:fe:3c:4d:5e, 01-23-45-67-89-01, 10:15:00'],
    ['SVG paths', 'M12 2C6.48 2 2 6.48 2 12s4.48 10 10 10 L 10 415 555 1134 20 c-1.1.9.2.5 0 0'],
    ['number tables', '2020 2021 2022 2023\n1024 2048 4096\n3141 5926 5358 9793 2384 6264\n00 01 02 03 04'],
    ['references', 'call stack (CVE-2026-9358), Math. (1996) 329-359, doi:10.1137/10081232X'],
    ['lock files', '"resolved": "https://registry.example/@a/b/-/b-10.2.3.tgz", /@a/b@1.2.3(c@4.5.6): size = 12345678'],
    ['a checksum passed by chance', '9369 5102 1303 5044 6036 1328 9944 3235, 11c3-beaf-4222222222222'],
    ['wheel names', 'nvidia_nvtx_cu12-12.1.0.106-py3-none-any.whl'],
    [
      'run ids',
      'runs/20261226-101500-K933Y1/events.jsonl, call 20261226-101500-123456, card run 20261226-101500-K933Y1, phone 20261226-101500-K933Y1',
    ],
    ['placeholders', '[EMAIL_1] [PHONE_57001] [PHONE_1234567] [BANK_ACCOUNT_2] 12345678 [REDACTED-SECRET]'],
  ])('%s', (_, text) => {
    expect(list(text)).toEqual([]);
  });
});

describe('for any text', () => {
  const piece = fc.oneof(
    fc.constantFrom(...SAMPLES.map(({ text }) => text)),
    fc.constantFrom(...' \n\t,.-+:@()[]|;$`\'"&<>*\\/_%', '\\n', '%20', 'phone ', 'card ', '[PHONE_2]'),
    fc.stringMatching(/^[0-9a-f]{1,5}$/),
  );
  const texts = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));
  const settings = { seed: 5, numRuns: 3000 };

  test('nothing new appears after replacement', () => {
    fc.assert(
      fc.property(texts, fc.constantFrom(1, 57001, 1234567), (text, number) => {
        expect(list(replace(text, number))).toEqual([]);
      }),
      settings,
    );
  });

  test('spans are in order, apart, and free of shell metacharacters', () => {
    fc.assert(
      fc.property(texts, (text) => {
        let last = 0;
        for (const { start, end } of findPii(text, { contextual: true })) {
          expect(start).toBeGreaterThanOrEqual(last);
          expect(text.slice(start, end)).toMatch(/^[^\n\t|&;<>$`\\"'*?[\]{}#~!=]+$/);
          last = end;
        }
      }),
      settings,
    );
  });

  test.each(['a.', '7', '1.', ':', 'a@', 'phone,'])('a value is found after 200 kB of %j', (unit) => {
    expect(list(`${unit.repeat(200_000 / unit.length)}\npat@x.example`)).toEqual(['EMAIL pat@x.example']);
  });
});
