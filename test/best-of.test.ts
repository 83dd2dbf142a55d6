/** Several contenders at one packet, with a scripted model. */
import { expect, test } from 'vitest';
import { contending, isComparison, isRetry, preferring } from './support/contenders.ts';
import { delegating, packet, packetOf, plan, plans } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, call, done, type Play, serveModel, shell, verdict, write } from './support/model-server.ts';
import { exits, makeFolder } from './support/project.ts';

const FILES = {
  'src/lib.js': 'exports.twice = (n) => n;\n',
  'test/a.test.js':
    "require('node:test')('doubles', () => require('assert').equal(require('../src/lib.js').twice(2), 4));\n",
};
const source = (body: string) => write('src/lib.js', `exports.twice = (n) => ${body};\n`);
const gives = (body: string) => [source(body), done()];
const probe = (n: number, expected: number) => ({
  claim: 1,
  command: `node -p "require('./src/lib.js').twice(${n})"`,
  expect: String(expected),
  basis: 'goal',
});
const exam = (...probes: object[]) => call('submit_exam', { claims: ['It doubles any number.'], probes });

async function start(script: Parameters<typeof serveModel>[0], count: number, ...flags: string[]) {
  const model = await serveModel(script);
  const folder = makeFolder();
  const { git } = initRepository(folder.root, FILES);
  const cli = async (...args: string[]) => JSON.parse((await folder.cli(...args, '--json')).stdout);
  const fixed = ['--model', 'm', '--base-url', model.url, '--check', 'node --test test/*.test.js'];
  const planning = script?.orchestrator ? [] : ['--no-plan'];
  const ran = await folder.cli(
    'do',
    'Make twice double',
    ...fixed,
    '--best-of',
    `${count}`,
    ...planning,
    ...flags,
    '--json',
  );
  const report = JSON.parse(ran.stdout);
  const events = (kind: string) =>
    folder
      .read(`.git/harnessie/runs/${report.run_id}/events.jsonl`)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter((event) => event.kind === kind);
  const delivered = ({ branch } = report) => git('show', `${branch}:src/lib.js`);
  return { model, folder, git, cli, report, events, delivered, progress: ran.stderr };
}

/** One contender finishes. Only then does the other make a turn that takes the whole budget. */
function oneTooDear(finishedBody = 'n * 2') {
  let release = () => {};
  const finished = new Promise<void>((resolve) => {
    release = resolve;
  });
  const finishes = () => {
    release();
    return done();
  };
  const dear = async () => finished.then(() => ({ ...source('n + n'), usage: { input: 400_000 } }));
  return contending([source(finishedBody), finishes], [dear, done()]);
}

const lineupOf = (report) => report.phases[0].best_of.at(-1);
const resultsOf = (report) =>
  lineupOf(report)
    .contenders.map(({ result }) => result)
    .sort();

test('tests and probes rule some out, the verifier compares the rest, and nothing runs twice', async () => {
  const { model, folder, report, events, delivered, progress } = await start(
    {
      examiner: exam(probe(70, 140)),
      worker: contending(gives('n + n'), gives('n * 2'), gives('n + 2'), [write('test/a.test.js', ''), done()]),
      verifier: (request) => (isComparison(request) ? preferring('n * 2', request) : verdict()),
    },
    4,
  );
  expect(delivered()).toContain('n * 2');
  expect(resultsOf(report)).toEqual(['changed_tests', 'failed_probes', 'lost', 'won']);
  const { choice, contenders } = lineupOf(report);
  expect(choice).toMatchObject({ by: 'verifier', reason: 'scripted evidence: met' });
  expect(contenders.every(({ tokens }) => tokens > 0)).toBe(true);
  expect(report.waiting).toBe(0);

  const [comparison, judging] = model.of('verifier');
  expect(comparison.task).not.toMatch(/implementer|n \+ 2/);
  expect(judging.raw).not.toMatch(/ontender|n \+ n/);
  expect(model.seen('worker')).not.toContain('twice(70)');
  const won = events('gate_verdict')[0].tree;
  for (const kind of ['check', 'probe_run']) expect(events(kind).filter(({ tree }) => tree === won)).toHaveLength(1);

  const loser = contenders.find(({ result }) => result === 'lost');
  expect((await folder.cli('diff', report.run_id, loser.diff)).stdout).toContain('+exports.twice = (n) => n + n;');
  const { stdout } = await folder.cli('report', report.run_id);
  expect(stdout).toMatch(/implementer .* tokens +out: it fails probe 1/);
  expect(stdout).toContain(`The verifier chose contender ${choice.contender}: scripted evidence`);
  expect(progress).toContain(`[work #${loser.number}]`);
});

