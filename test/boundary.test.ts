import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { answer, stopOf, until } from './fixtures/cases.ts';
import { delegating, packet, plan, plans, started, workers } from './support/delegation.ts';
import { accept, call, done, read, serveModel, shell, write } from './support/model-server.ts';
import { exits, gate, makeFolder, makeProject, type TestProject, work } from './support/project.ts';
import { allText, boundaryOn, EMAIL, SECRET } from './support/sensitive.ts';

const MARK = '[REDACTED-SECRET]';
const TICKET = { ...boundaryOn(), 'workspace/ticket.txt': `From ${EMAIL}\nstate: open\n` };
const edit = (path: string, old_text: string, new_text: string) => call('edit_file', { path, old_text, new_text });
const mapOf = (project: TestProject) => `.boundary/${project.runId()}.json`;
const refusals = (project: TestProject) => project.events('refusal').map(({ error }) => error);
const grants = (policy: object) => ({ 'config/rehydration-grants.yaml': { schema_version: 1, ...policy } });

test('the map is saved, owner-only, before a placeholder is first sent', async () => {
  const saved: unknown[] = [];
  const model = await serveModel({
    worker: () => {
      saved.push(JSON.parse(project.read(mapOf(project))).mapping);
      return done();
    },
  });
  const project: TestProject = makeProject(model, [work({ task: `Answer ${EMAIL}` })], boundaryOn());
  await project.run();
  expect(saved[0]).toEqual({ '[EMAIL_1]': EMAIL });
  expect([mapOf(project), '.boundary'].map((name) => fs.statSync(project.path(name)).mode & 0o777)).toEqual([
    0o600, 0o700,
  ]);
});

test.each([
  ['a grant', { allow: [{ tool: 'write_file', phase: 'build' }] }, EMAIL],
  ['no grant', {}, '[EMAIL_1]'],
  ["another tool's grant", { allow: [{ tool: 'run_shell' }] }, '[EMAIL_1]'],
  ["another phase's grant", { allow: [{ tool: 'write_file', phase: 'other' }] }, '[EMAIL_1]'],
  ['a denial', { allow: [{ tool: 'write_file' }], deny: [{ tool: 'write_file', phase: 'build' }] }, '[EMAIL_1]'],
])('only a granted tool gets real values: %s', async (_, policy, expected) => {
  const model = await serveModel({ worker: [accept, read('ticket.txt'), write('reply', '[EMAIL_1]'), done()] });
  const project = makeProject(model, [work()], { ...TICKET, ...grants(policy) });
  exits(await project.run(), 0);
  expect(project.read('workspace/reply')).toBe(expected);
  expect(project.events('rehydrated')).toHaveLength(expected === EMAIL ? 1 : 0);
  expect(model.seen() + allText(project, 'runs')).not.toContain(EMAIL);
});

test.each(['intact', 'missing', 'damaged'])('resume rehydrates only from an intact map: %s', async (state) => {
  const script = [accept, read('ticket.txt'), read('other.txt'), write('reply', '[EMAIL_1]')];
  const model = await serveModel({
    worker: ({ nth }) => (nth === 2 ? { status: 400 } : [...script, write('ticket.txt', 'From [EMAIL_1]'), done()]),
  });
  const files = { ...TICKET, ...grants({ allow: [{ tool: 'write_file' }] }), 'workspace/other.txt': 'kim@b.example' };
  const project = makeProject(model, [work()], files);
  exits(await project.run(), 2);
  if (state === 'missing') fs.rmSync(project.path(mapOf(project)));
  if (state === 'damaged') project.write({ [mapOf(project)]: '{"version":' });
  exits(await project.resume(), 0);
  const intact = state === 'intact';
  expect(project.events('boundary_degraded')).toHaveLength(intact ? 0 : 1);
  expect(project.read('workspace/reply')).toBe(intact ? EMAIL : '[EMAIL_1]');
  expect(project.read('workspace/ticket.txt')).toContain(EMAIL);
  // A new value never takes a number that the lost map may have used.
  expect(model.requests.at(-1)?.results[2]).toMatch(intact ? /^\[EMAIL_2\]$/ : /^\[EMAIL_\d{6,}\]$/);
  if (!intact)
    expect(project.has(mapOf(project)) && project.read(mapOf(project))).toBe(state === 'damaged' && '{"version":');
  exits(await project.cli('rehydrate', project.runId(), 'reply'), intact ? 0 : 2);
});

