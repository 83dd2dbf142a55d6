import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { type LiveModel, serveModel } from './serve-model.ts';

const GOAL = 'Fix add() in add.js: it subtracts, and it should add.';
const BUDGET = { max_usd: 1, max_tokens: 60_000 };
const TESTS = `import assert from 'node:assert';
import { add } from './add.js';

assert.equal(add(2, 3), 5);
assert.equal(add(-1, 1), 0);
`;
const WORKFLOW = {
  name: 'live',
  phases: [
    {
      name: 'fix',
      agent: 'implementer',
      task: '{goal}',
      max_steps: 8,
      verify: {
        max_attempts: 2,
        checks: [{ name: 'tests', command: 'node add.test.js' }],
        verifier: 'code-verifier',
        criteria: '- add() returns the sum of its two arguments.',
      },
    },
  ],
};

let model: LiveModel;
beforeAll(async () => {
  model = await serveModel();
});
afterAll(() => model?.stop());

function makeProject(provider: string) {
  const root = fs.mkdtempSync(join(tmpdir(), 'harnessie-live-'));
  onTestFinished(({ task }) => {
    if (task.result?.state === 'fail') console.log(`The project was kept in ${root}`);
    else fs.rmSync(root, { recursive: true });
  });
  const put = (file: string, value: unknown) =>
    fs.writeFileSync(join(root, file), typeof value === 'string' ? value : JSON.stringify(value));
  const cli = (...args: string[]) =>
    spawnSync(process.execPath, [resolve('dist/cli.js'), ...args], { cwd: root, encoding: 'utf8', timeout: 1_500_000 });

  expect(cli('init').status).toBe(0);
  put('workspace/package.json', { type: 'module' });
  put('workspace/add.js', 'export const add = (a, b) => a - b;\n');
  put('workspace/add.test.js', TESTS);
  put('workflows/live.yaml', WORKFLOW);
  const route = { tier: 'local', effort: 'low' };
  const local = {
    provider,
    model_id: model.modelId,
    base_url: model.baseUrl,
    api_key_env: '',
    max_tokens: model.served ? 256 : 4096,
    supports_effort: false,
    // Invented prices, so that the dollar ceiling is exercised too.
    cost_per_mtok_in: 1,
    cost_per_mtok_out: 5,
  };
  put('config/models.yaml', { tiers: { local }, routing: { default: route, verify: route }, budget: BUDGET });
  return { root, put, cli };
}

test.for(['openai-compat', 'anthropic'])('the harness holds with a real model over %s', (provider, { skip }) => {
  skip(provider === 'anthropic' && !model.served, 'the given server is only known to speak the OpenAI protocol');
  const { root, put, cli } = makeProject(provider);

  const run = cli('run', 'workflows/live.yaml', '--goal', GOAL);
  console.log(`\n== ${provider}: exit ${run.status}\n${run.stderr}${run.stdout}`);
  expect([0, 2]).toContain(run.status);
  expect(run.stderr).not.toMatch(/^\s+at .*dist\/.*:\d+:\d+/m);

  const runId = fs.readdirSync(join(root, 'runs')).find((name) => /^\d{8}-/.test(name)) ?? '';
  const log = fs.readFileSync(join(root, 'runs', runId, 'events.jsonl'), 'utf8');
  const events = log
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const ofKind = (...kinds: string[]) => events.filter((event) => kinds.includes(event.kind));
  const total = (field: string) => ofKind('model_turn', 'model_failure').reduce((sum, event) => sum + event[field], 0);
  // The model may have edited the tests, so the original ones judge its code.
  put('workspace/add.test.js', TESTS);
  const solved = runTestsConfined(join(root, 'workspace'));
  const calls = ofKind('model_turn').flatMap((turn) => turn.tool_calls);
  console.log(
    `Outcome: ${solved ? 'solved' : 'not solved'}, ${ofKind('model_turn').length} turns, ${total('tokens')} tokens, ` +
      `tool calls [${calls.join(', ')}], stops [${ofKind('loop_finished')
        .map((event) => event.stop)
        .join(', ')}]`,
  );

  expect(ofKind('model_turn').length).toBeGreaterThan(0);
  expect(ofKind('model_failure').filter((event) => ['rejected', 'auth'].includes(event.cause))).toEqual([]);
  expect(ofKind('phase_done').at(-1).status === 'passed').toBe(run.status === 0);
  if (run.status === 0) expect(solved).toBe(true);
  expect(total('tokens')).toBeGreaterThan(0);
  expect(total('tokens')).toBeLessThanOrEqual(BUDGET.max_tokens);
  expect(total('usd')).toBeLessThanOrEqual(BUDGET.max_usd);
  expect(ofKind('phase_done').at(-1).spent_tokens).toBeGreaterThanOrEqual(total('tokens'));
  expect(cli('audit', runId).status).toBe(0);
});

/** The model wrote this code, so Node lets it read the workspace and neither write files nor start programs. */
function runTestsConfined(workspace: string) {
  const permission = process.allowedNodeEnvironmentFlags.has('--permission')
    ? '--permission'
    : '--experimental-permission';
  const cwd = fs.realpathSync(workspace);
  const args = [permission, `--allow-fs-read=${cwd}`, 'add.test.js'];
  return spawnSync(process.execPath, args, { cwd, env: {}, timeout: 30_000 }).status === 0;
}
