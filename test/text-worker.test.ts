/** Tiers that call no tools, with a scripted model. */
import { expect, test } from 'vitest';
import { initRepository } from './support/git-fixture.ts';
import { accept, done, type Play, type SeenRequest, serveModel, write } from './support/model-server.ts';
import { exits, gate, makeFolder, makeProject, modelsFor, work } from './support/project.ts';

const LIB =
  'function add(a, b) {\n  return a - b;\n}\n\nfunction zero() {\n  return 0;\n}\n\nmodule.exports = { add, zero };\n';
const FILES = {
  'src/lib.js': LIB,
  'test/a.test.js':
    "const { add } = require('../src/lib');\nrequire('node:test')('adds', () => require('assert').equal(add(1, 2), 3));\n",
};
const CHECK = ['--check', 'node --test test/*.test.js'];
const block = (body: string) => ({ text: `\`\`\`js\nfunction add(a, b) {\n  ${body}\n}\n\`\`\`` });
const FIX = block('return a + b;');
const isVerdict = ({ system }: SeenRequest) => system.includes('YES or NO');

/** The server takes a request without tools for an orchestrator's. */
async function start(replies: Play[], { files = {}, verdict = 'YES', worker = [] as Play } = {}) {
  const edits: SeenRequest[] = [];
  const model = await serveModel({
    orchestrator(request) {
      if (request.tools.length > 0) return { text: 'I would rather chat.' };
      if (isVerdict(request)) return { text: verdict };
      return replies[Math.min(edits.push(request), replies.length) - 1];
    },
    worker,
  });
  const folder = makeFolder();
  const { git } = initRepository(folder.root, { ...FILES, ...files });
  const cli = async (...args: string[]) => JSON.parse((await folder.cli(...args, '--json')).stdout);
  const tier = { provider: 'openai-compat', model_id: 'm', base_url: model.url };
  const saveModels = (models: object) => {
    const home = makeFolder();
    home.write({ 'models.yaml': models });
    return ['--models', `${home.root}/models.yaml`];
  };
  return { model, edits, git, cli, folder, tier, saveModels, named: ['--model', 'm', '--base-url', model.url] };
}

test('a halt names --no-tool-calls, and that resume makes a branch from short prompts that hold no secret', async () => {
  const key = `ghp_${'a1B2c3D4e5'.repeat(4).slice(0, 36)}`;
  const lib = `\uFEFF// ${key}\n${LIB}`.replaceAll('\n', '\r\n');
  const files = { 'src/lib.js': lib, 'src/add.js': 'exports.HIDDEN = 1;\n', '.harnessieignore': 'src/add.js\n' };
  const { model, edits, git, cli, named } = await start([{ ...FIX, finish: 'length' }, block('return a * b;'), FIX], {
    files,
  });
  const first = await cli('do', 'Mend add() in src/lib.js, as src/add.js has it', ...named, ...CHECK);
  expect(first.halt.remedy).toContain('supports_tools: false');
  expect(first.next).toBe(`harnessie resume ${first.run_id} --no-tool-calls`);
  expect((await cli('tell', first.run_id, 'THE-MESSAGE')).status).not.toBe('error');
  const before = model.requests.length;
  const resumed = await cli(...first.next.split(' ').slice(1));
  expect(resumed.status).toBe('passed');
  expect(JSON.stringify(resumed.warnings)).toContain('weighs little');
  expect(git('show', `${resumed.branch}:src/lib.js`)).toBe(lib.replace('a - b', 'a + b').trimEnd());
  expect(model.requests.slice(before).map(({ tools }) => tools)).toEqual([[], [], [], []]);
  expect(edits[0].task).toMatch(/test\/a\.test\.js:.*FAILED.*return a - b.*Task: Mend.*THE-MESSAGE/s);
  expect(edits[0].raw.length).toBeLessThan(2500);
  expect(edits[1].task).toMatch(/cut off.*return a - b/s);
  expect(edits[2].task).toMatch(/last try.*2 == 3.*return a \* b/s);
  expect(model.seen()).not.toMatch(new RegExp(`${key}|HIDDEN`));
});

test('it is the first rung of a ladder whose next rung calls tools', async () => {
  const worker = [accept, write('src/lib.js', LIB.replace('a - b', 'a + b')), done()];
  const { model, edits, cli, tier, saveModels } = await start([{ text: 'Hello!' }], { worker });
  const routing = { default: { tier: 'local', effort: 'low' } };
  const models = saveModels({ tiers: { local: { ...tier, supports_tools: false }, mid: tier }, routing });
  expect((await cli('do', 'Mend add()', ...models, ...CHECK)).status).toBe('passed');
  expect(edits).toHaveLength(2);
  expect(model.of('worker')[0].task).toContain('no code block');
});

