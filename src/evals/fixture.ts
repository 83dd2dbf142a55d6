/** A throw-away project, written as files and read by the loaders that read a real one. */

import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setUpProject } from '../app/project/run.ts';
import { requireProject } from '../app/project/validate.ts';
import type { LoggedEvent } from '../core/events.ts';
import type { Halt } from '../core/halt.ts';
import type { Project, Role } from '../core/project.ts';
import { replaceFile } from '../core/replace-file.ts';
import type { Ending } from '../core/results/conversation.ts';
import type { StepKey } from '../core/steps.ts';
import type { Run, RunFiles } from '../phases/run.ts';
import { needingConsent, standaloneGrant } from '../policy/authority/grant.ts';
import { routeFor } from '../policy/models/routing.ts';
import { boundaryOf } from '../run/launch.ts';
import type { Supervision } from '../run/options.ts';
import type { Place } from '../run/setup.ts';
import type { Session } from '../run/wire.ts';
import { leaseWorkspace, localMachine, wireAgents, wireLocalRun } from '../run/wire.ts';
import { openFolderStore } from '../store/folder-store.ts';
import { openRecorder } from '../store/recorder.ts';
import { runAgent } from '../workers/loop/loop.ts';
import type { AgentServices } from '../workers/services.ts';
import { removeFolder } from '../workspace/open.ts';

export const WORKFLOW_FILE = 'workflows/eval.yaml';
export const SCRIPT_FILE = 'config/script.yaml';

/** An object is written as JSON, which is also YAML. */
export type Files = Readonly<Record<string, string | object>>;

export interface Fixture extends Pick<Supervision, 'env' | 'signal'> {
  readonly root: string;
  readonly id: string;
  /** Every event that this process has logged for the run. */
  readonly events: LoggedEvent[];
}

export async function withFixture<T>(
  { env, signal }: Supervision,
  id: string,
  work: (fixture: Fixture) => Promise<T>,
): Promise<T> {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-eval-')));
  try {
    return await work({ root, id, env, signal, events: [] });
  } finally {
    await removeFolder(root);
  }
}

function writeFiles(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    replaceFile(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
}

export function mockModels(budget: object = { max_usd: 5, max_tokens: 100_000 }): Files {
  const mid = { provider: 'mock', model_id: 'scripted', script: SCRIPT_FILE, max_tokens: 4096 };
  return { 'config/models.yaml': { tiers: { mid }, routing: { default: { tier: 'mid', effort: 'medium' } }, budget } };
}

/** The three base roles, one scripted tier, and a workflow if there are phases. `files` add to these or replace them. */
export function writeProject({ root }: Fixture, phases: readonly object[], files: Files = {}): void {
  writeFiles(root, {
    'agents/orchestrator.md': 'Plan the work, and sum it up.\n',
    'agents/workers/implementer.md': 'Do the task.\n',
    'agents/verifiers/code-verifier.md': 'Judge the work.\n',
    ...mockModels(),
    [SCRIPT_FILE]: [],
  });
  if (phases.length > 0) writeFiles(root, { [WORKFLOW_FILE]: { name: 'eval', phases } });
  writeFiles(root, files);
}

/** A mock that is opened later in a run goes on from the run's place in the queue, so the script starts there. */
export function writeScript({ root, events }: Fixture, script: object): void {
  const played = events.flatMap((event) => (event.kind === 'model_turn' && event.queued ? [{}] : []));
  const { script: queue = [], ...rest }: { script?: object[] } = Array.isArray(script) ? { script } : script;
  writeFiles(root, { [SCRIPT_FILE]: { ...rest, script: [...played, ...queue] } });
}

export type Adapt = <P extends Place>(place: P) => P;

/** Wires a run on the fixture, for work that is less than a whole launch. `adapt` may swap its models. */
export async function withRun<T>(fixture: Fixture, work: (run: Run) => Promise<T>, adapt: Adapt): Promise<T> {
  const setup = adapt(await setUpProject(fixture.root, WORKFLOW_FILE));
  return withSession(fixture, setup.project, (session) => work(wireLocalRun(setup, session, ''))).finally(
    setup.release,
  );
}

/** The same, for conversations outside any workflow. */
export async function withAgents<T>(
  fixture: Fixture,
  work: (agents: RunFiles & AgentServices) => Promise<T>,
  adapt: Adapt = (place) => place,
): Promise<T> {
  const { project } = requireProject(fixture.root);
  const lease = await leaseWorkspace(project.root);
  const place = adapt<Place>({ home: project.root, project, workspaceRoot: lease.root, mode: { kind: 'project' } });
  return withSession(fixture, place.project, (session) =>
    work(wireAgents(localMachine(place, session), session)),
  ).finally(lease.release);
}

async function withSession<T>(
  { root: home, id, env, events, signal = new AbortController().signal }: Fixture,
  project: Project,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const record = await openRecorder(
    (listener) => openFolderStore({ home, id, create: true, durable: false }, listener),
    (event) => events.push(event),
  );
  try {
    await record.raiseBoundary(boundaryOf(project, id, env));
    return await work({ id, record, env, signal });
  } finally {
    await record.close();
  }
}

interface Loop {
  readonly key: StepKey;
  readonly role: Role;
  readonly task: string;
  readonly consent: boolean;
  readonly maxSteps: number;
}

/** One conversation, with no gate after it. */
export function runLoop(run: RunFiles & AgentServices, { consent, ...loop }: Loop): Promise<Ending | Halt> {
  const standalone = standaloneGrant(run.project.tools, loop.role, 'loop');
  const grant = consent ? needingConsent(standalone) : standalone;
  const route = routeFor(run.project.models, undefined);
  return runAgent(run, { ...loop, grant, route, workdir: run.workdir, taskClass: undefined, attempt: 1 });
}
