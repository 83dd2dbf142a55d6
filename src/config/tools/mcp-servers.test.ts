import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadToolSettings } from './settings.ts';

const TOKEN = `ghp_${'a1B2c3'.repeat(6)}`;
const URL = 'url: "https://example.com/mcp"';

function load(fields: string, name = 'one') {
  const root = fs.mkdtempSync(join(tmpdir(), 'harnessie-test-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  fs.writeFileSync(join(root, 'tools.yaml'), `mcp_servers:\r\n  ${name}: {${fields}}\r\n`);
  return loadToolSettings(join(root, 'tools.yaml'), root);
}

test('by default a server is for workers, and none of its tools is read-only', () => {
  expect(load('command: serve, args: [.]').tools?.mcpServers).toEqual([
    {
      name: 'one',
      transport: 'stdio',
      argv: ['serve', '.'],
      env: [],
      readOnly: [],
      roles: ['worker'],
      timeoutSeconds: 60,
    },
  ]);
});

test.each([
  ['', 'mcp.transport'],
  [`command: a, ${URL}`, 'mcp.transport'],
  ['command: a, token_env: A', 'mcp.transport'],
  ['command: npx -y server', 'mcp.invalid_command'],
  [`command: a, env: {KEY: ${TOKEN}}`, 'mcp.secret_in_file'],
  ['command: a, tools: [b], read_only: [c]', 'mcp.unknown_tool'],
  ['command: a, read_only: [b], read_only: true', 'document.duplicate_key'],
  ['url: example.com', 'mcp.invalid_url'],
  [`url: "https://me:${TOKEN}@example.com"`, 'mcp.secret_in_file'],
  [`${URL}, headers: {Authorization: Bearer abc}`, 'mcp.secret_in_file'],
  [`${URL}, token_env: ${TOKEN}`, 'mcp.secret_in_file'],
  [`${URL}, token_env: $TOKEN`, 'schema.pattern'],
  [`${URL}, token_env: A, header_env: {Authorization: B}`, 'mcp.invalid_header'],
])('{%s} is an error, %s, that repeats no secret', (fields, code) => {
  const { tools, problems } = load(fields);
  expect(tools).toBeUndefined();
  expect(problems).toMatchObject([{ code, line: 2, severity: 'error' }]);
  expect(JSON.stringify(problems)).not.toContain(TOKEN);
});

test.each([
  ['url: "http://example.com", token_env: A', 'mcp.key_in_clear'],
  ['command: a, roles: [verifier]', 'mcp.no_effect'],
])('{%s} gets the warning %s', (fields, code) => {
  expect(load(fields).problems).toMatchObject([{ code, severity: 'warning' }]);
});

test.each(['Files', 'a__b', 'a.b'])('%s cannot prefix a tool', (name) => {
  expect(load('command: a', name).problems).toMatchObject([{ severity: 'error', line: 2 }]);
});
