import { expect, test } from 'vitest';
import { stopOf } from './fixtures/cases.ts';
import { packet, plan, workers } from './support/delegation.ts';
import { accept, call, done, type Play, read, shell, write } from './support/model-server.ts';
import { exits, type TestProject, work } from './support/project.ts';
import { rolesOn, serveTiers } from './support/tiers.ts';

const CANARY = 'CANARY-patient-notes';
const PRIVATE = {
  policies: { private: { ladder: ['local', 'sovereign'], contained: true, data_classes: ['health'] } },
};
const BLIND = ['read_file', 'list_files', 'search_files'];
const writes: Play = [accept, write('notes.txt', CANARY), done(CANARY)];
const intake = (fields: object = {}) => work({ name: 'intake', task: 'INTAKE', cascade: 'private', ...fields });
const talk = (name: string, task: string, fields: object = {}) => ({ name, task, deny_tools: BLIND, ...fields });
const workflow = (phases: object[]) => ({ schema_version: 1, name: 'case', phases });
/** The tier that each phase last ran on. */
const tiersOf = (project: TestProject) =>
  Object.fromEntries(project.events('routing_trace').map(({ phase, tier }) => [phase, tier]));

test('the verifier is rerouted, and a climb stays on the ladder', async () => {
  const tiers = await serveTiers({ worker: writes }, { local: { worker: { text: 'hm' } } });
  const project = tiers.project([intake({ verify: { max_attempts: 4, verifier: 'judge', criteria: 'x' } })], PRIVATE);
  exits(await project.run(), 0);
  expect([tiers.local, tiers.sovereign, tiers.mid].map(rolesOn)).toEqual([['worker', 'verifier'], ['worker'], []]);
  expect(project.events('containment_reroute')).toMatchObject([{ agent: 'judge', from: 'mid', tier: 'local' }]);
  expect(project.events('phase_policy')).toMatchObject([{ policy: 'private', data_classes: ['health'] }]);
});

test.each([
  ['names the policy', []],
  ['inherits it', [intake()]],
])('packets, their verifiers and their orchestrator stay in when the phase %s', async (_, before) => {
  const tiers = await serveTiers({
    orchestrator: plan(packet('a'), packet('b')),
    worker: ({ task }) => (task.includes('INTAKE') ? writes : workers()),
  });
  const delegated = { name: 'build', mode: 'delegate', task: 'Go.', cascade: before.length ? undefined : 'private' };
  const project = tiers.project([...before, delegated, { name: 'after', task: 'Look.' }], PRIVATE);
  await project.run();
  expect(project.events('phase_done').find(({ phase }) => phase === 'build').status).toBe('passed');
  expect(tiersOf(project).after).toBe('local');
  expect(tiers.mid.requests).toEqual([]);
});

test('a report binds its readers and theirs, and an unrelated phase stays put', async () => {
  const tiers = await serveTiers({}, { local: { orchestrator: done(CANARY) } });
  const phases = [talk('a', 'A', { cascade: 'private' }), talk('b', '{a}'), talk('c', '{b}'), work({ name: 'd' })];
  const project = tiers.project(phases, PRIVATE);
  exits(await project.run(), 0);
  expect(tiersOf(project)).toEqual({ a: 'local', b: 'local', c: 'local', d: 'mid' });
  expect(project.events('phase_policy').map((event) => event.inherited_from)).toEqual([undefined, 'a', 'b']);
  expect(tiers.mid.seen()).not.toContain(CANARY);
});

test('files bind whoever can read them, whatever ladder it names', async () => {
  const tiers = await serveTiers({ worker: writes }, { local: { orchestrator: [read('notes.txt'), done()] } });
  const cascade = { policies: { ...PRIVATE.policies, open: { ladder: ['mid'] } } };
  const project = tiers.project(
    [intake(), { name: 'look', task: 'Look.', cascade: 'open' }, talk('blind', 'Hi.')],
    cascade,
  );
  exits(await project.run(), 0);
  expect(tiersOf(project)).toEqual({ intake: 'local', look: 'local', blind: 'mid' });
  expect(tiers.local.seen('orchestrator')).toContain(CANARY);
  expect(tiers.mid.seen()).not.toContain(CANARY);
});

