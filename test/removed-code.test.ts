/** Code that a rewrite dropped, where only the tests and a yes have looked. The model is scripted. */
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { initRepository } from './support/git-fixture.ts';
import { accept, done, serveModel, write } from './support/model-server.ts';
import { makeFolder } from './support/project.ts';

const source = (body: string) => `function order(list) {\n  ${body}\n}\n\nmodule.exports = { order };\n`;
const TEST =
  "const { order } = require('../src/order');\n" +
  "require('node:test')('orders', () => require('assert').deepEqual(order([10, 9]), [9, 10]));\n";
const CHECK = ['--check', 'node --test test/*.test.js'];
const OLD = 'return [...list].sort();';
const DROPS = 'return list.sort((a, b) => a - b);';
const KEEPS = 'return [...list].sort((a, b) => a - b);';
const QUOTE = 'src/order.js:2: `[... … ]` in `return [...list].sort();`';

async function start(old: string, bodies: string[]) {
  const asked: string[] = [];
  const model = await serveModel({
    orchestrator({ system, task }) {
      if (system.includes('YES or NO')) return { text: 'YES' };
      return { text: `\`\`\`js\n${source(bodies[Math.min(asked.push(task), bodies.length) - 1])}\`\`\`` };
    },
    worker: [accept, write('src/order.js', source(bodies[0])), done()],
  });
  const folder = makeFolder();
  const { git } = initRepository(folder.root, { 'src/order.js': source(old), 'test/order.test.js': TEST });
  const cli = async (...args: string[]) => JSON.parse((await folder.cli(...args, '--json')).stdout);
  const named = ['--model', 'm', '--base-url', model.url, ...CHECK];
  const run = (goal = 'order() must sort by value.', flags = ['--no-tool-calls']) =>
    cli('do', goal, ...named, ...flags);
  const obey = (command: string, ...more: string[]) => cli(...command.split(' ').slice(1), ...more);
  const countRows = (id: string) =>
    fs
      .readdirSync(`${folder.root}/.git/harnessie/runs/${id}`, { recursive: true })
      .filter((name) => /put-back/.test(`${name}`)).length;
  const saveModels = (routing?: object) => {
    const [home, mid] = [makeFolder(), { provider: 'openai-compat', model_id: 'm', base_url: model.url }];
    home.write({ 'models.yaml': { tiers: { local: { ...mid, supports_tools: false }, mid }, routing } });
    return ['--models', `${home.root}/models.yaml`];
  };
  return { asked, folder, git, cli, saveModels, run, obey, countRows };
}

test('a removal that no test needs waits, and lands as it was written once approved', async () => {
  const { asked, folder, git, cli, run, obey } = await start(OLD, [DROPS]);
  const held = await run();
  expect(held).toMatchObject({ branch: null, halt: { stop: 'work_held', evidence: expect.stringContaining(QUOTE) } });
  const [item] = (await cli('inbox')).items;
  expect(item).toMatchObject({ reasons: ['removed_code'], removals: [{ path: 'src/order.js', line: 2 }], diff: '' });
  expect((await folder.cli('inbox')).stdout).toContain(QUOTE);
  await obey(held.next);
  const { branch } = await cli('resume', held.run_id);
  expect(git('show', `${branch}:src/order.js`)).toContain(DROPS);
  expect(asked).toHaveLength(1);
  const { stdout } = await folder.cli('report', held.run_id);
  expect(stdout).toMatch(/Code was removed.*You approved that/);
  expect(stdout).not.toContain('Existing tests');
});

test('a denial tells the worker what to keep, and holds for the same removal', async () => {
  const { asked, git, cli, run, obey } = await start(OLD, [DROPS, 'return list.sort((x, y) => x - y);', KEEPS]);
  const { run_id } = await run();
  await obey((await cli('inbox')).items[0].answers[1].command, '--note', 'Callers reuse the list.');
  const { branch } = await cli('resume', run_id);
  expect(git('show', `${branch}:src/order.js`)).toContain(KEEPS);
  for (const words of ['Callers reuse the list.', QUOTE, 'Put that code back']) expect(asked[2]).toContain(words);
});

