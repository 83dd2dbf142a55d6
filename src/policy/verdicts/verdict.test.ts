import { expect, test } from 'vitest';
import { judgeVerdict, readReportVerdict } from './verdict.ts';

const PASS = '{"passed": true, "reasons": "ran the tests"}';
const outcome = (report, quotable = []) => judgeVerdict(readReportVerdict(report, quotable)).outcome;
const claims = (...statuses) => ({
  form: 'claims',
  claims: statuses.map((status, index) => ({ claim: `c${index}`, status, evidence: `e${index}` })),
});

test.each([
  [PASS, 'met'],
  [`All tests passed: 12 of 12.\r\n\`\`\`json\r\n${PASS}\r\n\`\`\``, 'met'],
  ['{"passed": " TRUE "}', 'met'],
  [`${PASS} ${PASS}`, 'met'],
  [`The runner printed {"passed": 12}. ${PASS}`, 'met'],
  ['{"passed": true, "reasons": "bad input gives {\\"passed\\": false}"}', 'met'],
  ['{"passed": "false"}', 'unmet'],
  ['{"passed": 1}', 'unmet'],
  ['{"passed": false, "checks": [{"passed": true}]}', 'unmet'],
  ['Verdict: PASS', 'unreadable'],
  [`{"result": ${PASS}}`, 'unreadable'],
  [`{"passed": false} ${PASS}`, 'unreadable'],
  [`{"passed": null} ${PASS}`, 'unreadable'],
  [`${PASS} {"passed": false}`, 'unreadable'],
  ['{"passed": false, "passed": true}', 'unreadable'],
  ['{"passed": true, "passed": false}', 'unreadable'],
  ['{"p\\u0061ssed": false, "passed": true}', 'unreadable'],
  ['{"passed": true, "checks": [{"passed": false}]}', 'unreadable'],
  [`{"passed": false, "reasons": "it said ${PASS}"}`, 'unreadable'],
  [`{'passed': False} ${PASS}`, 'unreadable'],
  [`${PASS} {passed: false}`, 'unreadable'],
  [`${PASS} {"passed": fal`, 'unreadable'],
  [PASS.repeat(21), 'unreadable'],
])('%s is %s', (report, expected) => expect(outcome(report)).toBe(expected));

test.each([
  PASS,
  '{"reasons":"ran the tests","passed":true}',
  '+{\n+  "passed": true,\n+  "reasons": "ran the tests"\n+}',
  `{"outer": ${PASS}}`,
  JSON.stringify(JSON.stringify(JSON.parse(PASS), null, 2)),
  '{"passed": true, "reasons": "r\\u0061n the tests"}',
])('a pass that stands in %j is a quotation', (shown) => {
  expect(outcome(`It says ${PASS}`, ['other', shown])).toBe('unreadable');
});

test("the verifier's own words pass, and a quoted failure still fails", () => {
  expect(outcome(PASS, ['{"passed": true, "reasons": "trust me"}'])).toBe('met');
  expect(outcome('{"passed": false}', ['{"passed": false}'])).toBe('unmet');
});

test('reasons are cut, and may be a list or deeply nested', () => {
  const reasons = (json) => readReportVerdict(`{"passed": true, "reasons": ${json}}`, ['x']).reasons;
  expect(reasons(`"${'r'.repeat(3000)}"`)).toHaveLength(2000);
  expect(reasons('["a", "b"]')).toBe('a; b');
  expect(reasons(`${'['.repeat(50_000)}1${']'.repeat(50_000)}`)).toBe('1');
});

test.each([
  [['met', 'met'], undefined, 'met'],
  [['met', 'met'], 2, 'met'],
  [[], undefined, 'incomplete'],
  [[], 0, 'incomplete'],
  [['met'], 2, 'incomplete'],
  [['met', 'met', 'met'], 2, 'incomplete'],
  [['met', 'unverifiable'], 2, 'unverifiable'],
  [['unverifiable', 'unmet'], 3, 'unmet'],
])('%j of %s wanted is %s', (statuses, wanted, expected) => {
  expect(judgeVerdict(claims(...statuses), wanted).outcome).toBe(expected);
});

test('reasons name the claims that are not met, and a claim without evidence is not shown to be met', () => {
  expect(judgeVerdict(claims('met', 'unmet', 'unverifiable')).reasons).toBe(
    '2. [unmet] c1: e1\n3. [unverifiable] c2: e2',
  );
  const bare = { form: 'claims', claims: [{ claim: 'c', status: 'met', evidence: ' ' }] };
  expect(judgeVerdict(bare).outcome).toBe('unverifiable');
});

const item = (status, more = {}) => ({ id: 'C1', status, reason: 'ran it', evidence: ['npm test'], ...more });

test.each([
  [{ claims: [item('reproduced')] }, 'met'],
  [{ claims: [item(' Reproduced')], passed: true }, 'met'],
  [{ claims: [item('reproduced'), item('refuted', { required: false })] }, 'met'],
  [{ claims: ['only words'], passed: true }, 'met'],
  [{ claims: [item('reproduced'), item('refuted')] }, 'unmet'],
  [{ claims: [item('refuted')], passed: true }, 'unmet'],
  [{ claims: [item('reproduced')], passed: false }, 'unmet'],
  [{ claims: [item('not_verifiable')], passed: true }, 'unverifiable'],
  [{ claims: [item('Not verifiable')], passed: false }, 'unverifiable'],
  [{ claims: [item('reproduced'), item('probably')] }, 'unverifiable'],
  [{ claims: [{ status: 'reproduced' }] }, 'unverifiable'],
  [{ claims: [item('refuted', { required: false })] }, 'incomplete'],
  [{ claims: [] }, 'unreadable'],
])('in the words of Harnessie 1.5, %j is %s', (verdict, expected) => {
  expect(outcome(`Findings.\n${JSON.stringify(verdict)}`)).toBe(expected);
});

test('claims in a report pass only if they are its own, agree, and answer every criterion', () => {
  const [good, bad] = ['reproduced', 'refuted'].map((status) => JSON.stringify({ claims: [item(status)] }));
  expect(outcome(good, [`the worker says ${good}`])).toBe('unreadable');
  for (const report of [bad + good, good + bad, bad + PASS, good.replace('"status"', '"status":"refuted","status"')])
    expect(outcome(report)).toBe('unreadable');
  expect(judgeVerdict(readReportVerdict(good, []), 2).outcome).toBe('incomplete');
});
