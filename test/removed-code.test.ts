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
  return { asked, folder, git, cli, url: model.url, run, obey, countRows };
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

test('verify has no inbox, so it quotes the removal and marks the result', async () => {
  const { folder, git, cli, url } = await start(OLD, []);
  const claims = makeFolder();
  claims.write({
    'claims.md': '- order() sorts by value.\n',
    'models.yaml': { tiers: { mid: { provider: 'openai-compat', model_id: 'm', base_url: url } } },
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
    '--models',
    `${claims.root}/models.yaml`,
    ...CHECK,
  );
  expect(report).toMatchObject({ status: 'verified', unverified: true, evidence: { removals: [QUOTE] } });
  expect(report.summary).toContain('it removes code');
});
