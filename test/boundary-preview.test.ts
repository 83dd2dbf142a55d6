import { expect, test } from 'vitest';
import { exits, makeFolder } from './support/project.ts';

test('a preview withholds the token of an MCP server, as a run does', async () => {
  const token = 'plain-words-of-no-known-format';
  const folder = makeFolder();
  folder.env.WEB_TOKEN = token;
  folder.write({
    'config/tools.yaml': { mcp_servers: { web: { url: 'http://127.0.0.1:9/mcp', token_env: 'WEB_TOKEN' } } },
    'notes.txt': `Use ${token} here`,
  });
  expect(exits(await folder.cli('boundary-preview', 'notes.txt'), 0).stdout).toContain('Use [REDACTED-SECRET] here');
});
