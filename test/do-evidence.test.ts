/** The rows of the evidence gate, through `do` with a scripted model and a verifier that agrees to anything. */
import fs from 'node:fs';
import { createServer } from 'node:http';
import { describe, expect, test } from 'vitest';
import { packet, plan, plans } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, call, done, type Play, serveModel, verdict, write } from './support/model-server.ts';
import { makeFolder } from './support/project.ts';

const suite = (...cases: [name: string, body: string][]) =>
  `const { ok } = require('assert'), test = require('node:test'), lib = require('../src/lib.js');\n${cases
    .map(([name, body]) => `test('${name}', async () => { ${body} });\n`)
    .join('')}`;
const FILES = { 'src/lib.js': 'exports.n = 1;\n', 'test/a.test.js': suite(['is two', 'ok(lib.n === 2)']) };
const FIX = write('src/lib.js', 'exports.n = 2;\n');
const PACKET = packet('fix', { task: 'Make it two', writes: ['src/', 'test/'] });

async function start(
  files: object,
  worker: Play,
  flags: string[] = [],
  orchestrator: Play = plan(PACKET),
  judges: Record<string, Play> = {},
) {
  const model = await serveModel({
    orchestrator: plans(orchestrator, done('No other plan.')),
    worker,
    verifier: verdict(),
    ...judges,
  });
  const folder = makeFolder();
  const { git } = initRepository(folder.root, { ...FILES, ...files });
  const check = flags.includes('--check') ? [] : ['--check', 'node --test test/*.test.js'];
  const { stdout } = await folder.cli(
    'do',
    'Two',
    '--model',
    'm',
    '--base-url',
    model.url,
    '--json',
    ...check,
    ...flags,
  );
  const result = JSON.parse(stdout);
  const log = fs
    .readFileSync(`${result.folder}/events.jsonl`, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const events = (kind: string) => log.filter((event) => event.kind === kind);
  return { ...result, cli: folder.cli, model, git, events, purposes: events('check').map(({ purpose }) => purpose) };
}

describe('evidence', () => {
  test('a tree that failed is not run again, and the commit tells of the change and not of its repair', async () => {
    const run = await start(
      {},
      ({ nth, step }) => [accept, nth < 6 ? write('src/lib.js', 'exports.n = 3;\n') : FIX, done('REPAIRED')][step],
    );
    expect(run.events('gate_verdict').map(({ passed }) => passed)).toEqual([false, false, true, true]);
    expect(run.purposes).toEqual(['baseline', 'work', 'work']);
    expect(run.git('log', '-1', '--format=%b', run.branch)).toMatch(/^- ACCEPT-fix\n\nHarnessie-Run/);
  });

  test('a new test is tried on the old code, and an edited helper is shown to be in use', async () => {
    const files = {
      'test/helper.js': 'exports.a = 1;\n',
      'test/b.test.js': suite(['helps', "require('./helper.js')"]),
    };
    const added = write('test/c.test.js', suite(['is even', 'ok(lib.n % 2 === 0)'], ['is there', 'ok(lib)']));
    const run = await start(files, [
      accept,
      FIX,
      added,
      call('run_shell', { command: 'sed -i s/1/2/ test/helper.js' }),
      done(),
    ]);
    expect(run.events('evidence_shown')).toMatchObject([
      { needed: { paths: ['test/c.test.js > is even'] }, idle: { paths: ['test/c.test.js > is there'] }, holds: [] },
    ]);
    expect(run.status).toBe('passed');
  });

  test('a test that is flaky on the old code must pass once on the new, and is named', async () => {
    const outcomes = [true, false, false, true];
    const server = createServer((_, response) => response.end(String(outcomes.shift())));
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const body = `ok((await (await fetch('http://127.0.0.1:${server.address().port}')).text()) === 'true')`;
    const run = await start({ 'test/b.test.js': suite(['wavers', body]) }, [accept, FIX, done()], ['--allow-network']);
    server.close();
    expect(run.purposes).toEqual(['baseline', 'work', 'repeat', 'repeat']);
    expect(run.events('evidence_shown')).toMatchObject([{ flaky: ['test/b.test.js > wavers'] }]);
  });

  test('an excused failure hides no later step, and only a failure can be excused', async () => {
    const files = { 'test/b.test.js': suite(['needs a database', 'ok(false)']) };
    const check = ['--check', 'node --test test/*.test.js && grep -q 1 src/lib.js'];
    const hidden = await start(files, [accept, FIX, done()], [...check, '--allow-failing', 'database']);
    expect([hidden.branch, hidden.events('gate_verdict')[0].source]).toEqual([null, 'checks']);
    const unknown = await start(files, [accept, FIX, done()], ['--allow-failing', 'no such test']);
    expect([unknown.halt.evidence, unknown.model.requests]).toEqual([expect.stringContaining('needs a database'), []]);
  });

  test('approving changes to a test file does not let the source silence it', async () => {
    const tests = `${suite(['is there', 'ok(lib)'])}if (lib.n) test('is two', () => ok(lib.n === 2));\n`;
    const steps = [accept, write('src/lib.js', '\n'), write('test/a.test.js', `${tests}// Both hold.\n`), done()];
    const run = await start({ 'test/a.test.js': tests }, steps, ['--unprotect', 'test/']);
    expect([run.branch, run.events('work_held')]).toMatchObject([null, [{ tests: ['test/a.test.js > is two'] }]]);
  });

  test('a script that failed on the old code is still seen to run the test file that was edited', async () => {
    const body = "if (require('../src/lib.js').n !== 2) process.exit(1);\n";
    const files = { 'test/plain.js': `// One.\n${body}` };
    const edited = write('test/plain.js', `// Two.\n${body}`);
    const run = await start(files, [accept, FIX, edited, done()], ['--check', 'node test/plain.js']);
    expect([run.status, run.events('work_held')]).toEqual(['passed', []]);
  });

  test('a plan that the operator rejects excuses no failure', async () => {
    const excusing = call('submit_packets', { packets: [PACKET], unrelated_failures: ['is two'] });
    const run = await start({}, [accept, FIX, done()], ['--review-plan'], excusing);
    expect(run.halt.evidence).toContain('test/a.test.js > is two');
    await run.cli('reject-plan', run.run_id, '--feedback', 'That test is the goal.');
    await run.cli('resume', run.run_id);
    const brief = run.model.requests.at(-1).raw;
    expect([brief.includes('unless you name it'), brief.includes('may stay')]).toEqual([true, false]);
  });

  test('a refuted tree is not put to the verifier again for an empty folder', async () => {
    const worker = ({ nth, step }) =>
      [accept, FIX, call('run_shell', { command: `mkdir src/empty${nth}` }), done()][step];
    const unmet = call('submit_verdict', { claims: [{ claim: 'two', status: 'unmet', evidence: 'It is not.' }] });
    const examiner = call('submit_exam', { claims: ['n is even'] });
    const run = await start({}, worker, [], plan(PACKET), { examiner, verifier: unmet });
    expect(run.model.seen('verifier')).toContain('the task comes first');
    expect([run.events('gate_verdict').length, run.model.of('verifier').length]).toEqual([4, 1]);
  });

  test('a suite that saves its own tests again is not void', async () => {
    const run = await start(
      {},
      [accept, FIX, done()],
      ['--check', 'touch test/a.test.js && node --test test/a.test.js'],
    );
    expect([run.status, run.purposes]).toEqual(['passed', ['baseline', 'baseline', 'work']]);
  });
});
