import { expect, test } from 'vitest';
import { until } from './fixtures/cases.ts';
import { packet, packetOf, plan, workers } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { type Play, serveModel, verdict } from './support/model-server.ts';
import { exits, makeFolder } from './support/project.ts';

async function setUp(ids: string[], worker: Play) {
  const model = await serveModel({ orchestrator: plan(...ids.map((id) => packet(id))), worker, verifier: verdict() });
  const folder = makeFolder();
  initRepository(folder.root, { 'README.md': '' });
  const start = (...flags: string[]) =>
    folder.cli('do', 'Add files', '--model', 'm', '--base-url', model.url, '--check', 'test -f a', ...flags);
  return { ...folder, model, start };
}

test('--max-parallel lets more than four packets run at once', async () => {
  const { model, start } = await setUp([...'abcdef'], async () => {
    await until(() => new Set(model.of('worker').map(packetOf)).size === 6);
    return workers();
  });
  exits(await start('--max-parallel', '6'), 0);
});

test.each([
  ['keeps', ['--max-parallel', '1'], []],
  ['replaces', ['--max-parallel', '3'], ['--max-parallel', '1']],
])('a resume %s the number of packets at once', async (_, first, second) => {
  const { model, start, cli } = await setUp([...'abc'], workers());
  const halted = JSON.parse(exits(await start('--max-tokens', '1', '--json', ...first), 2).stdout);
  exits(await cli('resume', halted.run_id, '--max-tokens', '9000000', ...second), 0);
  expect(model.of('worker').map(packetOf).join('')).toBe('aaabbbccc');
});
