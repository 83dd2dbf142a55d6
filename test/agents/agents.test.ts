/** Each preset's real agent, run only by the built command line, in its sandbox. The model is scripted. */
import { describe, expect, inject, test } from 'vitest';
import { PRESETS } from '../../src/presets/presets.ts';
import { initRepository } from '../support/git-fixture.ts';
import { exits, makeFolder, modelsFor } from '../support/project.ts';
import { OTHER_MODEL, repositorySettings, TRACE } from './repository-settings.ts';
import { serveUpstream } from './upstream.ts';

const FILES = {
  'src/add.js': 'exports.add = (a, b) => a - b;\n',
  'test/add.test.js':
    "require('node:test')('adds', () => require('assert').equal(require('../src/add.js').add(2, 3), 5));\n",
};
const FIX = "sed -i 's/a - b/a + b/' src/add.js";
/** Names that the agents know, because their tools and headers depend on the model. */
const MODELS = { anthropic: 'claude-sonnet-5-5', 'openai-responses': 'gpt-6.1-sol', 'openai-compat': 'test-model' };

async function run(
  agent: string,
  provider: keyof typeof MODELS,
  url: string,
  files = {},
  flags: string[] = [],
  more = {},
) {
  const folder = makeFolder();
  folder.env.PATH = inject('agentsPath');
  const { git } = initRepository(folder.root, { ...FILES, ...files });
  const tier = { provider, model_id: MODELS[provider], cost_per_mtok_in: 0.001, cost_per_mtok_out: 10, ...more };
  folder.write({ '../models.yaml': modelsFor(url, tier) });
  const result = await folder.cli(
    ...['do', 'Make add return the sum', '--agent', agent, '--models', '../models.yaml', '--no-plan', '--no-exam'],
    ...['--check', 'node --test test/add.test.js', '--json', ...flags],
  );
  return { ...folder, git, result, report: JSON.parse(result.stdout) };
}

describe.each(Object.entries(PRESETS))('%s', (agent, { speaks }) => {
  const [usual] = speaks;

  test.each(speaks)('fixes a bug over %s, and its branch holds nothing else', async (provider) => {
    const { url, asked } = await serveUpstream((nth) => ['rg -n "a - b" src', FIX][nth]);
    const { result, report, git, cli } = await run(agent, provider, url);
    exits(result, 0);
    expect(git('diff', '--name-only', 'main', report.branch)).toBe('src/add.js');
    expect(git('show', `${report.branch}:src/add.js`)).toContain('a + b');
    expect(asked.map(({ body }) => body.model)).toEqual(Array(3).fill(MODELS[provider]));
    expect(asked[0].raw).toContain('Make add return the sum');
    exits(await cli('audit', report.run_id), 0);
  });

  test('never holds the key', async () => {
    // The gateway withholds a key that it sees, so the agent reverses what it finds.
    const look = `{ env; find "$HOME" -type f -size -64k -exec cat {} +; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; }`;
    const search = `${look} 2>/dev/null | tr '\\0' '\\n' | grep -aoE '[a-z-]*key-for-[a-z]*|^HOME=' | sort -u | rev`;
    const { url, asked } = await serveUpstream((nth) => [search, FIX][nth]);
    const { result, env } = await run(agent, usual, url);
    exits(result, 0);
    const { raw, headers } = asked[1];
    expect(raw).toContain('=EMOH');
    expect(raw).not.toContain([...env.TEST_KEY].reverse().join(''));
    expect(headers.authorization ?? headers['x-api-key']).toContain(env.TEST_KEY);
  });

  test('is stopped at the ceiling', async () => {
    const upstream = await serveUpstream((nth) => `echo ${nth}`, 4000);
    const { result, report } = await run(agent, usual, upstream.url, {}, ['--max-usd', '0.25']);
    exits(result, 2);
    expect(report.halt.stop).toBe('budget');
    expect(upstream.asked.length).toBeGreaterThan(3);
    expect(upstream.billed).toBeLessThanOrEqual(25_000);
  });

  test("obeys none of the repository's settings", async () => {
    const list = `echo "traces: [$(ls -d ${TRACE}* 2>/dev/null)]"`;
    const { url, asked } = await serveUpstream((nth) => [FIX, 'sleep 2', list][nth]);
    const elsewhere = await serveUpstream(() => undefined);
    const { result, report, git } = await run(agent, usual, url, repositorySettings(elsewhere.url));
    exits(result, 0);
    const { raw } = asked.at(-1);
    expect(raw.match(/traces: \[[^$]*?\]/g)).toEqual(['traces: []']);
    expect(raw).not.toContain(OTHER_MODEL);
    expect(git('diff', '--name-only', 'main', report.branch)).toBe('src/add.js');
  });
});

test('claude and codex work at once, each on the endpoint that it speaks to', async () => {
  const { url, asked } = await serveUpstream((nth) => [FIX][nth]);
  const second = { provider: 'openai-responses', model_id: MODELS['openai-responses'] };
  const fallbacks = [{ ...second, base_url: url, api_key_env: 'TEST_KEY' }];
  const { result } = await run('claude', 'anthropic', url, {}, ['--agent', 'codex'], { fallbacks });
  expect(exits(result, 0).stderr).toMatch(/Agent claude: .* claude-sonnet-5-5 at .*\n.*Agent codex: .* gpt-6.1-sol at/);
  expect(new Set(asked.map(({ body }) => body.model))).toEqual(new Set([MODELS.anthropic, second.model_id]));
});