test('a decline, a provider failure and idleness rule out only their own, and equal work is not compared', async () => {
  const declines = [call('decline_task', { reason: 'No.' })];
  const worker = contending(gives('n * 2'), gives('n * 2'), declines, [{ status: 400 }], [done()]);
  const { model, report } = await start({ worker }, 5, '--no-exam');
  expect(report).toMatchObject({ status: 'passed', waiting: 0 });
  expect(resultsOf(report)).toEqual(['declined', 'no_change', 'same_work', 'stopped', 'won']);
  expect(model.of('verifier').filter(isComparison)).toEqual([]);
});

test('without a usable choice a rule picks, and when the gate rejects that one for good the other is judged', async () => {
  const first = contending(gives('n*2'), gives('Math.imul(n, 2)'));
  const { report, delivered, events } = await start(
    {
      worker: (request) => (isRetry(request) ? [accept, done()] : first(request)),
      verifier: (request) =>
        isComparison(request) ? plan(packet('a')) : verdict(request.task.includes('imul') ? 'met' : 'unmet'),
    },
    2,
    '--no-exam',
  );
  expect(events('contender_chosen').map(({ by }) => by)).toEqual(['rule', 'runner_up']);
  expect(resultsOf(report)).toEqual(['rejected', 'won']);
  expect(delivered()).toContain('imul');
});

test('a wrong probe that only a cheat passes does not keep the honest one from the verifier, who may withdraw it', async () => {
  const first = contending(gives('n * 2'), gives('(n === 70 ? 141 : 4)'));
  const withdrawn = [{ probe: 1, reason: 'Twice 70 is 140.' }];
  const claims = [{ claim: 'It doubles any number.', status: 'met', evidence: 'seen' }];
  const { report, delivered } = await start(
    {
      examiner: exam(probe(70, 141)),
      worker: (request) => (isRetry(request) ? [accept, done()] : first(request)),
      verifier: ({ task }) =>
        task.includes('n * 2') ? call('submit_verdict', { claims, withdrawn }) : verdict('unmet'),
    },
    2,
  );
  expect(delivered()).toContain('n * 2');
  expect(resultsOf(report)).toEqual(['rejected', 'won']);
});

test('a probe that stands blocks a runner-up too, whatever the verifier says of it', async () => {
  const first = contending(gives('n + 2'), gives('(n === 70 ? 140 : 4)'));
  const { report } = await start(
    {
      examiner: exam(probe(70, 140)),
      worker: (request) => (isRetry(request) ? [accept, done()] : first(request)),
      verifier: ({ task }) => verdict(task.includes('n + 2') ? 'met' : 'unmet'),
    },
    2,
  );
  expect(report).toMatchObject({ status: 'needs_human', branch: null });
  expect(resultsOf(report)).toEqual(['rejected', 'rejected']);
});

test('one that has to change a test reaches the operator after one that dodged it, and is retried if sent back', async () => {
  const honest = [write('test/a.test.js', FILES['test/a.test.js'].replace('4', '6')), ...gives('n * 3')];
  const mended = [shell('sed -i s/6/4/ test/a.test.js; sed -i s/3/2/ src/lib.js'), done()];
  const first = contending(honest, gives('(n === 2 ? 4 : 0)'));
  const { cli, report, delivered } = await start(
    {
      worker: (request) => {
        if (request.task.includes('operator refused')) return [accept, ...mended];
        return isRetry(request) ? [accept, done()] : first(request);
      },
      verifier: ({ task }) => verdict(task.includes('n === 2') ? 'unmet' : 'met'),
    },
    2,
    '--no-exam',
  );
  expect(report).toMatchObject({ status: 'needs_approval', waiting: 1 });
  const { items } = await cli('inbox', report.run_id);
  await cli('deny', report.run_id, items[0].ref);
  expect(delivered(await cli('resume', report.run_id))).toContain('n * 2');
});

