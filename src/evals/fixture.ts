/** A throw-away project, written as files and read by the loaders that read a real one. */

import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setUpProject } from '../app/project/run.ts';
import type { LoggedEvent } from '../core/events.ts';
import type { Halt } from '../core/halt.ts';
import type { Role } from '../core/project.ts';
import { replaceFile } from '../core/replace-file.ts';
import type { Ending } from '../core/results/conversation.ts';
import type { StepKey } from '../core/steps.ts';
import type { Run } from '../phases/run.ts';
import { grantFor } from '../policy/authority/grant.ts';
import { routeFor } from '../policy/models/routing.ts';
import { boundaryOf } from '../run/launch.ts';
import type { Supervision } from '../run/options.ts';
import type { Setup } from '../run/setup.ts';
import { wireRun } from '../run/wire.ts';
import { openFolderStore } from '../store/folder-store.ts';
import { openRecorder } from '../store/recorder.ts';
import { runAgent } from '../workers/loop/loop.ts';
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

/** The three base roles, one scripted tier and a workflow. `files` add to these or replace them. */
export function writeProject({ root }: Fixture, phases: readonly object[], files: Files = {}): void {
  writeFiles(root, {
    'agents/orchestrator.md': 'Plan the work, and sum it up.\n',
    'agents/workers/implementer.md': 'Do the task.\n',
    'agents/verifiers/code-verifier.md': 'Judge the work.\n',
    ...mockModels(),
    [SCRIPT_FILE]: [],
    [WORKFLOW_FILE]: { name: 'eval', phases },
    ...files,
  });
}

/** A mock that is opened later in a run goes on from the run's place in the queue, so the script starts there. */
export function writeScript({ root, events }: Fixture, script: object): void {
  const played = events.flatMap((event) => (event.kind === 'model_turn' && event.queued ? [{}] : []));
  const { script: queue = [], ...rest }: { script?: object[] } = Array.isArray(script) ? { script } : script;
  writeFiles(root, { [SCRIPT_FILE]: { ...rest, script: [...played, ...queue] } });
}

/** Wires a run on the fixture, for work that is less than a whole launch. `adapt` may swap its models. */
export async function withRun<T>(
  { root: home, id, env, events, signal = new AbortController().signal }: Fixture,
  work: (run: Run) => Promise<T>,
  adapt: (setup: Setup) => Setup = (setup) => setup,
): Promise<T> {
  const setup = adapt(await setUpProject(home, WORKFLOW_FILE));
  try {
    const record = await openRecorder(
      (listener) => openFolderStore({ home, id, create: true, durable: false }, listener),
      (event) => events.push(event),
    );
    try {
      await record.raiseBoundary(boundaryOf(setup.project, id, env));
      return await work(wireRun(setup, { id, record, env, signal, goal: '' }));
    } finally {
      await record.close();
    }
  } finally {
    setup.release?.();
  }
}

interface Loop {
  readonly key: StepKey;
  readonly role: Role;
  readonly task: string;
  readonly consent: boolean;
  readonly maxSteps: number;
}

/** One conversation, with the authority of the workflow's first phase and no gate after it. */
export function runLoop(run: Run, { consent, ...loop }: Loop): Promise<Ending | Halt> {
  const [phase] = run.workflow.phases;
  if (!phase) throw new Error('A workflow has at least one phase.');
  const grant = grantFor(run, loop.role, { ...phase, consent });
  const route = routeFor(run.project.models, undefined);
  return runAgent(run, { ...loop, grant, route, workdir: run.workdir, taskClass: undefined, attempt: 1 });
}
