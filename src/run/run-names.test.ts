import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { locateRun, resolveRunId } from './run-names.ts';

const root = fs.mkdtempSync(join(tmpdir(), 'harnessie-names-'));
afterAll(() => fs.rmSync(root, { recursive: true }));
const STARTS = {
  '20260101-120000-YYYY7A': 1000.1,
  '20260101-120000-00000A': 1000.2,
  '20260101-130000-CDFGH1': 900,
  '29990101-000000-000002': 9e10,
};
for (const [id, ts] of Object.entries(STARTS)) {
  fs.mkdirSync(join(root, 'runs', id), { recursive: true });
  fs.writeFileSync(join(root, 'runs', id, 'events.jsonl'), `${JSON.stringify({ ts, seq: 1 })}\n`);
}

test.each([
  ['last', '20260101-120000-00000A'],
  ['7A', '20260101-120000-YYYY7A'],
  ['cdfgh1', '20260101-130000-CDFGH1'],
  ['20260101-130000-CDFGH1', '20260101-130000-CDFGH1'],
])('%s names the run %s', (name, runId) => {
  expect(locateRun(root, name)).toEqual({ root, runId });
});

test('an ending that several ids have lists them, and one that none has is unknown', () => {
  expect(() => resolveRunId(root, 'A')).toThrow('20260101-120000-00000A, 20260101-120000-YYYY7A');
  for (const name of ['', 'YYYY', '../x']) expect(() => locateRun(root, name)).toThrow('There is no run');
  expect(() => locateRun(join(root, 'runs'), 'last')).toThrow('There is no run "last"');
});
