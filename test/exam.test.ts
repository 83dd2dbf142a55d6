/** The exam in process, with a scripted model and real sandboxed probes. */
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keys } from '../src/core/steps.ts';
import { runLoop, SCRIPT_FILE, withAgents, withFixture, writeProject } from '../src/evals/fixture.ts';
import { setExam } from '../src/gate/exam.ts';
import { runProbes } from '../src/gate/probes.ts';
import { askVerifier, isRefuted } from '../src/gate/verifier.ts';
import { standaloneGrant } from '../src/policy/authority/grant.ts';

const GOAL = 'make add print the sum, and drop the old greeting';
const OLD = 'echo noise >&2; printf "%s\\r\\n" $(($1 - $2))\n';
const key = keys.verification();
const probe = (command, expected, fields = {}) => ({ claim: 1, command, expect: expected, ...fields });
const submit = (...probes) => ({ tool: 'submit_exam', args: { claims: ['add prints the sum'], probes } });
const examiner = (...turns) => ({ when: { role: 'examiner' }, turns });
const verifier = (attempt, ...turns) => ({ when: { role: 'verifier', attempt }, turns });
const verdict = (fields = {}, status = 'met', evidence = 'seen') => ({
  tool: 'submit_verdict',
  args: { claims: [{ claim: 'sum', status, evidence }], ...fields },
});
const SUM = probe('sh add.sh 7011 -4', '7007');

function withExam(script, work, shell: 'any' | string[] = 'any') {
  return withFixture({ env: process.env }, 'exam', (fixture) => {
    writeProject(fixture, [], { [SCRIPT_FILE]: script, 'workspace/add.sh': OLD, 'workspace/hi.sh': 'echo hello\n' });
    return withAgents(fixture, async (run) => {
      const role = run.project.roles.get('code-verifier');
      const grant = { ...standaloneGrant(run.project.tools, role, 'p'), shell };
      const { origin } = run.workdir;
      const old = (await run.workdir.look()).hash;
      const shared = { role, grant, taskClass: 'verify', maxSteps: 6 };
      const set = (fields = {}) =>
        setExam(run, { ...shared, key, checkGrant: grant, goal: GOAL, checks: [], tree: old, origin, ...fields });
      async function judge(exam, attempt, files = {}, withdrawn = []) {
        for (const [path, text] of Object.entries(files)) fs.writeFileSync(join(origin, path), text);
        const tree = (await run.workdir.look()).hash;
        const round = { key: keys.attempt(key, attempt), tree, origin };
        const probes = await runProbes(run, { ...round, exam, grant });
        const terms = { ...shared, task: GOAL, criteria: '', claims: [], author: 'operator', exam };
        const given = { attempt, base: old, checks: [], weakening: [], proofs: 'proofs', label: `${attempt}` };
        return askVerifier(run, terms, { ...round, ...given, probes, withdrawn });
      }
      const logged = (kind) => fixture.events.filter((event) => event.kind === kind);
      await work({ run, set, judge, logged, folder: join(fixture.root, 'runs/exam') });
    });
  });
}

test('a failing probe blocks until the work is mended or it is withdrawn, and the worker learns nothing of it', () => {
  const greeting = probe('sh hi.sh', 'hello', { basis: 'old' });
  const guess = probe('echo never', 'a guess', { basis: 'guess' });
  const withdraw = (reason) => verdict({ withdrawn: [{ probe: 2, reason }] });
  const conversations = [
    examiner(submit(SUM, greeting, guess)),
    verifier(1, verdict()),
    verifier(2, verdict({}, 'unmet', 'It subtracts: sh add.sh 7011 -4 gave 7015, not 7,007.')),
    verifier(3, withdraw('it no longer matters'), withdraw('the goal says "Drop the old greeting"')),
    verifier(4, { tool: 'task_complete', args: { report: '{"passed": true, "reasons": "all is well"}' } }),
    verifier(5, { tool: 'task_complete', args: { report: '{"passed": true, "reasons": "all is well"}' } }),
  ];
  return withExam({ conversations }, async ({ set, judge, logged, folder }) => {
    const exam = await set();
    expect(exam.probes.map(({ passedBefore }) => passedBefore)).toEqual([false, true, false]);
    expect(await set()).toEqual(exam);
    expect(logged('role_start').map(({ role_kind }) => role_kind)).toEqual(['examiner']);

    const agreed = await judge(exam, 1);
    expect(agreed).toMatchObject({ kind: 'rejected', blocking: [1], evidence: expect.stringContaining('Claim 1') });
    expect(isRefuted(agreed, exam.claims)).toBe(true);
    expect(fs.readFileSync(join(folder, agreed.proof), 'utf8')).toMatch(/Expected: 7007\nPrinted: 7015/);

    const { evidence } = await judge(exam, 2);
    expect(evidence).toContain('1. [unmet] sum: It subtracts: [hidden] gave [hidden], not [hidden].');

    const passed = await judge(exam, 3, { 'add.sh': OLD.replace('-', '+'), 'hi.sh': '' });
    expect(passed).toMatchObject({ kind: 'met', withdrawn: [{ probe: 2, reason: expect.stringContaining('Drop') }] });
    expect(logged('refusal')).toMatchObject([{ detail: expect.stringContaining('words of the goal') }]);

    expect(await judge(exam, 4)).toMatchObject({ kind: 'rejected', blocking: [2] });
    expect(await judge(exam, 5, {}, passed.withdrawn)).toMatchObject({ kind: 'met', withdrawn: passed.withdrawn });
  });
});

