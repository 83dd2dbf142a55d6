import { expect, test } from 'vitest';
import type { LoggedEvent } from '../core/events.ts';
import { migrateEvent } from '../core/format-1.ts';
import { emptyState, foldEvent } from '../core/state.ts';
import { emptyHistory, foldHistory } from './history.ts';
import { type Folded, viewRun } from './view.ts';

const phase = 'work';
const opened = [
  { kind: 'run_configured', format_version: 1, workflow: 'w', goal: 'g' },
  { kind: 'workflow_start', name: 'w', phases: [phase] },
  { kind: 'phase_start', phase, visit: 1 },
];
const done = [
  { kind: 'phase_done', phase, visit: 1, status: 'passed' },
  { kind: 'workflow_done', statuses: { work: 'passed' } },
];

function view(events: object[], found: Partial<Folded> = {}) {
  const [state, history] = [emptyState(), emptyHistory()];
  for (const [at, fields] of [...opened, ...events].entries()) {
    const event = { ts: at, seq: at + 1, prev: '', ...fields } as LoggedEvent;
    foldEvent(state, event);
    foldHistory(history, event);
  }
  const head = { seq: history.events, sha256: '' };
  return viewRun({
    runId: 'r',
    folder: '/r',
    state,
    history,
    head,
    sealed: true,
    faults: [],
    holder: 'none',
    ...found,
  });
}

// These keys say nothing, so the structure can come only from fields and order.
const role = (key: string, role_kind: string, attempt: number, packet?: string) => {
  return { kind: 'role_start', key: `${key}/opening`, phase, packet, role_kind, attempt };
};
const turn = (key: string, usd: number) => ({ kind: 'model_turn', key: `${key}/turn`, phase, usd, tokens: 1 });
const check = (purpose: string, attempt: number, packet?: string) => {
  return { kind: 'check', key: 'c', phase, packet, purpose, attempt };
};
const verdict = (passed: boolean, attempt: number, packet?: string) => {
  return { kind: 'gate_verdict', key: 'v', phase, packet, passed, attempt };
};
const plan = (number: number) => ({ kind: 'plan_submitted', phase, plan: number, packets: [], kept: [] });
const start = (packet: string, number: number) => ({ kind: 'packet_start', phase, packet, plan: number });

test('attempts are told apart by their fields, also when packets work at once', () => {
  const { attempts } = view([
    check('baseline', 0),
    { kind: 'baseline', phase, passed: true, failed: [] },
    ...[role('o1', 'orchestrator', 1), plan(1), start('a', 1), start('b', 1)],
    ...[role('a1', 'worker', 1, 'a'), role('b1', 'worker', 1, 'b'), turn('a1', 1), turn('b1', 2)],
    ...[check('work', 1, 'a'), verdict(false, 1, 'a'), role('a2', 'worker', 2, 'a'), verdict(true, 1, 'b')],
    ...[verdict(true, 2, 'a'), check('merged', 1), role('v1', 'verifier', 1), turn('v1', 4), verdict(false, 1)],
    ...[role('o2', 'orchestrator', 2), plan(2), check('merged', 2), verdict(true, 2), check('new_tests', 0)],
  ]);
  expect(attempts.map(({ node, title, outcome, usd }) => [node, title, outcome, usd])).toEqual([
    ['work/(plan)', 'Checks before any work', 'done', 0],
    ['work/(plan)', 'Orchestrator', 'unfinished', 0],
    ['work/a', 'Attempt 1', 'failed', 1],
    ['work/b', 'Attempt 1', 'passed', 2],
    ['work/a', 'Attempt 2', 'passed', 0],
    ['work/(merge)', 'Merged gate 1', 'failed', 4],
    ['work/(plan)', 'Orchestrator, plan 2', 'unfinished', 0],
    ['work/(merge)', 'Merged gate 1, plan 2', 'passed', 0],
    ['work/(merge)', 'New tests on the old code, plan 2', 'done', 0],
  ]);
});

test('an attempt goes on across a resume, and ends with its visit', () => {
  const resumed = [role('w1', 'worker', 1), ...opened, check('work', 1)];
  const { attempts } = view([...resumed, { kind: 'phase_start', phase, visit: 2 }, role('w2', 'worker', 1)]);
  expect(attempts.map(({ title, steps }) => [title, steps])).toEqual([
    ['Attempt 1', 2],
    ['Attempt 1, visit 2', 1],
  ]);
});

