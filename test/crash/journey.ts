/** One workflow with a panel, packets and a maiden voyage, taken from `run` to its end. The model is scripted. */
import fs from 'node:fs';
import { packet, packetOf, plan } from '../support/delegation.ts';
import { accept, done, type Play, serveModel, shell } from '../support/model-server.ts';
import { exits, gate, makeProject, modelsFor, type Result, work } from '../support/project.ts';
import { type Kill, killAt, turnsOf } from './kills.ts';

export const STAGES = ['run', 'approve-maiden', 'resume'];

const PHASES = [
  { name: 'decide', mode: 'adversarial', task: 'PANEL {goal}', positions: [{ agent: 'alice' }, { agent: 'bob' }] },
  { name: 'build', mode: 'delegate', task: '{goal}', verify: gate('cat a b') },
  work({ name: 'polish', phase_type: 'edit', verify: gate('cat c') }),
  work({ name: 'finish', task: 'FINISH' }),
];

const orchestrator: Play = ({ task, tools }) => {
  if (tools.includes('submit_packets')) return plan(packet('a'), packet('b'));
  const review = task.includes('## Position of');
  return done(JSON.stringify(review ? { objections: [] } : { stance: 'recommend', summary: 'Go on' }));
};

/** Every command appends, so one that takes effect twice shows in the tree. */
const worker: Play = (request) => {
  const files = packetOf(request) || (request.task.includes('FINISH') ? 'tally' : 'c tally');
  return [{ calls: [accept, shell(`echo mark | tee -a ${files}`)].flatMap(({ calls = [] }) => calls) }, done()];
};

export async function openJourney() {
  const model = await serveModel({ orchestrator, worker });
  const project = makeProject(model, PHASES, {
    'config/models.yaml': modelsFor(model.url, { cost_per_mtok_in: 1, cost_per_mtok_out: 1 }),
    'workspace/tally': 'first\n',
  });
  const argsOf = (stage: string) => {
    if (stage === 'run') return ['run', 'workflow.yaml', '--goal', 'the goal'];
    return [stage, project.runId(), ...(stage === 'resume' ? [] : ['polish'])];
  };
  return {
    model,
    project,
    play: async (stage: string): Promise<Result> => exits(await project.cli(...argsOf(stage)), stage === 'run' ? 2 : 0),
    kill: (kill: Kill) => killAt(project, kill, ...argsOf(kill.stage)),
    turns: () => turnsOf(project.events()),
    /** Every file of the workspace, and who owns which. */
    outcome: () => ({
      files: Object.fromEntries(
        fs.readdirSync(project.path('workspace')).map((name) => [name, project.read(`workspace/${name}`)]),
      ),
      ledger: project.read('OWNERSHIP.yaml').split('\n').sort(),
    }),
  };
}
