import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readObjections, readStand } from './answers.ts';
import { hashSections, parseRecord } from './parse-record.ts';
import { arbitrationOf, claimsOf, findDissent, lintRecord, type RecordedPosition } from './record.ts';
import { renderRecord, withArbitration } from './render-record.ts';

const position = (fields: Partial<RecordedPosition> = {}): RecordedPosition => ({
  ...{ label: 'a', agent: 'a', model: 'm', provider: 'openai-compat', endpoint: 'one' },
  ...{ stance: 'recommend', option: '', summary: 'yes', unfinished: '', prose: '', ...fields },
});
const render = (positions: RecordedPosition[], text = 'q') =>
  renderRecord({
    ...{ runId: 'r', phase: 'p', ref: 'DR-1', date: '2026-01-01', arbiter: 'operator' },
    ...{ question: text, positions, objections: [{ by: 'a', text }] },
  });

const STRUCTURE = [
  ...['---', '## Arbitration', '## Evidence', '## Positions', '### Position: x', '### Objection: x to the record'],
  ...['- decided_by: x', '- date: 1', '- decision: go', '- stance: oppose', 'status: arbitrated', '  deep', 'é'],
  '<!-- To arbitrate -->',
];
const prose = (breaks: string[]) =>
  fc
    .array(fc.tuple(fc.constantFrom(...STRUCTURE), fc.constantFrom(...breaks)), { minLength: 1 })
    .map((lines) => lines.flat().join(''));

test('prose cannot change the structure, and an editor cannot change the hashes', () => {
  const holds = (text: string) => {
    const written = render([position({ prose: text, summary: text })], text);
    const record = parseRecord(written);
    expect(lintRecord(record)).toEqual([]);
    expect(record).toMatchObject({ status: 'open', positions: [{ stance: 'recommend' }], objections: [{ by: 'a' }] });
    expect(written.match(/<!--/g)).toHaveLength(2);
    expect(hashSections(parseRecord(`\uFEFF${written.replaceAll('\n', ' \t\r\n\r\n')}`))).toEqual(hashSections(record));
  };
  fc.assert(fc.property(prose(['\n', '\r', '\r\n', '\u2028', '\n\n']), holds), { seed: 1 });
});

test('any decision is read back whole', () => {
  const open = parseRecord(render([position()]));
  const holds = (decision: string) => {
    const record = parseRecord(withArbitration(open, { decided_by: 'me', date: '2026-01-02', decision }));
    expect(arbitrationOf(record)).toEqual({ decided_by: 'me', date: '2026-01-02', decision: decision.trim() });
    expect(hashSections(record)).toEqual(hashSections(open));
  };
  fc.assert(fc.property(prose(['\n', '\n\n']), holds), { seed: 1 });
});

test.each([
  [{ provider: 'anthropic' }, true],
  [{ endpoint: 'two', model: 'n' }, true],
  [{ endpoint: 'two' }, false],
  [{ model: 'n' }, false],
  [{ provider: 'anthropic', unfinished: 'max_steps' }, false],
])('independence from %o is %s', (fields, earned) => {
  expect(claimsOf(parseRecord(render([position(), position(fields)]))).includes('independent-positions')).toBe(earned);
});

test.each([
  ['', '', true],
  ['SQLite', 'sqlite', true],
  ['SQLite', 'Postgres', false],
  ['SQLite', '', false],
])('options "%s" and "%s" converge: %s', (one, other, converges) => {
  const positions = [position({ option: one }), position({ option: other })];
  expect(findDissent({ positions, objections: [] }) === undefined).toBe(converges);
});

test.each([
  'sounds good',
  '{"stance": true}',
  '{"stance": "recommend"} {"stance": "maybe"}',
  '{"stance": "oppose"} {"stance": "recommend"}',
  '{"stance": "oppose", "stance": "recommend"}',
  '{"stance": "recommend", "option": "a"} {"stance": "recommend", "option": "b"}',
])('%s is an abstention', (report) => expect(readStand(report).stance).toBe('abstain'));

test.each([
  'none',
  '{"objections": "none"}',
  '{"objections": ["x"]} {"objections": []}',
  '{"objections": ["x"], "objections": []}',
  '{"objections": ["x"], "no_new_objection": true}',
])('%s is an objection', (report) => expect(readObjections(report)).toHaveLength(1));