test('edits and rewrites keep real values without a grant, and a command cannot swap one', async () => {
  const model = await serveModel({
    worker: [
      accept,
      read('ticket.txt'),
      edit('ticket.txt', 'From [EMAIL_1]\nstate: open', 'By [EMAIL_1]\nstate: seen'),
      read('ticket.txt'),
      write('ticket.txt', 'By [EMAIL_1]\ncc [EMAIL_1]\n'),
      shell('echo "By [EMAIL_1]" > ticket.txt'),
      write('ticket.txt', 'By [EMAIL_7]\n'),
      done(),
    ],
  });
  const project = makeProject(model, [work()], TICKET);
  exits(await project.run(), 0);
  expect(model.requests.at(-1)?.results[3]).toBe('By [EMAIL_1]\nstate: seen\n');
  expect(project.read('workspace/ticket.txt')).toBe(`By ${EMAIL}\ncc ${EMAIL}\n`);
  expect(refusals(project)).toEqual(['real_value_overwrite', 'real_value_overwrite']);
});

test('with the boundary off a secret is redacted, and its mark never overwrites it', async () => {
  const model = await serveModel({
    worker: [
      accept,
      read('app.cfg'),
      write('app.cfg', `key=${MARK}\nport=2\n`),
      edit('app.cfg', 'port=1', 'port=3'),
      done(),
    ],
  });
  const project = makeProject(model, [work()], { 'workspace/app.cfg': `key=${SECRET}\nport=1\n` });
  const { output } = exits(await project.run(), 0);
  expect(model.requests.at(-1)?.results[1]).toBe(`key=${MARK}\nport=1\n`);
  expect(project.read('workspace/app.cfg')).toBe(`key=${SECRET}\nport=3\n`);
  expect(refusals(project)).toEqual(['real_value_overwrite']);
  expect(output + model.seen() + allText(project, 'runs')).not.toContain(SECRET);
});

test('a secret that was withheld is not copied to another file as its mark', async () => {
  const model = await serveModel({
    worker: [
      accept,
      write('marks.js', `const mark = '${MARK}';`),
      read('app.cfg'),
      write('moved.cfg', `key=${MARK}\n`),
      shell(`echo 'key=${MARK}' > piped.cfg`),
      write('findings.md', `app.cfg holds key=${MARK}`),
      shell('mv marks.js renamed.js; mv app.cfg moved.cfg'),
      done(),
    ],
  });
  const project = makeProject(model, [work()], { 'workspace/app.cfg': `key=${SECRET}\n` });
  exits(await project.run(), 0);
  expect(refusals(project)).toEqual(['real_value_overwrite', 'real_value_overwrite']);
  expect(fs.readdirSync(project.path('workspace')).sort()).toEqual(['findings.md', 'moved.cfg', 'renamed.js']);
  expect(project.read('workspace/moved.cfg')).toBe(`key=${SECRET}\n`);
});

test('a write or a command that adds a secret is undone, and one that moves it is kept', async () => {
  const model = await serveModel({
    worker: [
      accept,
      write('a', `${SECRET}A`),
      shell(`echo ${SECRET}B > b; echo fine > c`),
      shell('mv old new'),
      done(),
    ],
  });
  const project = makeProject(model, [work()], { 'workspace/old': SECRET });
  exits(await project.run(), 0);
  expect(fs.readdirSync(project.path('workspace')).sort()).toEqual(['c', 'new']);
  expect(refusals(project)).toEqual(['secret_write_refused', 'secret_write_refused']);
  expect(allText(project, 'runs')).not.toContain(SECRET);
});

test.each([
  ['made-up-key-for-tests', MARK],
  ['short-dummy', 'short-dummy'],
])('the value of a configured key is a secret from 16 characters: %s', async (key, shown) => {
  const model = await serveModel({ worker: [accept, read('note'), done()] });
  const project = makeProject(model, [work()], { 'workspace/note': key });
  project.env.TEST_KEY = key;
  exits(await project.run(), 0);
  expect(model.requests.at(-1)?.last).toBe(shown);
});

