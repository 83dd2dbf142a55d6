/** The limits of docs/reference/limits.md, each at its value and just past it. */
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { validateProject } from '../src/app/project/validate.ts';
import { readStandard } from '../src/app/verify/claims.ts';
import { parseTree } from '../src/config/documents/yaml-tree.ts';
import { loadLedger } from '../src/config/ledger/ledger.ts';
import { readNote } from '../src/memory/area.ts';
import { checkPlan, type PlanLimits } from '../src/phases/delegate/check-plan.ts';
import { readRecord } from '../src/phases/panel/contests.ts';
import { readReportVerdict } from '../src/policy/verdicts/verdict.ts';
import { connect } from './support/brain-client.ts';
import { writeConfig } from './support/config-files.ts';
import { toolBench } from './support/tool-bench.ts';

const MIB = 2 ** 20;
const times = <T>(length: number, make: (at: number) => T) => Array.from({ length }, (_, at) => make(at));
const faultsOf = (text: string) =>
  parseTree(text)
    .faults.map(({ message }) => message)
    .join();
const phase = (fields: object) => ({ name: 'w', phases: [{ name: 'a', task: 't', ...fields }] });

function errorsOf(workflow: unknown) {
  const { problems } = validateProject({ root: writeConfig({ 'w.yaml': workflow }), paths: ['w.yaml'] });
  return problems.flatMap(({ severity, message }) => (severity === 'error' ? [message] : [])).join();
}

function refusalOfCriteria(text: string) {
  try {
    readStandard({ name: 'claims.md', text, form: 'unknown' }, []);
    return '';
  } catch (error) {
    return String(error);
  }
}

async function refusalOfReply(play: Parameters<typeof connect>[0]) {
  const outcome = await (await connect(play)).send();
  return outcome.kind === 'failure' ? outcome.detail : '';
}

/** Each gives the refusal of an input of that size, or an empty text. */
const LIMITS: [name: string, limit: number, refusal: RegExp, attempt: (size: number) => string | Promise<string>][] = [
  ['bytes of a document', 16 * MIB, /16 MiB/, (n) => errorsOf(`${JSON.stringify(phase({}))} #`.padEnd(n, 'x'))],
  ['nested brackets', 64, /64 levels/, (n) => faultsOf(`${'['.repeat(n)}a${']'.repeat(n)}`)],
  ['nested blocks', 64, /64 levels/, (n) => faultsOf(`${'- '.repeat(n)}a`)],
  ['YAML tokens', 1_000_000, /1000000 values/, (n) => faultsOf('\n'.repeat(n))],
  ['MiB of aliases', 32, /Aliases/, (n) => faultsOf(`- &a ${'x'.repeat(MIB - 32)}\n${'- *a\n'.repeat(n)}`)],
  [
    'phases',
    1000,
    /1000 phases/,
    (n) => errorsOf({ name: 'w', phases: times(n, (at) => ({ name: `p${at}`, task: 't' })) }),
  ],
  [
    'checks',
    200,
    /at most 200/,
    (n) =>
      errorsOf(
        phase({ agent: 'implementer', verify: { checks: times(n, (at) => ({ name: `c${at}`, command: 'make' })) } }),
      ),
  ],
  ['positions', 64, /at most 64/, (n) => errorsOf(phase({ mode: 'adversarial', positions: times(n, () => ({})) }))],
  ['max_packets', 1000, /1000 or less/, (n) => errorsOf(phase({ mode: 'delegate', max_packets: n }))],
  [
    'packets of a plan',
    64,
    /most is 64/,
    (n) => {
      const ledger = { lanes: { operator: [], agent: new Map(), collaborative: [] }, claims: new Map() };
      const grants = [{ agent: 'alice', writes: [], protect: [], deniedTools: [], shell: 'any' }];
      const limits = {
        maxPackets: 64,
        grants,
        rules: { ledger, isUnreadable: () => false },
        passed: new Set(),
        isFolder: () => false,
      } as unknown as PlanLimits;
      const packet = (at: number) => ({
        id: `p${at}`,
        task: 't',
        acceptance: ['c'],
        out_of_scope: [],
        writes: [`f${at}`],
        needs: [],
        checks: [],
      });
      return checkPlan(times(n, packet), limits).join();
    },
  ],
  ['claims', 500, /500 claims/, (n) => refusalOfCriteria('- a\n'.repeat(n))],
  ['characters of criteria', 200_000, /200000 characters/, (n) => refusalOfCriteria('a'.repeat(n))],
  [
    'tool calls',
    256,
    /256 tool calls/,
    (n) => refusalOfReply({ calls: times(n, () => ({ name: 'write_file', args: {} })) }),
  ],
  [
    'bytes of a reply capped at 64 tokens',
    8 * MIB + 64 * 1024,
    /ran past/,
    (n) => {
      const body = JSON.stringify({ choices: [{ message: { content: 'hi' }, finish_reason: 'stop' }] }).padEnd(n);
      return refusalOfReply({ raw: (response) => response.setHeader('content-type', 'application/json').end(body) });
    },
  ],
  [
    'verdicts in a report',
    20,
    /20 verdicts/,
    (n) => {
      const verdict = readReportVerdict('{"passed": true}'.repeat(n), []);
      return verdict.form === 'unreadable' ? verdict.reasons : '';
    },
  ],
  ['bytes of a fact', 4 * MIB, /4 MiB/, (n) => readNote(writeConfig({ 'f.md': 'a'.repeat(n) }), 'f.md').fault ?? ''],
  [
    'bytes of a record',
    32 * MIB,
    /unread/,
    (n) => (readRecord(writeConfig({ 'runs/r/d.md': 'a'.repeat(n) }), 'r', 'd.md') ? '' : 'unread'),
  ],
  [
    'bytes of an edited file',
    32 * MIB,
    /takes at most/,
    async (n) => {
      const { call } = toolBench({ a: 'old\n'.padEnd(n, 'x') });
      await call('read_file', { path: 'a', limit: 1 });
      const { error, text } = await call('edit_file', { path: 'a', old_text: 'old', new_text: 'new' });
      return error ? text : '';
    },
  ],
];

test.each(LIMITS)('%s: %i', async (_, limit, refusal, attempt) => {
  expect(await attempt(limit)).toBe('');
  expect(await attempt(limit + 1)).toMatch(refusal);
});

test('a billion laughs are refused', () => {
  const levels = times(9, (at) => `a${at + 1}: &a${at + 1} [${times(10, () => `*a${at}`)}]`);
  expect(errorsOf(['a0: &a0 lol', ...levels].join('\n'))).toMatch(/Aliases repeat/);
});

test('read_file refuses a file over 1 GiB', async () => {
  const { root, call } = toolBench({ a: 'text' });
  fs.truncateSync(join(root, 'a'), 1024 * MIB + 1);
  expect((await call('read_file', { path: 'a' })).text).toMatch(/takes at most/);
});

test('plain claims are not YAML tokens, even in a ledger with a warning', () => {
  const text = `lanes: {agent: {nobody: [x]}}\nfiles:\n${times(150_000, (at) => `  f${at}: a\n`).join('')}`;
  const { ledger, problems } = loadLedger(writeConfig({ 'OWNERSHIP.yaml': text }), { roles: new Map() });
  expect(ledger?.claims.size).toBe(150_000);
  expect(problems).toMatchObject([{ severity: 'warning' }]);
});
