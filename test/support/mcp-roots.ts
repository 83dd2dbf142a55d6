/** What `harnessie mcp` serves in tests: a project with one workflow, or a repository. */
import { initRepository } from './git-fixture.ts';
import { accept, call, done, type Play, serveModel, write } from './model-server.ts';
import { gate, makeFolder, makeProject, modelsFor, work } from './project.ts';

export const BUILD = { workflow: 'build.yaml', goal: 'Make a' };
export const MAKES_A = [accept, write('a.txt', 'a'), done('Made a.')];
export const HANG = { raw: () => {} };

export async function setUp(worker: Play = MAKES_A, files = {}, phase = {}) {
  const model = await serveModel({ worker });
  const phases = [work({ verify: gate('test -f a.txt'), ...phase })];
  const workflow = { 'workflows/build.yaml': { schema_version: 1, name: 'build', phases } };
  return { model, project: makeProject(model, phases, { ...workflow, ...files }) };
}

export async function setUpRepository(script = {}, files: Record<string, string> = {}) {
  const packet = {
    id: 'a',
    task: 'Add a',
    acceptance: ['a'],
    writes: ['a.txt'],
    out_of_scope: [],
    needs: [],
    checks: [],
  };
  const orchestrator = call('submit_packets', { packets: [packet] });
  const model = await serveModel({ orchestrator, worker: MAKES_A, ...script });
  const folder = makeFolder();
  const { git } = initRepository(folder.root, { 'README.md': 'Hello\n', ...files });
  folder.write({ [`${folder.home}/.config/harnessie/models.yaml`]: modelsFor(model.url) });
  return { model, folder, git };
}
