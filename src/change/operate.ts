/** The kinds of operation: a write, a sandboxed command, and code that runs outside the sandbox. */

import { basename, join } from 'node:path';
import { clip } from '../core/clip.ts';
import type { RunEvent } from '../core/events.ts';
import { type Halt, pause } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import { errorCode } from '../core/problem.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import { replaceFile } from '../core/replace-file.ts';
import type { Tree } from '../core/tree.ts';
import { judgeChange } from '../policy/authority/changes.ts';
import type { Command, Finished, NotStarted, Rejection, Sandbox, SharedPath } from '../sandbox/sandbox.ts';
import { findTouched } from '../workspace/touched.ts';
import { parentsOf } from '../workspace/tree.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { findUncommittable } from './clone.ts';
import { judgeContent } from './content.ts';
import { shareNewDependencies } from './dependencies.ts';
import type { Operation } from './operation.ts';
import { profileFor } from './profile.ts';
import { undoInterrupted } from './recover.ts';
import { gatherRefusedHosts } from './refused-hosts.ts';
import type { ChangeServices } from './services.ts';
import { noteDenial, type Settlement, settle } from './settle.ts';
import { rulesAt } from './workdir.ts';

export interface Write {
  readonly path: string;
  readonly content: Uint8Array;
  /** The hash of the version that the agent saw and means to replace. */
  readonly replaces?: string;
}

/** Failures that are about the path a model chose. Any other, such as a full disk, stops the run. */
const PATH_FAULTS = new Set(['EACCES', 'EPERM', 'ENOTDIR', 'EISDIR', 'EEXIST', 'ENAMETOOLONG', 'EINVAL']);
/** File times can lag the clock by a tick. */
const CLOCK_SLACK_MS = 10;

function logStart(
  { services, workdir: { namespace }, step, name }: Operation,
  before: Tree,
  extent: Pick<RunEvent<'operation_start'>, 'only' | 'reach' | 'fenced' | 'external'>,
): Promise<void> {
  const event = { kind: 'operation_start', key: step.key, namespace, operation: name, tree: before.hash } as const;
  return services.record.emit({ ...event, ...extent });
}

export async function operateWrite(
  operation: Operation,
  { path, content, replaces }: Write,
): Promise<Settlement | Refusal> {
  const { services, grant, workdir } = operation;
  const workspace = await workdir.open();
  const shared = parentsOf(path).find((parent) => workspace.sharedPaths.includes(parent));
  if (shared !== undefined || workspace.isCache(path)) {
    const what = shared === undefined ? 'a cache that is discarded' : `${JSON.stringify(shared)}, which is read-only`;
    return refuse('protected_path', `${JSON.stringify(path)} lies in ${what}.`);
  }
  const before = await workdir.look(path);
  const present = before.get(path);
  if (present?.kind === 'file' && replaces && replaces !== present.hash && workdir.wasEdited(path)) {
    return refuse(
      'unread_overwrite',
      `The operator has edited ${JSON.stringify(path)} since you read it. Read it again.`,
    );
  }
  const rules = rulesAt(services, workdir, workspace);
  // Judged before the write as well as after it, so that a denied file does not change even for an instant.
  const intended = { kind: 'file', mode: 0o644, size: content.length, hash: sha256(content) } as const;
  const change = { path, before: present, after: intended };
  // Git is asked what the new attributes would do, and reads them from the store.
  if (basename(path) === '.gitattributes') await operation.services.objects.writeBlob(content);
  const refusal =
    judgeChange(grant, rules, change) ??
    (await findUncommittable(operation, before, [change])).get(change) ??
    (await judgeContent(operation, change, [change], new TextDecoder().decode(content)));
  if (refusal) {
    noteDenial(operation, path, refusal);
    return refusal;
  }
  await logStart(operation, before, await reachOfWrite(services, path));
  const startedAt = Date.now();
  let fault: string | undefined;
  try {
    replaceFile(join(workspace.root, path), content);
  } catch (error) {
    fault = errorCode(error);
    if (!PATH_FAULTS.has(fault ?? '')) throw error;
  }
  const after = await workspace.snapshotPath(path);
  const settlement = await settle(operation, workspace, { rules, before, after, fenced: [], startedAt });
  return fault ? refuse('tool_exception', `${JSON.stringify(path)} cannot be written (${fault}).`) : settlement;
}

/** A path that the log would withhold is named in the owner-only store instead. */
async function reachOfWrite(
  { record, objects }: ChangeServices,
  path: string,
): Promise<{ only: string } | { reach: string }> {
  if (record.boundary.sieve.sift(path).text === path) return { only: path };
  return { reach: await objects.writeBlob(Buffer.from(JSON.stringify([...parentsOf(path), path]))) };
}

