import { expect, test } from 'vitest';
import { canClaim, confinementRoots, decideLink, decideWrite, laneSealsFolder } from './ownership.ts';

const lanes = {
  operator: ['cfg/prod/*', 'src/frozen.ts'],
  agent: new Map([
    ['alice', ['src/ui/*']],
    ['bob', ['src/*']],
  ]),
  collaborative: ['notes/*', 'src/*'],
};
const ledger = {
  lanes,
  claims: new Map(['[a].txt', 'caf\u00e9', 'notes/a', 'src/ui/a'].map((path) => [path, 'bob'])),
};

test.each([
  ['bob', 'src/frozen.ts', false, 'operator_lane', 'operator', 'operator_reassignment'],
  ['operator', 'cfg/prod/a', false, 'operator_lane', 'operator', 'operator_reassignment'],
  ['bob', 'src/ui/a', false, 'agent_lane', 'alice', 'request_change'],
  ['alice', 'src/ui/a', true, 'agent_lane', 'alice', null],
  ['alice', 'src/a', false, 'agent_lane', 'bob', 'request_change'],
  ['alice', 'notes/a', true, 'collaborative_lane', null, null],
  ['alice', '[a].txt', false, 'first_writer', 'bob', 'request_change'],
  ['alice', 'cafe\u0301', false, 'first_writer', 'bob', 'request_change'],
  ['bob', '[a].txt', true, 'first_writer', 'bob', null],
  ['alice', 'a.txt', true, 'unowned', null, null],
])('%s writing %s', (agent, path, allowed, source, owner, remedy) => {
  expect(decideWrite(ledger, agent, path)).toMatchObject({ allowed, source, owner, remedy });
});

test.each([
  ['**/*.lock', 'yarn.lock', 'yarn.locker'],
  ['tests', 'tests/unit/a.py', 'tests2/a.py'],
  ['frozen/', 'frozen/a', 'src/frozen/a'],
  ['*.{js,ts}', 'a.ts', 'a.tsx'],
  ['app/[id]/*', 'app/[id]/page.tsx', 'app/page.tsx'],
])('the operator lane %s holds %s, and not %s', (pattern, held, free) => {
  const own = { ...ledger, lanes: { ...lanes, operator: [pattern] } };
  expect([held, free].map((path) => decideWrite(own, 'bob', path).allowed)).toEqual([false, true]);
});

test('a link may not stand on the way to a denied lane', () => {
  const links = ['cfg', 'cfg/dev', 'src/ui/deep', 'src', '[a].txt'];
  expect(links.map((path) => decideLink(ledger, 'alice', path).allowed)).toEqual([false, true, true, false, false]);
});

test('a folder is sealed only when no earlier lane lets the agent into it', () => {
  const folders = ['cfg', 'cfg/prod', 'src', 'src/db', 'notes'];
  expect(folders.filter((path) => laneSealsFolder(lanes, 'alice', path))).toEqual(['cfg/prod', 'src/db']);
  expect(folders.filter((path) => laneSealsFolder(lanes, 'carol', path))).toEqual(['cfg/prod', 'src', 'src/db']);
});

test('confinement roots collapse, and a glob without a root takes the workspace', () => {
  expect(confinementRoots(ledger, 'alice')).toEqual(['[a].txt', 'caf\u00e9', 'cfg/prod', 'notes/a', 'src']);
  expect(confinementRoots({ ...ledger, lanes: { ...lanes, operator: ['*.lock'] } }, 'bob')).toEqual(['']);
});

test('only a name that the schema takes can be claimed', () => {
  expect(['a b', '*', ' a', 'a ', 'a\\b', 'a\nb', '\ud800', ''].filter(canClaim)).toEqual(['a b', '*']);
});
