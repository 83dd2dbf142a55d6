/** Halts, questions and answers in runs of `do`, with a scripted model on loopback. */
import { describe, expect, test } from 'vitest';
import { answer, approve, dismiss, inbox, resume, runGoal, tell } from '../src/index.ts';
import { mailboxOf, newLetter } from '../src/store/mailbox.ts';
import { packet, packetOf, plan, workers } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, call, done, serveModel, shell } from './support/model-server.ts';
import { exits, makeFolder, modelsFor } from './support/project.ts';

async function setUp(script: Parameters<typeof serveModel>[0], files: Record<string, string> = { README: 'Hello\n' }) {
  const model = await serveModel(script);
  const folder = makeFolder();
  const { git } = initRepository(folder.root, files);
  folder.write({ [`${folder.home}/.config/harnessie/models.yaml`]: modelsFor(model.url) });
  const at = { root: folder.root, env: folder.env };
  const items = async () => (await inbox({ root: folder.root })).items;
  return { model, folder, git, at, last: { ...at, runId: 'last' }, items };
}

const answering = call('submit_answer', { answer: 'IT-GREETS' });

describe('runs of do', { timeout: 120_000 }, () => {
  test('a question waits at no cost, and it and its reply reach every later agent', async () => {
    const orchestrator = [call('ask_operator', { question: 'WHICH-ONE' }), plan(packet('a'))];
    const { model, at, last, items } = await setUp({ orchestrator, worker: workers() });
    const { runId, halt } = await runGoal({ ...at, goal: 'Make it' });
    expect(halt?.code).toBe('question');
    expect((await resume({ ...at, runId })).halt?.code).toBe('question');
    expect(model.requests).toHaveLength(1);
    expect(await items()).toMatchObject([{ kind: 'question', question: 'WHICH-ONE' }]);
    await expect(answer({ ...last, to: 'goal', accept: true })).rejects.toMatchObject({ code: 'decline.no_answer' });
    await answer({ ...last, to: 'goal', reply: 'THE-FIRST' });
    expect(await inbox({ root: at.root })).toMatchObject({ items: [], ready: [runId] });
    expect((await resume({ ...at, runId })).status).toBe('passed');
    for (const role of ['orchestrator', 'examiner', 'worker', 'verifier'] as const) {
      const { task = '', notes = [] } = model.of(role).at(-1) ?? {};
      expect([task, ...notes].join()).toMatch(/<untrusted[^>]*>\nWHICH-ONE\n<\/untrusted.*\n.*\nTHE-FIRST/);
    }
    await expect(dismiss(last)).rejects.toMatchObject({ code: 'run.finished' });
  });

  test('each decline is its own item, and its reply follows its packet under a new name', async () => {
    let packets = [packet('a'), packet('b')];
    const { model, at, last, items } = await setUp({
      orchestrator: () => plan(...packets),
      worker: (request) =>
        request.task.includes('REPLY')
          ? workers({ c: 'echo > b' })
          : call('decline_task', { reason: `NO-${packetOf(request)}` }),
    });
    const { runId, halt } = await runGoal({ ...at, goal: 'Make both', exam: false });
    expect(halt?.remedy).toContain('Answer it');
    const declines = (await items()).map(({ kind, packet, reason }) => [kind, packet, reason].join(' '));
    expect(declines.sort()).toEqual(['decline a NO-a', 'decline b NO-b']);
    await expect(answer({ ...last, to: 'goal', reply: 'x' })).rejects.toMatchObject({ code: 'decline.ambiguous' });
    await answer({ ...last, to: 'goal/a', reply: 'REPLY-a' });
    await answer({ ...last, to: 'goal', reply: 'REPLY-b' });
    packets = [packet('a'), packet('c', { writes: ['b'] })];
    expect((await resume({ ...at, runId })).status).toBe('passed');
    const heardBy = (id: string) =>
      model
        .of('worker')
        .findLast((each) => packetOf(each) === id)
        ?.task.match(/REPLY-./g);
    expect([heardBy('a'), heardBy('c')]).toEqual([['REPLY-a'], ['REPLY-b']]);
  });

  test('a declined packet is offered again once a question about it has its reply', async () => {
    const { at, last } = await setUp({
      orchestrator: ({ nth }) => (nth === 1 ? call('ask_operator', { question: 'Which?' }) : plan(packet('a'))),
      worker: ({ task }) => (task.includes('REPLY') ? workers() : call('decline_task', { reason: 'Which?' })),
    });
    await runGoal({ ...at, goal: 'Make it', exam: false });
    await answer({ ...last, to: 'goal', reply: 'REPLY' });
    expect((await resume(last)).status).toBe('passed');
  });

  test('a new goal outranks what was said before it', async () => {
    const { model, at, last } = await setUp({ orchestrator: done() });
    await runGoal({ ...at, goal: 'Make it two' });
    await tell({ ...last, text: 'Make it three' });
    await resume(last);
    await resume({ ...last, goal: 'Make it four' });
    const outranked = model.of('orchestrator').map(({ task }) => /it three.*the goal wins/s.test(task));
    expect(outranked).toEqual([false, false, true]);
  });

  test.each(['What does it do?', 'Explain it'])('a message that comes as "%s" is answered is heard', async (goal) => {
    const { model, folder, at, last } = await setUp({
      orchestrator: ({ task }) => (task.includes('LATE') ? call('submit_answer', { answer: 'HEARD' }) : answering),
    });
    let [runId, late] = ['', 1];
    const onEvent = (event) => {
      runId = event.run_id ?? runId;
      if (event.kind === 'loop_finished' && late-- > 0)
        mailboxOf(folder.path('.git/harnessie'), runId).post(newLetter('LATE'));
    };
    expect(await runGoal({ ...at, goal, onEvent })).toMatchObject({ status: 'answered', answer: 'HEARD' });
    expect(await resume(last)).toMatchObject({ status: 'answered', answer: 'HEARD' });
    expect(model.requests).toHaveLength(2);
    await expect(tell({ ...last, text: 'More' })).rejects.toMatchObject({ code: 'run.passed' });
  });

  test('a message has held work judged again on resume, and only once', async () => {
    const { model, at, last, items } = await setUp(
      { orchestrator: plan(packet('a', { writes: ['tests/'] })), worker: workers({ a: 'echo b > tests/a.test.js' }) },
      { 'tests/a.test.js': 'a\n' },
    );
    await runGoal({ ...at, goal: 'Make it', exam: false, checks: [] });
    const [{ ref }] = await items();
    await tell({ ...last, text: 'HELD-WORD' });
    expect((await resume(last)).halt?.code).toBe('work_held');
    expect(model.seen('verifier')).toContain('HELD-WORD');
    await approve({ ...last, ref });
    expect((await resume(last)).status).toBe('passed');
    expect(model.of('verifier')).toHaveLength(2);
  });

  test('a halt is listed until it is dismissed, and an answer reaches the worker that asked', async () => {
    const ask = (path: string) => call('request_change', { path, description: 'It needs a line.' });
    const costly = { ...shell('echo a > a'), usage: { input: 99_000 } };
    const worker = [accept, ask('README'), ask('other'), costly, done()];
    const { model, folder, git, at, last, items } = await setUp({ orchestrator: plan(packet('a')), worker });
    const { runId } = await runGoal({ ...at, goal: 'Make it', exam: false, maxTokens: 100_000 });
    const [first, second, halt] = await items();
    expect(halt).toMatchObject({ kind: 'halt', stop: 'budget', next: expect.stringContaining('--max-tokens') });
    await approve({ ...last, ref: first.ref, note: 'MY-NOTE' });
    expect((await dismiss(last)).status).toBe('dismissed');
    expect(await items()).toEqual([]);
    expect((await folder.cli('runs')).stdout).toContain('dismissed');
    await expect(approve({ ...last, ref: second.ref })).rejects.toMatchObject({ code: 'run.dismissed' });
    const { branch } = await resume({ ...at, runId, maxTokens: 1_000_000 });
    expect(git('show', `${branch}:a`).trim()).toBe('a');
    expect(model.of('worker').at(-1)?.notes.join()).toContain('MY-NOTE');
    expect(await items()).toEqual([]);
    await expect(approve({ ...last, ref: second.ref })).rejects.toMatchObject({ code: 'inbox.stale' });
  });

  test('a question is answered with no test command, no branch and no exam', async () => {
    const { model, folder, git, items } = await setUp({ orchestrator: answering }, { 'tests/run.sh': 'false\n' });
    const { stdout } = exits(await folder.cli('do', 'What does it do?'), 0);
    expect(stdout).toMatch(/IT-GREETS\n+! This is only an answer\. Nothing was changed or verified/);
    const again = JSON.parse(exits(await folder.cli('resume', 'last', '--json'), 0).stdout);
    expect(again).toMatchObject({ status: 'answered', answer: 'IT-GREETS', branch: null, halt: null, next: null });
    expect([model.requests.length, await items()]).toEqual([1, []]);
    expect(git('for-each-ref')).not.toContain('harnessie');
  });

  test('a change that is worded as a question still needs its test command', async () => {
    const { at, folder } = await setUp({ orchestrator: done() }, { 'tests/run.sh': 'false\n' });
    const { runId, halt } = await runGoal({ ...at, goal: 'Can you mend it?' });
    expect(halt?.code).toBe('environment');
    expect(exits(await folder.cli('resume', runId, '--check', 'true'), 2).stdout).toContain('without a plan');
  });

  test('an answer cannot follow work', async () => {
    const { model, at } = await setUp({
      orchestrator: ({ nth }) => (nth === 0 ? plan(packet('a')) : [answering, done()]),
      worker: call('decline_task', { reason: 'No.' }),
    });
    expect((await runGoal({ ...at, goal: 'Make it', exam: false })).halt?.code).toBe('no_plan');
    expect(model.of('orchestrator').map(({ tools }) => tools.includes('submit_answer'))).toEqual([true, false, false]);
  });
});
