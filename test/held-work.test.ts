/** Judged work that waits for the operator, with a scripted model on loopback. */
import { describe, expect, test } from 'vitest';
import { resume, runGoal } from '../src/index.ts';
import { packet } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, call, done, type Play, serveModel, shell } from './support/model-server.ts';
import { exits, makeFolder, modelsFor } from './support/project.ts';
import { serve } from './support/viewer.ts';

const testOf = (name: string, body: string) => `require('node:test')('${name}', () => { ${body} });\n`;
const FILES = {
  'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
  'index.js': 'exports.five = 4;\n',
  'test/five.test.js': testOf('is five', "require('assert').equal(require('../index.js').five, 5);"),
};
const NEEDS_DATABASE = { 'test/db.test.js': testOf('needs a database', "throw new Error('none');") };

async function setUp(worker: Play, files = {}, plan = {}) {
  const packets = [packet('fix', { writes: ['index.js', 'test/'] })];
  const model = await serveModel({ orchestrator: call('submit_packets', { packets, ...plan }), worker });
  const folder = makeFolder();
  const { git } = initRepository(folder.root, { ...FILES, ...files });
  folder.write({ [`${folder.home}/.config/harnessie/models.yaml`]: modelsFor(model.url) });
  const inbox = async () => JSON.parse((await folder.cli('inbox', '--json')).stdout).items;
  return { model, folder, git, inbox, at: { root: folder.root, env: folder.env } };
}

describe('held work', { timeout: 120_000 }, () => {
  test('goes back with the note when it is denied', async () => {
    const worker: Play = ({ task }) => {
      const mends = task.includes('Keep that test');
      const command = mends ? "sed -i 's/4/5/' index.js test/five.test.js" : "sed -i 's/, 5/, 4/' test/five.test.js";
      return [accept, shell(command), done()];
    };
    const { folder, git, inbox, at } = await setUp(worker, NEEDS_DATABASE);
    const { runId, halt } = await runGoal({ ...at, goal: 'Be five', allowFailing: ['database'], exam: false });
    expect(halt?.code).toBe('work_held');
    const [{ ref, diff }] = await inbox();
    expect(diff).toMatch(/^\+.*five, 4/m);
    expect((await folder.cli('diff', runId)).stdout).toMatch(/held .*\n(.*\n)*\+.*five, 4/);

    exits(await folder.cli('deny', runId, ref, '--note', 'Keep that test'), 0);
    expect(await inbox()).toEqual([]);
    expect(exits(await folder.cli('approve', runId, ref), 2).stderr).toContain('already denied');
    const { branch, phases, evidence } = await resume({ ...at, runId });
    expect(git('diff', '--name-only', 'main', `${branch}`).trim()).toBe('index.js');
    expect(phases[0]?.claims).toMatchObject([{ shownBy: 'test', tests: ['test/five.test.js > is five'] }]);
    expect(evidence.map(({ text }) => text).join('\n')).toMatch(/--no-exam.*\n.*as you allowed: .*needs a database/);
  });

  test("waits when the orchestrator's excuse leaves nothing mended, and the viewer can let it through", async () => {
    const worker = [accept, shell("echo '// Five.' >> index.js"), done()];
    const { model, folder, at } = await setUp(worker, {}, { unrelated_failures: ['is five'] });
    const { runId } = await runGoal({ ...at, goal: 'Be five' });
    const viewer = await serve(folder);
    const [{ ticket, item }] = (await viewer.get(`/${runId}`)).waiting;
    expect(item).toMatchObject({ reasons: ['nothing_mended'], why: [expect.stringContaining('is five')] });
    const asked = model.requests.length;
    expect((await viewer.send(`/api/runs/${runId}/answer`, { ticket, action: 'approve', text: '' })).status).toBe(200);
    expect(exits(await folder.cli('resume', runId), 0).stdout).toMatch(
      /by the orchestrator: .*is five\n.*You approved/,
    );
    expect(model.requests).toHaveLength(asked);
  });
});
