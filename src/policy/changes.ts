/** Which changes to a workspace may stay. The same rules judge a file tool, a command and a check. */
import { type Refusal, refuse } from '../core/refusal.ts';
import type { Change } from '../core/tree.ts';
import type { Grant } from './grant.ts';

/** Git also finds its folder under these spellings on macOS and Windows disks. */
const GIT_FOLDER = /(^|\/)(\.git[. ]*|git~1)(\/|$)/i;

/** The first matching rule wins. */
export function judgeChange(grant: Grant, { path, before }: Change): Refusal | undefined {
  if (GIT_FOLDER.test(path)) {
    return refuse('protected_path', `${quote(path)} is git's own. Agents read a repository and never write one.`);
  }
  if (grant.role === 'verifier' && before) {
    return refuse('protected_path', `${quote(path)} is part of the work under judgment. Add scratch files instead.`);
  }
  return undefined;
}

function quote(path: string): string {
  return JSON.stringify(path);
}