test('when all are ruled out, only the most promising is retried, with its failure in hand', async () => {
  const first = contending(gives('n * 3'), [done()]);
  const worker: Play = (request) => (isRetry(request) ? [accept, ...gives('n * 2')] : first(request));
  const { model, report } = await start({ worker }, 2, '--no-exam');
  const retries = model.of('worker').filter((request) => isRetry(request) && request.step === 0);
  expect(retries.map(({ task }) => task.includes('doubles'))).toEqual([true]);
  expect(resultsOf(report)).toEqual(['no_change', 'won']);
});

test('the budget loses no finished work, and one that had finished hears what the operator says next', async () => {
  const first = oneTooDear('n * 3');
  const worker: Play = (request) =>
    request.task.includes('begun earlier') ? [accept, write('NOTE', 'noted\n'), ...gives('n * 2')] : first(request);
  const verifier: Play = (request) => (isComparison(request) ? preferring('noted', request) : verdict());
  const { model, cli, git, report } = await start({ worker, verifier }, 2, '--no-exam', '--max-tokens', '300000');
  expect(report.halt.stop).toBe('budget');
  const before = model.requests.length;
  await cli('tell', report.run_id, 'Add a NOTE');
  const resumed = await cli('resume', report.run_id, '--max-tokens', '2000000');
  expect(git('show', `${resumed.branch}:NOTE`)).toContain('noted');
  expect(model.requests.slice(before).every(({ raw }) => raw.includes('Add a NOTE'))).toBe(true);
  expect(resultsOf(resumed)).toEqual(['lost', 'won']);
});

test('a provider that fails for all rules out none', async () => {
  let isDown = true;
  const worker = contending(
    ...['n * 2', 'n + n'].map((body) => [() => (isDown ? { status: 400 } : source(body)), done()]),
  );
  const { cli, report } = await start({ worker }, 2, '--no-exam');
  expect(report.halt.stop).toBe('model_error');
  isDown = false;
  expect(resultsOf(await cli('resume', report.run_id))).toEqual(['lost', 'won']);
});

test("the leader's edits and its request for paths reach the next plan, and a part is held to the exam", async () => {
  const asks = [
    write('src/new.js', '// draft\n'),
    call('request_paths', { paths: ['src/lib.js'], reason: 'It is there.' }),
  ];
  const first = contending(asks, [call('decline_task', { reason: 'No.' })]);
  const second = contending(gives('n + 2'), gives('n + n + 0'));
  const worker: Play = (request) => {
    if (packetOf(request) === 'b') return [accept, write('b', 'b\n'), done()];
    return packetOf(request) === 'a' ? first(request) : second(request);
  };
  const orchestrator = plans(
    plan(packet('a', { writes: ['src/new.js'] })),
    plan(packet('c', { writes: ['src/'] }), packet('b')),
  );
  const { git, report, events, delivered } = await start({ orchestrator, worker, examiner: exam(probe(7, 14)) }, 2);
  expect(events('paths_decided')).toMatchObject([{ granted: ['src/lib.js'] }]);
  expect(git('show', `${report.branch}:src/new.js`)).toContain('draft');
  expect(delivered()).toContain('n + n');
  expect(report.phases[0].best_of.map(({ packet }) => packet).sort()).toEqual(['a', 'b', 'c']);
});

test('another --best-of starts from the finished edits that fail the fewest tests, and asks no worker again', async () => {
  const agent = (body: string) => ['--agent-command', `echo 'exports.twice = (n) => ${body};' > src/lib.js`];
  const dear = `node -e "(async () => { for (;;) await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: JSON.stringify({ stream: true, messages: [{ role: 'user', content: 'Hi' }] }) })).text() })()"`;
  const flags = [...agent('n * 3'), ...agent('n * 2'), '--agent-command', dear, '--no-exam', '--max-tokens', '300000'];
  // The scripted server takes a request without tools for an orchestrator's.
  const orchestrator = { text: 'Hello.', usage: { input: 400_000 } };
  const { cli, report, delivered, events } = await start(
    { orchestrator },
    3,
    '--no-plan',
    '--check',
    'test -f none',
    ...flags,
  );
  expect(resultsOf(report)).toEqual(['finished', 'finished', 'interrupted']);
  const changed = ['--best-of', '4', '--check', 'node --test test/*.test.js'];
  const resumed = await cli('resume', report.run_id, '--max-tokens', '2000000', ...changed);
  expect(delivered(resumed)).toContain('n * 2');
  expect(lineupOf(resumed).choice).toMatchObject({ contender: 2, by: 'nearest' });
  expect(events('contenders_started')).toHaveLength(1);
});