test.each([
  ['baseline', 'work/visit-1/baseline/check-test', 0],
  ['new_tests', 'work/visit-1/new-tests-0a1b2c3d/check-test', 0],
  ['merged', 'work/visit-1/plan-1/gate-1/check-test', 1],
  ['merged', '(both)/landing-4-9/check-test', 0],
  ['work', 'work/visit-1/plan-1/packet-baseline/attempt-1/round-1/check-test', 1],
  ['work', 'baseline/visit-1/attempt-1/round-1/check-test', 1],
])('a check of format 1 was for %s at %s', (purpose, key, attempt) => {
  expect(migrateEvent({ kind: 'check', key, attempt } as LoggedEvent)).toMatchObject({ purpose });
});

test.each<[string, string | null, object[], Partial<Folded>]>([
  ['passed', null, done, {}],
  ['running', 'harnessie report r', done, { holder: 'writing' }],
  ['running', 'harnessie report r', [], { holder: 'leased' }],
  ['interrupted', 'harnessie resume r', [], {}],
  ['broken', 'harnessie audit r', done, { faults: ['line 2 was changed'] }],
])('a run that is %s is followed by %s', (status, next, events, found) => {
  expect(view(events, found)).toMatchObject({ status, next });
});

test('a visit that continues the work of another version says so', () => {
  expect(view([]).notes).toEqual([]);
  expect(view([{ kind: 'phase_start', phase, visit: 2, continues: 1 }]).notes).toEqual([
    expect.stringContaining('Another version of Harnessie began work'),
  ]);
});

test('a seat is named by its fields, which format 1 had only in its key', () => {
  const start = { kind: 'role_start', phase, role_kind: 'worker', attempt: 1 };
  const older = migrateEvent({ ...start, key: 'work/visit-1/contest-1/round-2/bob/opening' } as LoggedEvent);
  const { attempts } = view([...opened, { ...start, key: 'any/opening', seat: 'alice', round: 0 }, older]);
  expect(attempts.map(({ title }) => title)).toEqual(['alice: position', 'bob: rebuttal 2']);
});

const none = { changed: 0, paths: [] };
const some = (...paths: string[]) => ({ changed: paths.length, paths });
const shown = (fields: object = {}) => ({
  kind: 'evidence_shown',
  phase,
  tree: 't',
  claims: [{ claim: 'It adds', tests: ['a.js > adds'], checks: [], probes: [] }],
  unverified: false,
  exam: 'set',
  before: { passed: 0, failed: 1, skipped: 0 },
  after: { passed: 1, failed: 0, skipped: 0 },
  ...{ withdrawn: [], flaky: [], excused: [], exit_code_only: [], holds: [] },
  ...{ mended: none, needed: none, idle: none, skipped: none, unreported: none, changed_tests: none, unguarded: none },
  ...fields,
});
const passedWith = (fields: object = {}) => [
  { ...done[0], assurance: { checks: 1, verdict: 'claims', attempts: 1, tree: 't', ...fields } },
  ...done.slice(1),
];
const words = (events: object[]) =>
  view(events)
    .evidence.map(({ text, detail }) => [text, detail].filter(Boolean).join(' / '))
    .join('\n');
const hold = { kind: 'work_held', phase, ref: 'HW-1', reasons: ['unrun_tests'], tests: [], excused: [], proof: 'p' };
const haltedOn = (stop: string, advice: object) => [
  { kind: 'phase_done', phase, visit: 1, status: 'needs_approval', halt: { stop, summary: '', advice } },
  { kind: 'workflow_done', statuses: { work: 'needs_approval' } },
];
const held = [shown({ holds: ['unrun_tests'] }), hold, ...haltedOn('work_held', { kind: 'review_held', ref: 'HW-1' })];

test('a plain pass says what shows each claim, and no more', () => {
  expect(words([shown(), ...passedWith()]).split('\n')).toEqual([
    'Tests before: 0 passed, 1 failed. After: 1 passed.',
    'It adds / Went from failing to passing: test "a.js > adds"',
  ]);
});