test('no range, search or cut shows part of a secret', async () => {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const pem = String(privateKey.export({ type: 'pkcs8', format: 'pem' }));
  const model = await serveModel({
    worker: [
      accept,
      call('read_file', { path: 'server.txt', offset: 5, limit: 3 }),
      call('search_files', { pattern: '^\\w', path: 'server.txt' }),
      shell('cat dense'),
      done(),
    ],
  });
  // A command's output keeps its last 10,000 bytes, which here start just after the secret's prefix.
  const dense = `${','.repeat(30_000)}${SECRET}${','.repeat(10_000 - SECRET.length + 4)}`;
  const project = makeProject(model, [work()], { 'workspace/server.txt': `# é\n${pem}`, 'workspace/dense': dense });
  exits(await project.run(), 0);
  expect(model.requests.at(-1)?.results.slice(1)).toMatchObject(
    [/REDACTED/, /REDACTED/, /clipped/].map((pattern) => expect.stringMatching(pattern)),
  );
  for (const part of [...pem.split('\n').slice(1, -3), SECRET.slice(-20)]) expect(model.seen()).not.toContain(part);
});

test('a cut leaves no half of a card, and a number is withheld wherever its keyword has given it away', async () => {
  const model = await serveModel({ worker: [accept, shell('cat long'), done()] });
  const long = `${'x '.repeat(4994)}5555 5555 5555 4444 ${'y '.repeat(20_000)}`;
  const phase = work({ task: 'Close account 70154482913, then confirm that 70154482913 is gone.' });
  const project = makeProject(model, [phase], { ...boundaryOn({ include_contextual: true }), 'workspace/long': long });
  exits(await project.run(), 0);
  expect(model.requests.at(-1)?.last).toContain('[clipped');
  expect(model.seen()).not.toMatch(/70154482913|5555/);
});

test.each([
  ['a tool result', work(), [accept, read('note')], 2],
  ['a task', work({ task: `Use ${SECRET}` }), [], 0],
  ["a check's output", work({ verify: gate('cat note', { max_attempts: 3 }) }), [accept], 2],
])('with the boundary on a secret ends the run at once: in %s', async (_, phase, plays, requests) => {
  const model = await serveModel({ worker: [...plays, done()] });
  const project = makeProject(model, [phase], { ...boundaryOn(), 'workspace/note': SECRET });
  const { output } = exits(await project.run(), 2);
  expect([stopOf(project), model.requests.length]).toEqual(['secret_egress', requests]);
  expect(output).toContain('github_token');
  expect(output + model.seen() + allText(project, 'runs') + allText(project, '.boundary')).not.toContain(SECRET);
});

test('a secret stops the phases beside it', async () => {
  const model = await serveModel({
    worker: async ({ task, step }) => {
      if (task.includes('FINDER')) {
        await until(() => model.seen().includes('BYSTANDER'));
        return [accept, read('note')];
      }
      if (step === 0) await until(() => project.events('secret_egress_halt').length > 0);
      return [accept, write('late', 'x'), done()];
    },
  });
  const phases = [
    work({ name: 'one', task: 'FINDER', parallel: 'both', merge: true }),
    work({ name: 'two', task: 'BYSTANDER', parallel: 'both', merge: true, agent: 'bob' }),
  ];
  const project: TestProject = makeProject(model, phases, { ...boundaryOn(), 'workspace/note': SECRET });
  exits(await project.run(), 2);
  expect(model.requests.filter(({ task }) => task.includes('BYSTANDER'))).toHaveLength(1);
  expect(project.events('phase_done').map(({ halt }) => halt?.stop)).toEqual(['secret_egress', 'secret_egress']);
});

test('a packet id that the sieve would alter is refused', async () => {
  const named = (id: string) => plan(packet(id, { task: 'T', acceptance: ['A'], writes: ['a'] }));
  const model = await serveModel({
    orchestrator: plans(named('ssn-219-09-9999'), named(SECRET), plan(packet('release-2026'))),
    worker: workers(),
  });
  const project = delegating(model, {}, boundaryOn());
  exits(await project.run(), 0);
  expect([refusals(project), started(project)]).toEqual([['plan_refused', 'plan_refused'], ['release-2026']]);
  expect(allText(project, 'runs')).not.toMatch(/219-09-9999|ghp_/);
});

