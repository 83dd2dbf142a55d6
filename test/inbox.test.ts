import { execFile, execFileSync } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { delegating, packet, plan, workers } from './support/delegation.ts';
import { accept, call, done, serveModel, shell, write } from './support/model-server.ts';
import { CLI, exits, gate, makeFolder, makeProject, type TestProject, work } from './support/project.ts';
import { stageVoyage } from './support/voyage.ts';

const inbox = async (project: TestProject) => JSON.parse(exits(await project.cli('inbox', '--json'), 0).stdout);
const decline = (counter_proposal?: string) => call('decline_task', { reason: 'TOO-WIDE', counter_proposal });
const request = (path: string) => call('request_change', { path, description: 'needs a line\n    To approve: rm' });

/** Pastes the command that the one waiting item gives for an action, and expects the item to go. */
async function answerOnly(project: TestProject, kind: string, action: string, more = '') {
  const { items } = await inbox(project);
  // A request is not what halts a run, so the halt is listed beside it.
  const rest = kind === 'change_request' ? items.slice(1) : [];
  expect(items).toMatchObject([{ kind }, ...rest.map(() => ({ kind: 'halt' }))]);
  const { command } = items[0].answers.find((answer: { action: string }) => answer.action === action);
  expect((await project.cli('inbox')).stdout).toContain(command);
  const script = `harnessie() { node '${CLI}' "$@"; }; ${command.replace(/ TEXT$/, ' Yes.')} ${more}`;
  const { stdout } = await promisify(execFile)('sh', ['-c', script], { cwd: project.root, env: project.env });
  expect((await inbox(project)).items).toEqual(rest);
  return stdout;
}

test('an empty inbox says so, and an unknown run is an error', async () => {
  const project = makeFolder();
  expect(exits(await project.cli('inbox'), 0).stdout).toBe('Nothing waits for you.\n');
  exits(await project.cli('inbox', 'typo'), 2);
});

test('an accepted counter-proposal joins the task, and the gate still judges the work', async () => {
  const model = await serveModel({
    worker: ({ task, nth }) => (task.includes('operator accepts') ? [accept, done()] : decline(nth ? '' : 'ONLY-DOCS')),
  });
  const project = makeProject(model, [work({ verify: gate('false', { max_attempts: 2 }) })]);
  exits(await project.run(), 2);
  expect((await inbox(project)).items).toMatchObject([{ reason: 'TOO-WIDE', counter_proposal: 'ONLY-DOCS' }]);
  await answerOnly(project, 'decline', 'accept');
  exits(await project.resume(), 2);
  expect(model.requests.at(-1)?.task).toContain('ONLY-DOCS');
  expect(project.events('phase_done').at(-1).halt.stop).toBe('gate_failed');
  expect((await inbox(project)).items).toMatchObject([{ kind: 'halt', stop: 'gate_failed' }]);
});

test('a decline without a counter-proposal takes only a reply, and only one', async () => {
  const model = await serveModel({ worker: ({ task }) => (task.includes('GO-ON') ? [accept, done()] : decline()) });
  const project = makeProject(model, [work()]);
  exits(await project.run(), 2);
  const answer = (...flags: string[]) => project.cli('answer', project.runId(), 'build', ...flags);
  for (const flags of [[], ['--accept'], ['--reply', ' '], ['--accept', '--reply', 'x']])
    exits(await answer(...flags), 2);
  exits(await answer('--reply', 'GO-ON'), 0);
  exits(await answer('--reply', 'again'), 2);
  exits(await project.resume(), 0);
  expect(project.events('decline_answered')).toMatchObject([{ accepted: false }]);
});

test("a packet's decline waits once the orchestrator has given up", async () => {
  const model = await serveModel({ orchestrator: plan(packet('a')), worker: decline('SPLIT-IT') });
  const project = delegating(model, { max_replans: 0, verify: gate('true') });
  exits(await project.run(), 2);
  await answerOnly(project, 'decline', 'reply');
  await project.resume();
  expect(model.of('orchestrator').at(-1)?.task).toContain('The operator replies');
});