test.each<[object, RegExp]>([
  [{ claims: [{ claim: 'c', tests: [], checks: [], probes: [2] }] }, /passing: probe 2/],
  [{ claims: [{ claim: 'c', tests: [], checks: [], probes: [] }] }, /Only the verifier's word/],
  [{ claims: [{ claim: 'c', tests: [], checks: [], probes: [], guards: [2] }] }, /before and after the work: probe 2/],
  [{ withdrawn: [{ probe: 1, reason: 'I erred' }] }, /withdrew probe 1: I erred/],
  [{ exam: 'missing' }, /no exam: the model gave none/],
  [{ exam: 'off' }, /no exam: .*--no-exam/],
  [{ excused: [{ id: 'db', by: 'operator' }] }, /as you allowed: db/],
  [{ excused: [{ id: 'db', by: 'orchestrator' }] }, /by the orchestrator: db/],
  [{ flaky: ['dice'] }, /Flaky.*: dice/],
  [{ skipped: some('later') }, /skipped: later/],
  [{ idle: { changed: 3, paths: ['idle'] } }, /also pass on the old code: idle and 2 more/],
  [{ unreported: some('b.test.js') }, /no check reported: b.test.js/],
  [{ exit_code_only: ['make'] }, /Only the exit code .*`make`/],
  [{ unguarded: some('snap.json') }, /unnoticed: snap.json/],
  [{ changed_tests: some('a.js'), holds: ['changed_tests'] }, /You approved that: a.js/],
])('evidence of %j is named', (fields, expected) => {
  expect(words([shown(fields), ...passedWith()])).toMatch(expected);
});

test('dropped probes and what the checkout lent are named', () => {
  const exam = { kind: 'exam_set', phase, claims: [], probes: [], dropped: [{ claim: 1, reason: 'it hangs' }] };
  const lent = { kind: 'copies_lent', products: some('a.so'), included: some('.env'), dependencies: none };
  expect(words([exam, lent, shown(), ...passedWith()])).toMatch(/dropped: it hangs\n.*included.*: .env\n.*: a.so$/);
});

test('evidence holds only for the tree that passed', () => {
  expect(view([shown(), ...passedWith({ tree: 'other' })]).phases).toMatchObject([{ shown: null, claims: [] }]);
});

test('work that nothing runs is unverified in its phase, its attempt and its evidence', () => {
  const judged = [check('work', 1), shown({ unverified: true }), verdict(true, 1)];
  expect(view([...judged, ...passedWith({ unverified: true })])).toMatchObject({
    phases: [{ unverified: true }],
    attempts: [{ outcome: 'unverified' }],
    evidence: expect.arrayContaining([{ tone: 'warn', text: expect.stringContaining('unverified') }]),
  });
});

test('held work is offered only while its phase waits on it', () => {
  expect(view(held)).toMatchObject({ next: 'harnessie approve r HW-1', items: [{ kind: 'held_work', ref: 'HW-1' }] });
  const answer = { kind: 'work_answered', phase, ref: 'HW-1', approved: true };
  expect(view([...held, answer])).toMatchObject({ next: 'harnessie resume r', items: [], readyToResume: true });
  expect(view([...held, ...opened]).items).toEqual([]);
  const { items } = view([...held, ...opened, ...haltedOn('budget', { kind: 'try_again' })]);
  expect(items).toMatchObject([{ kind: 'halt', stop: 'budget' }]);
});

test("a sole packet's attempt holds its whole gate, across a hold, and the exam is no attempt at the work", () => {
  const rows = ['work', 'originals', 'repeat', 'new_tests', 'blind_spot'].map((purpose) => check(purpose, 1));
  const waiting = [
    ...[check('baseline', 0), { kind: 'baseline', phase, passed: true, failed: [] }, role('o', 'orchestrator', 1)],
    ...[{ ...plan(1), packets: [{ id: 'a' }] }, role('e', 'examiner', 1), start('a', 1), role('w', 'worker', 1, 'a')],
    ...[...rows, role('v', 'verifier', 1), turn('v', 4), ...held],
  ];
  expect(view(waiting).attempts.at(-1)?.outcome).toBe('needs_approval');
  const { attempts } = view([...waiting, ...opened, start('a', 1), verdict(true, 1, 'a'), verdict(true, 1)]);
  expect(attempts.map(({ node, title, usd }) => [node, title, usd])).toEqual([
    ['work/(plan)', 'Checks before any work', 0],
    ['work/(plan)', 'Orchestrator', 0],
    ['work/(plan)', 'Exam', 0],
    ['work/a', 'Attempt 1', 4],
  ]);
  expect(attempts.at(-1)?.outcome).toBe('passed');
});

test('a baseline does not make a phase a delegated one', () => {
  const before = [check('baseline', 0), { kind: 'baseline', phase, passed: true, failed: [] }];
  const { attempts } = view([...before, role('w', 'worker', 1), check('work', 1), verdict(true, 1)]);
  expect(attempts.map(({ node, title }) => `${node}: ${title}`)).toEqual([
    'work: Checks before any work',
    'work: Attempt 1',
  ]);
});
