import { accept, call, done, serveModel, shell } from './model-server.ts';
import { exits, makeProject, work } from './project.ts';
import { voyagePhase } from './voyage.ts';

/** Bob has asked for Alice's a.txt and b.txt, and the last phase is staged. The model is scripted. */
export async function stageVoyageAfterRequests() {
  const ask = (path: string) => call('request_change', { path, description: `${path} needs a line.` });
  const model = await serveModel({
    worker: ({ system, task }) => {
      if (system.includes('You are bob')) return [accept, ask('a.txt'), ask('b.txt'), done()];
      const command = task.includes('STAGED') ? 'echo more >> a.txt; echo new > made.txt' : 'echo a | tee a.txt b.txt';
      return [accept, shell(command), done()];
    },
  });
  const phases = [work({ name: 'first' }), work({ name: 'ask', agent: 'bob' }), voyagePhase({ task: 'STAGED' })];
  const project = makeProject(model, phases);
  exits(await project.run(), 2);
  return { model, project };
}