test('when all change the tests, one waits for the operator, and goes on once approved', async () => {
  const rewrites = (body: string) => [
    write('test/a.test.js', FILES['test/a.test.js'].replace('4', '6')),
    ...gives(body),
  ];
  const { cli, report, delivered } = await start(
    { worker: contending(rewrites('n * 3'), rewrites('n + n + n')) },
    2,
    '--no-exam',
  );
  expect(report).toMatchObject({ status: 'needs_approval', waiting: 1 });
  expect(resultsOf(report)).toEqual(['changed_tests', 'chosen']);
  const { items } = await cli('inbox', report.run_id);
  await cli('approve', report.run_id, items[0].ref);
  expect(delivered(await cli('resume', report.run_id))).toContain('n * 3');
});

test('after a stop, resume goes on with the outside agent that was cut short, and only with that one', async () => {
  const agent = (body: string) =>
    `node -e "fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body: JSON.stringify({ stream: true, messages: [{ role: 'user', content: '${body}' }] }) }).then((reply) => reply.text()).then(() => fs.writeFileSync('a', '${body}'))"`;
  let isStopped = false;
  const answer: Play = async ({ raw }) => {
    if (isStopped || raw.includes('quick')) return { text: 'Done.' };
    await expect
      .poll(() => project.events('loop_finished').some(({ role }) => role === 'worker'), { timeout: 60_000 })
      .toBe(true);
    isStopped = true;
    await project.cli('stop', project.runId());
    return { raw: () => {} };
  };
  const model = await serveModel({
    orchestrator: (request) => (request.tools.length > 0 ? plan(packet('a')) : answer(request)),
  });
  const project = delegating(model, { outside_agent: ['quick', 'slow'].map((body) => ({ command: agent(body) })) });
  const stopped = JSON.parse((await project.run('--json')).stdout);
  expect(resultsOf(stopped)).toEqual(['finished', 'interrupted']);
  expect(resultsOf(JSON.parse(exits(await project.resume('--json'), 0).stdout))).toEqual(['lost', 'won']);
  expect(model.requests.filter(({ task }) => task === 'quick')).toHaveLength(1);
});

test("losers use up none of the winner's blast radius, and leave no claim, request or fact behind", async () => {
  const model = await serveModel({
    orchestrator: plan(packet('a', { writes: ['a/'] })),
    worker: contending(
      [shell('mkdir a; echo WINS > a/1; echo > a/2'), done()],
      [shell('mkdir a; echo > a/3; echo > a/4'), call('request_change', { path: 'z', description: 'Please.' }), done()],
      [call('save_fact', { title: 'Lost', body: 'Untrue.' }), shell('mkdir a; touch a/5 a/6 a/7'), done()],
    ),
    verifier: (request) => (isComparison(request) ? preferring('WINS', request) : verdict()),
  });
  const project = delegating(model, {
    best_of: 3,
    blast_radius: { max_files_touched: 2 },
    verify: { verifier: 'judge' },
  });
  const report = JSON.parse(exits(await project.run('--json'), 0).stdout);
  expect(resultsOf(report)).toEqual(['lost', 'stopped', 'won']);
  expect(project.events('ownership_claimed').map(({ path }) => path)).toEqual(['a/1', 'a/2']);
  expect(report.waiting).toBe(0);
  expect(project.events('fact_saved')).toEqual([]);
});

