import { accept, done, serveModel, shell } from './model-server.ts';
import { exits, gate, makeProject, work } from './project.ts';

export const voyagePhase = (fields: object = {}) => work({ phase_type: 'edit', verify: gate('true'), ...fields });

/** A project whose first run has staged what `command` does. The model is scripted. */
export async function stageVoyage(command = 'echo new > made.txt; echo more >> kept.txt') {
  const model = await serveModel({ worker: [accept, shell(command), done()] });
  const project = makeProject(model, [voyagePhase()], { 'workspace/kept.txt': '\told\r\n' });
  exits(await project.run(), 2);
  const id = project.runId();
  const staged: string = project.events('maiden_proposed')[0].staged_workspace;
  return { model, project, id, staged, approve: () => project.cli('approve-maiden', id, 'build') };
}