test('a server that refuses tools gets the same advice', async () => {
  const worker = { status: 400, message: 'm does not support tools' };
  const { cli, named } = await start([FIX], { worker });
  const { next } = await cli('do', 'Mend add()', ...named, ...CHECK, '--no-plan', '--no-exam');
  expect((await cli(...next.split(' ').slice(1))).status).toBe('passed');
});

test('of a file that outgrows the window, the function in the goal is shown and mended', async () => {
  const filler = (from: number) =>
    Array.from({ length: 150 }, (_, at) => `function f${from + at}() {\n  return '長い${at}';\n}\n\n`).join('');
  const lib = filler(0) + LIB.replace('module.', `${filler(150)}module.`);
  const { edits, git, cli, tier, saveModels } = await start([FIX], { files: { 'src/lib.js': lib } });
  const models = saveModels({ tiers: { mid: { ...tier, supports_tools: false, context_window: 2048 } } });
  const { branch } = await cli('do', 'Mend add()', ...models, ...CHECK);
  expect(git('show', `${branch}:src/lib.js`)).toBe(lib.replace('a - b', 'a + b').trimEnd());
  expect(edits[0].task).toMatch(/Part of src\/lib\.js.*return a - b/s);
  expect(Buffer.byteLength(edits[0].task) / 3 + edits[0].body.max_tokens).toBeLessThan(2048);
});

test('a decline reaches the operator', async () => {
  const { cli, named } = await start([{ text: 'DECLINE: which add?' }]);
  const { halt } = await cli('do', 'Mend add()', ...named, ...CHECK, '--no-tool-calls');
  expect(halt).toMatchObject({ stop: 'declined', evidence: expect.stringContaining('which add?') });
});

test.each([
  ['YES', 'verified', 'weighs little'],
  ['NO, it subtracts.', 'failed', 'not met'],
  ['It looks fine to me.', 'cannot_verify', 'cannot be trusted'],
])('verify reads the answer %j as %s', async (verdict, status, summary) => {
  const { model, cli, tier, saveModels } = await start([], { verdict, files: { 'claims.md': '- add() adds.\n' } });
  const models = saveModels({ tiers: { mid: tier } });
  const report = await cli('verify', '--criteria', 'claims.md', '--no-checks', '--no-tool-calls', ...models);
  expect(report).toMatchObject({
    status,
    summary: expect.stringContaining(summary),
    unverified: status === 'verified',
  });
  expect(model.requests.map(({ task }) => task)).toEqual([expect.stringContaining('return a - b')]);
});

test('a workflow plans in prose, and a kill between its edit and its verdict repeats no request', async () => {
  let kills = 1;
  const model = await serveModel({
    orchestrator(request) {
      if (!isVerdict(request)) return request.system.includes('DECLINE') ? FIX : { text: 'Mend add().' };
      return kills-- > 0 ? { raw: () => project.kill() } : { text: 'YES' };
    },
  });
  const phases = [
    { name: 'plan', agent: 'orchestrator', task: 'Plan for {goal}' },
    work({ task: '{plan}', verify: { ...gate('grep -q "a + b" lib.js'), verifier: 'judge', criteria: 'It adds.' } }),
  ];
  const files = { 'config/models.yaml': modelsFor(model.url, { supports_tools: false }), 'workspace/lib.js': LIB };
  const project = makeProject(model, phases, files);
  await project.run();
  expect(exits(await project.resume(), 0).stdout).toContain('weighs little');
  expect(model.requests.map(isVerdict)).toEqual([false, false, true, true]);
  expect(project.events('tool_result').map(({ tool }) => tool)).toEqual(['read_file', 'edit_file']);
});

test('a later phase that needs tool calls halts the run before any request', async () => {
  const model = await serveModel();
  const phases = [
    work(),
    { name: 'rest', agent: 'orchestrator', task: '{goal}', mode: 'delegate', workers: ['alice'] },
  ];
  const files = { 'config/models.yaml': modelsFor(model.url, { supports_tools: false }) };
  const { stdout, stderr } = exits(await makeProject(model, phases, files).run(), 2);
  expect(stdout + stderr).toContain('rest needs a plan');
  expect(model.requests).toEqual([]);
});

test('a verifier that cannot read on is shown all of a long change', async () => {
  const notes = Array.from({ length: 3000 }, (_, at) => `This is line ${at} of the notes.`);
  const { model, cli, named } = await start([{ text: `${FIX.text}\n\nnotes.txt\n~~~\n${notes.join('\n')}\n~~~` }]);
  expect((await cli('do', 'Mend add() in src/lib.js', ...named, ...CHECK, '--no-tool-calls')).status).toBe('passed');
  expect(model.requests.find(isVerdict)?.task.match(/of the notes/g)?.length).toBe(notes.length);
});