test('a file with a value in its name is merged under its real name', async () => {
  const model = await serveModel({
    orchestrator: plan(packet('a', { writes: ['out/'] })),
    worker: workers({ a: 'mkdir out; echo x > "out/$(cat name) .txt"' }),
  });
  const project = delegating(model, {}, { ...boundaryOn(), 'workspace/name': EMAIL });
  exits(await project.run(), 0);
  expect(fs.readdirSync(project.path('workspace/out'))).toEqual([`${EMAIL} .txt`]);
  expect(model.seen() + allText(project, 'runs')).not.toContain(EMAIL);
});

test('rehydrate prints the answer or a file with real values, and writes nothing', async () => {
  const model = await serveModel({
    worker: [accept, read('ticket.txt'), write('reply', '\uFEFFTo [EMAIL_1]\r\n[PHONE_9]'), done('Told [EMAIL_1]')],
  });
  const project = makeProject(model, [work({ verify: gate('cat ticket.txt') })], TICKET);
  exits(await project.run(), 0);
  const before = allText(project, '.');
  const show = (...args: string[]) => project.cli('rehydrate', project.runId(), ...args);
  expect(exits(await show(), 0).stdout).toBe(`Told ${EMAIL}\n`);
  expect(await show('reply')).toMatchObject({
    stdout: `\uFEFFTo ${EMAIL}\r\n[PHONE_9]`,
    stderr: expect.stringContaining('[PHONE_9]'),
  });
  expect(answer(await show(project.events('check')[0].proof, '--json'), 0).text).toContain(`From ${EMAIL}`);
  expect(exits(await show('absent'), 2).output).toContain('There is no file');
  expect(allText(project, '.')).toBe(before);
});

test('rehydrate shows a halt', async () => {
  const project = makeProject(await serveModel(), [work({ verify: gate('cat ticket.txt; false') })], TICKET);
  exits(await project.run(), 2);
  expect(exits(await project.cli('rehydrate', project.runId()), 0).stdout).toContain(`From ${EMAIL}`);
});

test("rehydrate reads 1.1's maps, literally, and refuses any that is not whole or not this run's", async () => {
  const project = makeFolder();
  const map = { version: '1', run_id: 'old', mapping: { '[EMAIL_1]': 'a$&b@c.example', '[EMAIL_10]': EMAIL } };
  const show = (content: object) => {
    project.write({ 'runs/old/events.jsonl': '', note: '[EMAIL_1] [EMAIL_10]', '.boundary/old.json': content });
    return project.cli('rehydrate', 'old', 'note');
  };
  expect(exits(await show(map), 0).stdout).toBe(`a$&b@c.example ${EMAIL}`);
  for (const fault of [{ run_id: 'new' }, { mapping: { '[EMAIL_1]': 1 } }, { mapping: { EMAIL_1: EMAIL } }]) {
    expect(exits(await show({ ...map, ...fault }), 2).output).toContain('damaged');
  }
});

test('the preview honours the settings and the ignore file, and saves nothing', async () => {
  const text = `${EMAIL} help@ours.example account 70154482913 made-up-key-for-tests\n`;
  const project = makeProject({ url: 'http://127.0.0.1:1' }, [work()], {
    'workspace/a.txt': text,
    'workspace/vault/b.txt': text,
    '.harnessieignore': 'vault/\n',
  });
  const off = exits(await project.cli('preview', 'a.txt'), 0);
  expect(off.stdout).toBe(`[EMAIL_2] [EMAIL_1] account 70154482913 ${MARK}\n`);
  expect(off.stderr).toMatch(/EMAIL 2\. Secrets: configured_key 1.*boundary is off/s);
  project.write(boundaryOn({ include_contextual: true, allow: ['*@OURS.example'] }));
  expect(answer(await project.cli('boundary-preview', 'workspace/a.txt', '--json'), 0)).toMatchObject({
    enabled: true,
    text: `[EMAIL_1] help@ours.example account [BANK_ACCOUNT_1] ${MARK}\n`,
    personal: { BANK_ACCOUNT: 1, EMAIL: 1 },
  });
  fs.symlinkSync('vault/b.txt', project.path('workspace/link'));
  for (const name of ['vault/b.txt', 'link']) {
    expect(await project.cli('preview', name)).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('hides it'),
    });
  }
  project.write({ 'config/boundary.yaml': 'enabled: perhaps\n' });
  exits(await project.cli('preview', 'a.txt'), 2);
  expect([project.has('.boundary'), project.has('runs')]).toEqual([false, false]);
});
