/** One workflow with a panel, packets and a maiden voyage, taken from `run` to its end. The model is scripted. */
import fs from 'node:fs';
import { packet, packetOf, plan } from '../support/delegation.ts';
import { accept, done, type Play, serveModel, shell } from '../support/model-server.ts';
import { exits, gate, makeProject, modelsFor, type Result, type TestProject, work } from '../support/project.ts';

export const STAGES = ['run', 'approve-maiden', 'resume'] as const;
export type Stage = (typeof STAGES)[number];

export interface Kill {
  stage: Stage;
  /** Counted from 1 within the stage's process. */
  append: number;
  /** The share of the append that is written: 1 kills after it, and less tears it. */
  keep: number;
}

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

export function killAt(project: TestProject, { append, keep }: Omit<Kill, 'stage'>, ...args: string[]) {
  project.env.NODE_OPTIONS = `--import=${new URL(`kill.mjs?append=${append}&keep=${keep}`, import.meta.url)}`;
  const running = project.cli(...args);
  delete project.env.NODE_OPTIONS;
  return running;
}

export async function openJourney(compileCache: string) {
  const model = await serveModel({ orchestrator, worker });
  const project = makeProject(model, PHASES, {
    'config/models.yaml': modelsFor(model.url, { cost_per_mtok_in: 1, cost_per_mtok_out: 1 }),
    'workspace/tally': 'first\n',
  });
  project.env.NODE_COMPILE_CACHE = compileCache;
  const argsOf = (stage: Stage) => {
    if (stage === 'run') return ['run', 'workflow.yaml', '--goal', 'the goal'];
    return [stage, project.runId(), ...(stage === 'resume' ? [] : ['polish'])];
  };
  /** The events of whole appends. */
  const logged = () => {
    const events = project.events();
    while (events.at(-1)?.more) events.pop();
    return events;
  };
  return {
    model,
    project,
    logged,
    play: async (stage: Stage): Promise<Result> => exits(await project.cli(...argsOf(stage)), stage === 'run' ? 2 : 0),
    kill: (kill: Kill) => killAt(project, kill, ...argsOf(kill.stage)),
    turns: (): string[] => logged().flatMap(({ kind, key }) => (kind === 'model_turn' ? key : [])),
    /** Every file of the workspace, and who owns which. */
    outcome: () => ({
      files: Object.fromEntries(
        fs.readdirSync(project.path('workspace')).map((name) => [name, project.read(`workspace/${name}`)]),
      ),
      ledger: project.read('OWNERSHIP.yaml').split('\n').sort(),
    }),
  };
}
