/** Equips a worker process from its own folder: a project, models for runs of `do`, or both. */

import fs from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { requireProject } from '../app/project/validate.ts';
import { type ModelChoice, resolveModels } from '../config/models/user-models.ts';
import { OperatorError } from '../core/problem.ts';
import type { Models } from '../core/project.ts';
import { admitPlugins } from '../run/plugins.ts';
import type { Variable } from '../run/variables.ts';
import { resolveVariables } from '../run/variables.ts';
import { admitOnce, objectsOf } from '../run/wire.ts';
import { takeLease } from '../store/lease.ts';
import { makePrivateFolder, privateFolder } from '../store/places.ts';
import { openDatabase } from '../store/postgres/database.ts';
import { postgresObjects } from '../store/postgres/object-server.ts';
import { removeFolder } from '../workspace/open.ts';
import { shareObjects } from '../workspace/shared-objects.ts';
import { type HostOptions, type JobHost, openHost } from './host.ts';

export interface WorkerChoices extends Pick<HostOptions, 'contained' | 'onJob'> {
  readonly root: string;
  readonly models: ModelChoice;
  readonly plugins: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly variables?: readonly Variable[];
}

export interface Worker {
  readonly host: JobHost;
  /** What it can and cannot serve. */
  readonly notes: readonly string[];
  close(): Promise<void>;
}

export async function openWorker({ models: choice, env, contained, onJob, ...given }: WorkerChoices): Promise<Worker> {
  const root = fs.realpathSync(resolve(given.root));
  const project = fs.existsSync(join(root, 'config/models.yaml')) ? requireProject(root).project : undefined;
  const models = findModels(choice, env, project !== undefined);
  const variables = resolveVariables(given.variables ?? [], env);
  const workspace = join(root, 'workspace');
  const { tools, receipts } = await admitPlugins(given.plugins, {
    root,
    workspace: project && fs.existsSync(workspace) ? fs.realpathSync(workspace) : undefined,
  });
  makePrivateFolder(root);
  const home = privateFolder(root, 'worker');
  fs.mkdirSync(home, { recursive: true });
  const lease = await takeLease(home);
  if (!lease)
    throw new OperatorError(
      'worker.busy',
      `Another worker uses ${root}. Give each its own folder, or raise --concurrency.`,
    );
  await removeFolder(join(home, 'jobs'));
  const database = await openDatabase(env);
  const objects = shareObjects(objectsOf(home), postgresObjects(database));
  const sandbox = admitOnce(env);
  const equipment = { home, env, project, models, tools, objects, sandbox, variables };
  const notes = [
    `Serves ${[project && "this project's workflows", models && 'runs of do'].filter(Boolean).join(' and ')}.`,
    ...receipts.map(({ name, version }) => `The plugin ${name} ${version} runs outside the sandbox.`),
    ...((await sandbox()).kind === 'unavailable'
      ? ['No sandbox works here, so every job will be refused. See harnessie doctor.']
      : []),
  ];
  return {
    host: openHost({ name: `${process.pid}@${hostname()}`, database, equipment, contained, onJob }),
    notes,
    async close(): Promise<void> {
      lease.release();
      await database.close();
    },
  };
}

/** A worker in a project need not have models for `do` as well. */
function findModels(choice: ModelChoice, env: NodeJS.ProcessEnv, optional: boolean): Models | undefined {
  try {
    return resolveModels(choice, env).models;
  } catch (error) {
    if (optional && error instanceof OperatorError && error.code === 'models.none') return undefined;
    throw error;
  }
}