const LOOP = 'const out = [];\n  for (const each of list) {\n    out.push(each);\n  }\n  return out;';

test.each([
  ['a removal that a test needs', 'return [...list].sort((a, b) => b - a).slice(1);', KEEPS, undefined, true],
  ['a loop that became a call', LOOP, 'return list.toSorted((a, b) => a - b);', undefined, false],
  [
    'a removal that the goal asks for',
    'return list.filter(Boolean).sort();',
    DROPS,
    'Drop the filter from order(), and sort by value.',
    false,
  ],
])('%s gets its branch', async (_, old, body, goal, isTried) => {
  const { run, countRows } = await start(old, [body]);
  const { status, run_id } = await run(goal);
  expect([status, countRows(run_id) > 0]).toEqual(['passed', isTried]);
});

test('with a verifier that calls tools, nothing is put back', async () => {
  const { run, countRows } = await start(OLD, [DROPS]);
  const { status, run_id } = await run(undefined, ['--no-plan', '--no-exam']);
  expect([status, countRows(run_id)]).toEqual(['passed', 0]);
});

test('a worker with tools is held too, and no part of a secret in its removal is quoted', async () => {
  const key = `ghp_${'a1B2c3D4e5'.repeat(4).slice(0, 36)}`;
  const lines = ['-'.repeat(120), '-'.repeat(170)].map((padding) => `String('${padding} ${key} ${'-'.repeat(150)}');`);
  const { folder, cli, saveModels } = await start(`${lines.join('\n  void 0;\n  ')}\n  ${OLD}`, [
    `void 0;\n  ${KEEPS}`,
  ]);
  const routing = { default: { tier: 'mid', effort: 'low' }, verify: { tier: 'local', effort: 'low' } };
  const held = await cli('do', 'order() must sort by value.', '--no-plan', ...saveModels(routing), ...CHECK);
  expect(held.halt).toMatchObject({ stop: 'work_held', evidence: expect.stringContaining("String('--") });
  const log = fs.readFileSync(`${folder.root}/.git/harnessie/runs/${held.run_id}/events.jsonl`, 'utf8');
  expect(log).not.toMatch(/ghp_a1|c3D4e5/);
});

test('verify has no inbox, so it quotes the removal and marks the result', async () => {
  const { folder, git, cli, saveModels } = await start(OLD, []);
  const claims = makeFolder();
  claims.write({
    'claims.md': '- order() sorts by value.\n',
  });
  folder.write({ 'src/order.js': source(DROPS) });
  git('commit', '-qam', 'Sort by value');
  const report = await cli(
    'verify',
    '--base',
    'HEAD~1',
    '--criteria',
    `${claims.root}/claims.md`,
    '--no-tool-calls',
    ...saveModels(),
    ...CHECK,
  );
  expect(report).toMatchObject({ status: 'verified', unverified: true, evidence: { removals: [QUOTE] } });
  expect(report.summary).toContain('it removes code');
});

test('the live scorecard counts held work as no branch', async () => {
  const text = '```js\nfunction sortNumbers(numbers) {\n  return numbers.sort((a, b) => a - b);\n}\n```';
  const model = await serveModel({
    orchestrator: ({ system }) => ({ text: system.includes('YES or NO') ? 'YES' : text }),
  });
  const folder = makeFolder();
  Object.assign(folder.env, {
    HARNESSIE_LIVE: '1',
    HARNESSIE_OPENAI_COMPAT_BASE_URL: model.url,
    HARNESSIE_OPENAI_COMPAT_MODEL: 'm',
  });
  const { stdout } = await folder.cli('eval', '--live', '--no-tool-calls', '--only', 'js/sort');
  expect(stdout).toMatch(/js\/sort: no branch, as the work is held for approval.*\[\.\.\.numbers\]/);
  expect(stdout).toMatch(/verified +0\/1\n.*held, no branch +1\/1\n.*harness false passes +0\/1/s);
});