test('broken probes are sent back twice and then dropped, and no probe sees what another left', () => {
  const sound = [
    probe('rm add.sh; cat in/put; touch left', 'given', { files: { 'in/put': 'given' } }),
    probe('ls', 'add.sh\r\nhi.sh'),
    probe('./bin/new-tool', 'missing behaviour'),
  ];
  const broken = [
    [probe('echo 1', '1', { claim: 2 }), /from 1 to 1/],
    [probe('true', ' '), /expects nothing/],
    [probe('od -An -N8 -x /dev/urandom', '1'), /varies/],
    [probe('sh add.sh 5 1', '6', { basis: 'old' }), /on the old code it printed "4"/],
    [probe('no-such-program', '1'), /needs no-such-program/],
    [probe('echo "open', '1'), /does not parse/],
    [probe('node -p "1 +* 2"', '1'), /does not parse/],
    [probe('sh add.sh', '1', { files: { 'add.sh': 'echo 1' } }), /would replace/],
    [probe('echo 1', '1', { files: { '../out': '' } }), /plain relative path/],
  ];
  const turn = submit(...sound, ...broken.map(([each]) => each));
  return withExam({ conversations: [examiner(turn, turn, turn)] }, async ({ set, logged }) => {
    const exam = await set({ claims: ["the operator's claim"] });
    expect(exam.claims).toEqual(["the operator's claim"]);
    expect(exam.probes.map(({ passedBefore }) => passedBefore)).toEqual([true, true, false]);
    expect(logged('refusal')).toHaveLength(2);
    const dropped = broken.map(([, reason]) => ({ reason: expect.stringMatching(reason) }));
    expect(logged('exam_set')).toMatchObject([{ dropped }]);
  });
});

test('a shell allowlist binds probes too', () =>
  withExam(
    { conversations: [examiner(submit(SUM), submit(probe('cat hi.sh', 'echo hello')))] },
    async ({ set, logged }) => {
      expect((await set()).probes).toMatchObject([{ passedBefore: true }]);
      expect(logged('refusal')).toMatchObject([{ detail: expect.stringContaining('Allowed programs: cat') }]);
    },
    ['cat'],
  ));

const regressed = verdict({ regressions: [{ what: 'negatives throw', evidence: 'ran it' }] });
test.each([
  ['a queue', { script: [regressed] }],
  ['a conversation for the verifier', { conversations: [{ when: { agent: 'code-verifier' }, turns: [regressed] }] }],
])('a script with only %s sets no exam, and its regression fails the work', (_, script) =>
  withExam(script, async ({ run, set, logged }) => {
    expect(await set()).toBeUndefined();
    expect(logged('exam_missing')).toMatchObject([{ stop: 'complete' }]);
    const role = run.project.roles.get('code-verifier');
    const terms = { role, grant: standaloneGrant(run.project.tools, role, 'p'), maxSteps: 2, task: GOAL, criteria: '' };
    const given = { key, attempt: 1, tree: (await run.workdir.look()).hash, origin: run.workdir.origin };
    const finding = await askVerifier(run, { ...terms, claims: [] }, { ...given, checks: [], weakening: [] });
    expect(finding).toMatchObject({ kind: 'rejected', evidence: 'Regression: negatives throw: ran it' });
    expect(isRefuted(finding, [])).toBe(true);
  }),
);

test.each([
  ['refusal', undefined],
  ['error', expect.objectContaining({ kind: 'halt', stop: 'model_error' })],
])('an examiner whose turns end in %s', (stop_reason, expected) =>
  withExam({ conversations: [examiner({ stop_reason }, { stop_reason })] }, async ({ set }) => {
    expect(await set()).toEqual(expected);
  }),
);

test.each([
  ['orchestrator', 'run_shell'],
  ['worker', 'submit_exam'],
  ['examiner', 'submit_verdict'],
])('the %s is told that %s is not for its role', (kind, tool) =>
  withExam({ conversations: [{ when: { role: kind }, turns: [{ tool }] }] }, async ({ run, logged }) => {
    await runLoop(run, { key, role: { name: kind, kind, prompt: '' }, task: 't', consent: false, maxSteps: 1 });
    expect(logged('refusal')).toMatchObject([{ error: 'authority_insufficient' }]);
  }),
);
