/** Puts together what `do` was asked: its flags, over those that were saved. */

import { requireSetup } from '../../run/supplies.ts';
import { type DoChoices, requireRepository } from './do.ts';
import { describeSaved, forget, loadSaved, overlay, type Savable, save } from './saved.ts';
import { requireChecks } from './setup.ts';
import { nameSource } from './source.ts';
import { resolveReadable } from './tools.ts';

export interface DoRequest extends Omit<DoChoices, 'goal'>, Pick<Savable, 'variables' | 'setup'> {
  readonly goal?: string;
}

interface Sources {
  readonly save?: boolean;
  readonly forget?: boolean;
}

interface Completed {
  readonly request: DoRequest;
  readonly notes: readonly string[];
}

export async function completeRequest(
  folder: string,
  env: NodeJS.ProcessEnv,
  given: DoRequest,
  sources: Sources,
): Promise<Completed> {
  requireChecks(given.checks);
  requireSetup(given.setup);
  const repository = await requireRepository(folder);
  const { root } = repository;
  resolveReadable(root, given.allowRead);
  const dropped = sources.forget ? forget(root, env) : [];
  // A follow-up has the settings of its run, which took the saved ones where it was given no other.
  const isFollowUp = given.from !== undefined && (await nameSource(repository, given.from)).kind === 'run';
  const saved = isFollowUp ? {} : loadSaved(root, env);
  const request = overlay(saved, given);
  return { request, notes: [...dropped, ...(sources.save ? save(root, env, request) : describeSaved(saved))] };
}