export async function operateCommand(
  operation: Operation,
  command: Command,
): Promise<(Finished & { readonly settlement: Settlement }) | Halt> {
  const { services, grant, workdir, step } = operation;
  const { objects, signal } = services;
  const doubt = findDoubt(operation);
  if (doubt) return doubt;
  const admission = await services.sandbox();
  if (admission.kind === 'unavailable') return noSandbox(admission.rejections);
  const workspace = await workdir.open();
  const before = (await workspace.mayHaveChanged()) ? await workdir.look() : workspace.tree;
  const rules = rulesAt(services, workdir, workspace);
  const profile = await profileFor(operation, rules, workspace);
  const fenced = [...profile.readOnly, ...profile.hidden];
  const { namespace } = workdir;
  const line = grant.network ? describeCommand(services, command) : '';
  await logStart(operation, before, {
    fenced: fenced.length > 0 ? await objects.writeBlob(Buffer.from(JSON.stringify(fenced))) : undefined,
    external: grant.network ? line : undefined,
  });
  const startedAt = Date.now() - CLOCK_SLACK_MS;
  const refused = gatherRefusedHosts(operation);
  const watched = { ...command, variables: services.supplies?.variables, onRefused: refused.note };
  const result = await admission.sandbox.run(profile, watched, signal).catch(async (error: unknown) => {
    // Undone now rather than on resume, so that all that the operator edits in the pause is kept.
    await undoInterrupted(services, namespace, workspace);
    throw error;
  });
  if (result.kind === 'not_started') {
    step.emit({ kind: 'operation_end', namespace, tree: before.hash });
    return notConfined(admission.sandbox, result);
  }
  const after = await workspace.snapshot(grant.network ? 'networked_command' : 'command');
  if (grant.network) {
    const made = await shareNewDependencies(services, workspace, profile.shared);
    noteDependencyChanges(operation, [...profile.shared, ...made], line, startedAt);
  }
  const output = result.output + (await refused.finish());
  return {
    ...result,
    output,
    settlement: await settle(operation, workspace, { rules, before, after, fenced, startedAt }),
  };
}

/** No diff shows a patched dependency, so the verifier and the operator are told what a command touched there. */
function noteDependencyChanges(
  { grant, step }: Operation,
  shared: readonly SharedPath[],
  line: string,
  since: number,
): void {
  const touched = shared.flatMap(({ path, source, writable }) =>
    writable ? findTouched(source, since).map((file) => `${path}/${file}`) : [],
  );
  if (touched.length === 0) return;
  step.emit({
    kind: 'dependencies_changed',
    phase: grant.phase,
    command: line,
    changed: touched.length,
    paths: touched.slice(0, 10),
  });
}

export function notConfined(sandbox: Sandbox, { detail }: NotStarted): Halt {
  return pause('environment', {
    summary: `the ${sandbox.name} sandbox could not confine a command, so it was not run`,
    evidence: detail,
    advice: { kind: 'mend_cause' },
  });
}

/** A command as the log shows it. */
export function describeCommand({ record }: ChangeServices, { run }: Pick<Command, 'run'>): string {
  return clip(record.boundary.sieve.sift('shell' in run ? run.shell : run.argv.join(' ')).text, 500);
}

export function noSandbox(rejections: readonly Rejection[]): Halt {
  return pause('environment', {
    summary: 'no sandbox works on this machine, and commands never run without one',
    evidence: rejections.map(({ backend, problem, remedy }) => `${backend}: ${problem}\n  ${remedy}`).join('\n'),
    advice: { kind: 'mend_sandbox' },
  });
}

/** A halt for a step that was interrupted where a restore cannot reach, until the operator decides on it. */
export function outcomeUnknown(what: string): Halt {
  return pause('outcome_unknown', {
    summary: 'a call was interrupted, and what it did cannot be known or undone',
    evidence: what,
    advice: { kind: 'decide_interrupted' },
  });
}

/** A run halts on these at its start. A job that moves to another worker meets its own here. */
export function findDoubt({ services, step }: Pick<Operation, 'services' | 'step'>): Halt | undefined {
  const doubt = services.record.state.doubtful.get(step.key);
  return doubt && doubt.decision === undefined ? outcomeUnknown(doubt.what) : undefined;
}

export interface External<T> {
  /** What to show the operator if it is interrupted. Absent for a call that only reads, which may keep no change. */
  readonly sideEffect?: string;
  /** It must settle as a value, and throw only when the run's signal aborts. */
  work(workspace: Workspace): Promise<T>;
}

/** Runs code outside our sandbox, such as a plugin. What it does to the workspace is judged all the same. */
export async function operateExternal<T>(
  operation: Operation,
  { sideEffect, work }: External<T>,
): Promise<[T, Settlement]> {
  const { services, grant, workdir } = operation;
  const { record } = services;
  const { namespace } = workdir;
  const workspace = await workdir.open();
  const before = await workdir.look();
  const rules = rulesAt(services, workdir, workspace);
  const external = sideEffect && clip(record.boundary.sieve.sift(sideEffect).text, 500);
  await logStart(operation, before, { external });
  const startedAt = Date.now();
  const value = await work(workspace).catch(async (error: unknown) => {
    await undoInterrupted(services, namespace, workspace);
    throw error;
  });
  const after = await workspace.snapshot('command');
  const bound = sideEffect === undefined ? { ...operation, grant: { ...grant, writes: [[]] } } : operation;
  return [value, await settle(bound, workspace, { rules, before, after, fenced: [], startedAt })];
}