test.each([
  ['approve', 0, 'bob'],
  ['deny', 2, 'alice'],
])('%s of a change request reaches the next visit', async (action, code, owner) => {
  const model = await serveModel({
    worker: ({ system }) =>
      system.includes('You are bob')
        ? [accept, request('a.txt'), shell('echo bob > a.txt'), done()]
        : [accept, write('a.txt', 'alice\n'), done()],
  });
  const project = makeProject(model, [work(), work({ name: 'next', agent: 'bob', verify: gate('grep bob a.txt') })]);
  exits(await project.run(), 2);
  exits(await project.resume(), 2);
  expect((await project.cli('inbox')).stdout).not.toMatch(/^ *To approve: rm/m);
  await answerOnly(project, 'change_request', action, '--note MY-NOTE');
  exits(await project.resume(), code);
  expect(model.requests.at(-1)?.task).toContain('MY-NOTE');
  expect(project.read('workspace/a.txt')).toBe(`${owner}\n`);
});

test('a request for a lane offers no approval, and one that is given names the lane and edits nothing', async () => {
  const ledger = 'schema_version: 1\nlanes:\n  operator: ["ops/*"]\n';
  const model = await serveModel({ worker: [accept, request('ops/a'), done()] });
  const project = makeProject(model, [work({ verify: gate('false') })], { 'OWNERSHIP.yaml': ledger });
  exits(await project.run(), 2);
  const [{ ref, barred, answers }] = (await inbox(project)).items;
  expect([barred, answers]).toMatchObject(['operator_lane_denied', [{ action: 'deny' }]]);
  expect((await project.cli('approve', project.runId(), ref)).stdout).toContain('Edit the lane ops/*');
  expect(project.read('OWNERSHIP.yaml')).toBe(ledger);
  expect(exits(await project.cli('approve', project.runId(), 'CR-NONE'), 2).stderr).toContain('no proposal, change');
});

test.each(['approve', 'deny'])('a maiden voyage goes on %s', async (action) => {
  await answerOnly((await stageVoyage()).project, 'maiden_voyage', action);
});

test('a held plan is listed', async () => {
  const model = await serveModel({ orchestrator: plan(packet('a')), worker: workers() });
  const project = delegating(model, { review_plan: true, verify: gate('true') });
  exits(await project.run(), 2);
  await answerOnly(project, 'plan', 'approve');
});

test('a run of do is listed from its repository, and takes a policy from there', async () => {
  const model = await serveModel({ orchestrator: plan(packet('a')) });
  const project = makeFolder();
  project.write({ 'policy.yaml': { schema_version: 1 } });
  const commit = 'git init -q && git add . && git -c user.name=T -c user.email=t@example.invalid commit -qm Start';
  execFileSync('sh', ['-c', commit], { cwd: project.root, env: project.env });
  const flags = ['--model', 'm', '--base-url', model.url, '--review-plan', '--approval-policy', 'policy.yaml'];
  expect(exits(await project.cli('do', 'Make a', ...flags), 2).stderr).not.toContain('cannot be used');
  await answerOnly(project, 'plan', 'deny');
});

test('dissent waits until it is arbitrated', async () => {
  const project = makeProject(await serveModel(), [
    { name: 'decide', mode: 'adversarial', task: 'Which?', positions: [{ agent: 'alice' }, { agent: 'bob' }] },
  ]);
  exits(await project.run(), 2);
  expect(project.has((await inbox(project)).items[0].record)).toBe(true);
  await answerOnly(project, 'arbitration', 'decide');
});

test('a networked command is in doubt only once its run has died', async () => {
  const model = await serveModel({ worker: [accept, shell('touch began; sleep 60'), done()] });
  const project = makeProject(model, [work({ allow_network: true })]);
  const running = project.run();
  await vi.waitFor(() => expect(project.has('workspace/began')).toBe(true), { timeout: 25_000 });
  expect((await inbox(project)).items).toEqual([]);
  running.child.kill('SIGKILL');
  await running;
  await answerOnly(project, 'outcome_unknown', 'skip');
});

test('a broken chain is named, offers nothing, and hides no other run', async () => {
  const project = makeProject(await serveModel({ worker: decline() }), [work()]);
  exits(await project.run(), 2);
  const id = project.runId();
  project.write({ [project.logPath()]: project.read(project.logPath()).replace('TOO-WIDE', 'too-wide') });
  exits(await project.run(), 2);
  expect(await inbox(project)).toMatchObject({ items: [{ run_id: project.runId() }], broken: [{ run_id: id }] });
  expect((await project.cli('inbox', id)).stdout).not.toContain('harnessie answer');
  exits(await project.cli('answer', id, 'build', '--reply', 'x'), 2);
});