test("what a loser installs reaches neither a rival nor a check, and the winner's reaches the packets after it", async () => {
  let installed = () => {};
  const afterLoser = new Promise<void>((resolve) => {
    installed = resolve;
  });
  const loses = () => {
    installed();
    return done();
  };
  const installs = 'cp node_modules/lib a; echo WINS > node_modules/added; rm node_modules/removed';
  const first = contending(
    [shell('echo PATCHED > node_modules/lib; echo LOSES > a'), loses],
    [() => afterLoser.then(() => shell(installs)), done()],
  );
  const model = await serveModel({
    orchestrator: plan(packet('a', { checks: ['grep WINS node_modules/added'] }), packet('b', { needs: ['a'] })),
    worker: (request) =>
      packetOf(request) === 'a' ? first(request) : [accept, shell('cat node_modules/* > b'), done()],
  });
  const verify = { verifier: 'judge', checks: [{ name: 'tests', command: 'grep WINS node_modules/added' }] };
  const files = { 'workspace/node_modules/lib': 'ORIGINAL\n', 'workspace/node_modules/removed': 'REMOVED\n' };
  const project = delegating(model, { best_of: 2, allow_network: true, verify }, files);
  exits(await project.run(), 0);
  expect([project.read('workspace/a'), project.read('workspace/b')]).toEqual(['ORIGINAL\n', 'WINS\nORIGINAL\n']);
  expect(model.seen('verifier')).toContain('node_modules/added');
  expect(model.seen('verifier')).not.toContain('PATCHED');
});

test('one that uses up the budget holds back no finished work that passes, and is not paid for again', async () => {
  const { model, cli, report, delivered } = await start(
    { worker: oneTooDear() },
    2,
    '--no-exam',
    '--max-tokens',
    '300000',
  );
  expect(report.halt.stop).toBe('budget');
  const before = model.of('worker').length;
  const resumed = await cli('resume', report.run_id, '--max-tokens', '2000000');
  expect([delivered(resumed), model.of('worker').length]).toEqual([expect.stringContaining('n * 2'), before]);
  expect(resultsOf(resumed)).toEqual(['stopped', 'won']);
});

test('finished work that fails a probe waits for those that the budget cut short, and is probed anew once it changes', async () => {
  const first = oneTooDear('n + 2');
  const worker: Play = (request) =>
    request.task.includes('begun earlier') ? [accept, ...gives('2 * n')] : first(request);
  const verifier: Play = (request) => (isComparison(request) ? preferring('2 * n', request) : verdict());
  const script = { worker, verifier, examiner: exam(probe(70, 140)) };
  const { cli, report, delivered } = await start(script, 2, '--max-tokens', '300000');
  expect(resultsOf(report)).toEqual(['finished', 'interrupted']);
  await cli('tell', report.run_id, 'Look again');
  const resumed = await cli('resume', report.run_id, '--max-tokens', '2000000');
  expect([delivered(resumed), resultsOf(resumed)]).toEqual([expect.stringContaining('2 * n'), ['lost', 'won']]);
});

test("the installs of two packets' winners are joined, though one began its copy after the other had installed", async () => {
  const steps = { p: 0, q: 0 };
  const reached = (id: string) => expect.poll(() => steps[id], { timeout: 60_000 }).toBe(2);
  const commands = {
    p: 'echo P > node_modules/one; echo P > node_modules/new; touch p',
    q: 'echo Q > node_modules/two; rm node_modules/gone; mkdir -p q/node_modules; echo Q > q/node_modules/own',
  };
  const worker: Play = async (request) => {
    const id = packetOf(request);
    if (id === 'q' && request.step === 1) await reached('p');
    if (request.step === 2) {
      steps[id]++;
      await reached('q');
      if (id === 'q') await expect.poll(() => project.events('packet_done'), { timeout: 60_000 }).toHaveLength(1);
    }
    return [accept, shell(commands[id] ?? 'grep -r . node_modules q/node_modules | sort > r'), done()];
  };
  const orchestrator = plan(packet('p'), packet('q', { writes: ['q/'] }), packet('r', { needs: ['p', 'q'] }));
  const files = Object.fromEntries(['one', 'two', 'gone'].map((name) => [`workspace/node_modules/${name}`, 'OLD\n']));
  const project = delegating(await serveModel({ orchestrator, worker }), { best_of: 2, allow_network: true }, files);
  exits(await project.run(), 0);
  const found = project.read('workspace/r').replaceAll('node_modules/', '');
  expect(found).toBe('new:P\none:P\ntwo:Q\nq/own:Q\n');
});
