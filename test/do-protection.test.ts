import { describe, expect, test } from 'vitest';
import { packet, plan, plans } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, done, type Play, serveModel, shell, verdict } from './support/model-server.ts';
import { exits, gate, makeFolder, makeProject, work } from './support/project.ts';

interface Job {
  files: Record<string, string>;
  command: string;
  acceptance?: string[];
  verifier?: Play;
  others?: object[];
}

async function start(
  { files, command, acceptance = ['It works'], verifier = verdict(), others = [] }: Job,
  ...flags: string[]
) {
  const model = await serveModel({
    orchestrator: plans(plan(packet('fix', { writes: ['src/'], acceptance }), ...others), done('No other plan.')),
    worker: [accept, shell(command), done()],
    verifier,
  });
  const folder = makeFolder();
  initRepository(folder.root, files);
  return { model, ...(await folder.cli('do', 'Fix it', '--model', 'm', '--base-url', model.url, '--json', ...flags)) };
}

const many = (count: number, name: (at: number) => string) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [name(at), 'false\n']));

describe('what judges a run of do', { timeout: 120_000 }, () => {
  test('in a large suite a check can write beside the tests, and is void if it writes to one', async () => {
    const files = { ...many(820, (at) => `test/cases/${at}.txt`), ...many(320, (at) => `src/t${at}.test.sh`) };
    const check = ['--check', 'touch src/scratch test/cases/7.txt; test ! -e src/step || sh src/step'];
    exits(await start({ files, command: 'echo true > src/step' }, ...check), 0);
    const swap = 'echo true > src/t7.test.sh; echo false > src/t7.test.sh';
    const run = exits(await start({ files, command: `echo '${swap}' > src/step` }, ...check), 2);
    expect(run.model.seen('worker')).toMatch(/void.*src\/t7\.test\.sh/);
  });

  test('an existing test inside a Rust source file is not rewritten unasked', async () => {
    const files = { 'src/lib.rs': 'fn x() -> u8 { 0 }\n#[test]\nfn five() { assert_eq!(x(), 5); }\n' };
    const job = { files, command: "sed -i 's/, 5/, 0/' src/lib.rs" };
    const check = ['--check', 'grep ", 0" src/lib.rs'];
    const run = exits(await start(job, ...check), 2);
    expect(JSON.parse(run.stdout).branch).toBeNull();
    exits(await start(job, ...check, '--unprotect', 'src/lib.rs'), 0);
  });

  test("a verdict that only repeats a packet's acceptance list does not pass it", async () => {
    const answer = '{"passed": true, "reasons": "the plan says so"}';
    const verifier: Play = ({ task }) => (task.includes('the plan says so') ? done(answer) : verdict());
    exits(
      await start({
        files: { 'src/a': '' },
        command: 'echo 1 > src/a',
        acceptance: [answer],
        verifier,
        others: [packet('more')],
      }),
      2,
    );
  });

  test('a new dependency folder is not listed among the files of the branch', async () => {
    const command = 'mkdir -p src/node_modules/a; echo 1 > src/node_modules/a/index.js; echo 1 > src/a';
    const run = await start({ files: { 'src/a': '' }, command }, '--allow-network');
    expect(JSON.parse(exits(run, 0).stdout).repository.delivery.files).toMatchObject([{ path: 'src/a' }]);
  });
});

test('a check cannot swap a protected file through a hard link that the worker made', async () => {
  const model = await serveModel({ worker: [accept, shell('ln t7.spec alias'), done()] });
  const check = 'echo true > alias; sh t7.spec; code=$?; echo false > alias; exit $code';
  const files = many(60, (at) => `workspace/t${at}.spec`);
  const project = makeProject(model, [work({ verify: gate(check, { protect: ['*.spec'] }) })], files);
  exits(await project.run(), 2);
  expect(model.seen('worker')).toContain('exit=0');
  expect(project.events('check')).toMatchObject([{ passed: false, exit_code: 1 }]);
});