test('in a group, a member in its own folder stays put and sees nothing; readers and later phases are bound', async () => {
  const peek = [accept, read('../intake/notes.txt'), shell('cat ../intake/notes.txt'), done()];
  const tiers = await serveTiers({ worker: writes }, { mid: { worker: peek } });
  const g = { parallel: 'g' };
  const phases = [
    intake(g),
    work({ name: 'own', ...g }),
    { name: 'reader', task: 'Look.', ...g },
    work({ name: 'after' }),
  ];
  const project = tiers.project(phases, PRIVATE);
  project.write({ 'workflow.yaml': { ...workflow(phases), max_parallel: 1 } });
  exits(await project.run(), 0);
  expect(tiersOf(project)).toEqual({ intake: 'local', own: 'mid', reader: 'local', after: 'local' });
  expect(tiers.mid.seen()).not.toContain(CANARY);
});

test('a merging member is bound by a sibling that inherits and starts after it', async () => {
  const tiers = await serveTiers();
  const g = { parallel: 'g', merge: true };
  const phases = [
    talk('a', 'A', { cascade: 'private' }),
    work({ name: 'first', ...g }),
    work({ name: 'second', task: '{a}', ...g }),
  ];
  exits(await tiers.project(phases, PRIVATE).run(), 0);
  expect(tiers.mid.requests).toEqual([]);
});

test.each<[string, object, object[]]>([
  ['the policy is opened', { policies: { private: { ladder: ['mid'] } } }, [intake(), talk('next', '{intake}')]],
  ['the phase drops it', {}, [intake({ cascade: undefined }), talk('next', '{intake}')]],
  ['the phase is removed', {}, [{ name: 'next', task: 'Look.' }]],
])('data stays in on resume after %s', async (_, cascade, phases) => {
  const tiers = await serveTiers({ worker: writes });
  const project = tiers.project([intake(), talk('next', 'Wait.', { task_class: 'arbitration' })], PRIVATE);
  exits(await project.run(), 2);
  project.write({ 'config/cascade.yaml': cascade, 'workflow.yaml': workflow(phases) });
  exits(await project.resume(), 0);
  expect(tiersOf(project).next).toBe('local');
  expect(tiers.mid.requests).toEqual([]);
});

test('a policy made contained during a pause binds the readers of what it had already done', async () => {
  const tiers = await serveTiers({ worker: writes });
  const phases = [intake(), talk('next', '{intake}', { task_class: 'held' })];
  const project = tiers.project(phases, { policies: { private: { ladder: ['local'] } }, reserved: ['held'] });
  exits(await project.run(), 2);
  project.write({ 'config/cascade.yaml': PRIVATE });
  exits(await project.resume(), 0);
  expect(tiers.mid.requests).toEqual([]);
});

test('with no tier left to serve, the phase is refused before dispatch', async () => {
  const tiers = await serveTiers({ worker: writes });
  const sovereign = { policies: { private: { ladder: ['sovereign'], contained: true } } };
  const project = tiers.project([intake(), talk('next', 'Wait.', { task_class: 'arbitration' })], sovereign);
  exits(await project.run(), 2);
  project.write({
    'config/cascade.yaml': {},
    'config/models.yaml': tiers.models({}, { tiers: { mid: tiers.models().tiers.mid } }),
    'workflow.yaml': workflow([work({ name: 'next' })]),
  });
  expect(exits(await project.resume(), 2).stdout).toContain('Put the contained policy "private" back');
  expect(stopOf(project)).toBe('containment');
  expect(tiers.mid.requests).toEqual([]);
});

test('a fallback at an exposed address is skipped for one at a controlled address', async () => {
  const tiers = await serveTiers(
    { worker: [accept, call('list_files'), done()] },
    { local: { worker: { status: 503 } } },
  );
  const fallbacks = [{ base_url: tiers.mid.url }, { base_url: tiers.sovereign.url }];
  const project = tiers.project([intake()], PRIVATE, tiers.models({ local: { fallbacks } }));
  exits(await project.run(), 0);
  expect(project.events('routing_trace')).toMatchObject([{ tier: 'local', alt: 2 }]);
  expect(tiers.mid.requests).toEqual([]);
});

test('a redirect does not carry contained work to another server', async () => {
  const worker: Play = () => ({ status: 307, headers: { location: `${tiers.mid.url}/chat/completions` } });
  const tiers = await serveTiers({}, { local: { worker } });
  exits(await tiers.project([intake()], PRIVATE).run(), 2);
  expect(tiers.mid.requests).toEqual([]);
});
