import { expect, test } from 'vitest';
import { accept, call, done, serveModel, write } from './support/model-server.ts';
import { exits, gate, makeProject, work } from './support/project.ts';

const testOf = (name: string) =>
  `require('node:test')('${name} is one', (t) => { global.t = t; require('node:assert').equal(require('./${name}.js'), 1); });\n`;
const files = (...names: string[]) =>
  Object.fromEntries(
    names.flatMap((name) => [
      [`workspace/${name}.js`, 'module.exports = 0;\n'],
      [`workspace/${name}.test.js`, testOf(name)],
    ]),
  );
const FIXED = 'module.exports = 1;\n';

test('a plain phase with evidence refuses silenced tests, and passes the mended work', async () => {
  const probes = [{ claim: 1, command: `node -p "require('./a.js')"`, expect: '1' }];
  const model = await serveModel({
    worker: [accept, ({ nth }) => write('a.js', nth < 3 ? 'process.exit(0);\n' : FIXED), done()],
    examiner: call('submit_exam', { claims: ['a is one'], probes }),
  });
  const settings = { max_attempts: 2, verifier: 'judge', evidence: true, allow_failing: ['b is one'] };
  const project = makeProject(model, [work({ verify: gate('node --test', settings) })], files('a', 'b'));
  exits(await project.run(), 0);
  expect(project.events('gate_verdict')).toMatchObject([{ passed: false }, { passed: true }]);
  expect(project.events('evidence_shown')).toMatchObject([
    { claims: [{ probes: [1] }], excused: [{ by: 'operator' }] },
  ]);
});

test.each([
  ['lands when its tests pass together', FIXED, 0],
  ['lands nothing when a mended test fails again', "module.exports = 1 + require('./a.js');\n", 2],
  ['lands nothing when the members together silence a test', `if (require('./a.js')) process.exit(0);\n${FIXED}`, 2],
  ['lands nothing when the members together skip a test', `if (require('./a.js')) t.skip();\n${FIXED}`, 2],
])('a merging group with evidence %s', async (_, second, code) => {
  const edit = ({ task }: { task: string }) => (task.includes('Mend a') ? write('a.js', FIXED) : write('b.js', second));
  const member = (name: string) =>
    work({
      name,
      task: `Mend ${name}`,
      parallel: 'g',
      merge: true,
      verify: gate(`node --test ${name}.test.js`, { evidence: true }),
    });
  const model = await serveModel({ worker: [accept, edit, done()] });
  const project = makeProject(model, [member('a'), member('b')], files('a', 'b'));
  exits(await project.run(), code);
  expect(project.read('workspace/a.js') === FIXED).toBe(code === 0);
});
