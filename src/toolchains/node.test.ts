import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { node } from './node.ts';

test.each([
  ['package.json', '{"scripts":{"test":"jest"}}', undefined],
  ['package.json', '{"scripts":{"test":"vitest"}}', 'true'],
  ['apps/web/package.json', '{"scripts":{"test":"react-scripts test"}}', 'true'],
  ['yarn.lock', 'vitest@^1.0.0:', 'true'],
])('%s with %s gives CI=%s', (file, text, expected) => {
  const project = fs.mkdtempSync(join(tmpdir(), 'watchers-'));
  onTestFinished(() => fs.rmSync(project, { recursive: true }));
  fs.mkdirSync(dirname(join(project, file)), { recursive: true });
  fs.writeFileSync(join(project, file), text);
  const loans = node.lend({ env: {}, home: project, project, offline: true });
  expect(loans.map(({ variables }) => variables?.CI).find(Boolean)).toBe(expected);
});
