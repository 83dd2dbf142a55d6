/** Which changes to a workspace may stay. The same rules judge a file tool, a command, a check and a plugin. */

import type { Ledger } from '../../core/project.ts';
import { type Refusal, refuse } from '../../core/refusal.ts';
import { type Change, isContent } from '../../core/tree.ts';
import type { Grant } from './grant.ts';
import { onlyJudges } from './grant.ts';
import { canClaim, decideLink, decideWrite } from './ownership.ts';
import { declares, leadsTo } from './writes.ts';

/** Git also finds its folder under these spellings on macOS and Windows disks. */
const GIT_FOLDER = /(^|\/)(\.git[. ]*|git~1)(\/|$)/i;

/** What binds a workspace, whoever works in it. */
export interface ChangeRules {
  readonly ledger: Ledger;
  /** Whether a first write claims its path. */
  readonly claiming: boolean;
  isUnreadable(path: string, isFolder: boolean): boolean;
}

/** The first matching rule wins. */
export function judgeChange(grant: Grant, rules: ChangeRules, change: Change): Refusal | undefined {
  const { path, before, after } = change;
  if (GIT_FOLDER.test(path)) {
    return refuse('protected_path', `${quote(path)} is git's own. Agents read a repository and never write one.`);
  }
  if (path === '.harnessieignore') return refuse('protected_path', `${quote(path)} is the operator's.`);
  if (rules.isUnreadable(path, (after ?? before)?.kind === 'folder')) return refuseUnreadable(path);
  if (onlyJudges(grant) && !before) return undefined;
  if (onlyJudges(grant)) {
    return refuse('protected_path', `${quote(path)} is part of the work under judgment. Add scratch files instead.`);
  }
  return judgeProtected(grant, change) ?? judgeOwner(grant, rules, change) ?? judgeDeclared(grant, change);
}

/** Names that git will not store, because some file system would take them for its own folder. */
const RESERVED_NAME = /(^|[/\\])(\.git|git~1)[. ]*([/\\:]|$)/i;
const MODULES_FILE = /(^|[/\\])(\.gitmodules|gitmod~[1-4])[. ]*(:|$)/i;
/** macOS overlooks these in a name. */
const INVISIBLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** Where the work ends in a branch: a change that no commit can hold. `nested` are the repositories inside this one. */
export function judgeCommittable(nested: readonly string[], { path, before, after }: Change): Refusal | undefined {
  const inner = nested.find((folder) => `${path}/`.startsWith(`${folder}/`));
  // An empty folder is in no commit anyway, and a build makes folders for its ignored output.
  const isNewFolder = !before && after?.kind === 'folder';
  if (inner !== undefined && !isNewFolder) {
    return refuseUncommittable(
      path,
      `it belongs to the submodule or nested repository ${quote(inner)}. Do the task outside that folder, or say that it cannot be done`,
    );
  }
  const visible = path.replace(INVISIBLE, '');
  const isReserved = RESERVED_NAME.test(visible) || (after?.kind === 'link' && MODULES_FILE.test(visible));
  if (!after || (path.isWellFormed() && !isReserved)) return undefined;
  return refuseUncommittable(
    path,
    `its name ${isReserved ? 'is one that git refuses' : 'is not UTF-8'}. Choose another`,
  );
}

export function refuseUncommittable(path: string, reason: string): Refusal {
  return refuse('protected_path', `${quote(path)} can never be committed: ${reason}.`);
}

export function refuseUnreadable(path: string): Refusal {
  return refuse('unreadable_path', `${quote(path)} is listed in .harnessieignore. Do the task without it.`);
}

function judgeProtected({ protect }: Grant, { path, after }: Change): Refusal | undefined {
  const glob = protect.find((each) => each.matches(path) || (after?.kind === 'link' && each.leadsThrough(path)));
  return (
    glob && refuse('protected_path', `${quote(path)} judges your work (${glob.pattern}). Change the code instead.`)
  );
}

function judgeOwner({ agent }: Grant, { ledger, claiming }: ChangeRules, { path, after }: Change): Refusal | undefined {
  const { allowed, source, owner } = (after?.kind === 'link' ? decideLink : decideWrite)(ledger, agent, path);
  if (source === 'operator_lane') {
    return refuse('operator_lane_denied', `${quote(path)} is the operator's. Only the operator can reassign it.`);
  }
  if (!allowed) {
    return refuse(
      'ownership_denied',
      `${quote(path)} belongs to ${owner}.`,
      'Call request_change to record what it needs.',
    );
  }
  if (claiming && isContent(after) && !canClaim(path)) {
    const rule = 'no backslash, line break or space at either end';
    return refuse('ownership_denied', `${quote(path)} cannot be entered in the ledger. Choose a name with ${rule}.`);
  }
  return undefined;
}

function judgeDeclared({ writes, packet }: Grant, { path, before, after }: Change): Refusal | undefined {
  const madeOrRemovedFolder = (before ?? after)?.kind === 'folder' && !(before && after);
  const declared = writes.find((list) => !declares(list, path) && !(madeOrRemovedFolder && leadsTo(list, path)));
  if (!declared) return undefined;
  const allowed = declared.length > 0 ? `It may change: ${declared.slice(0, 20).join(', ')}` : 'It only reads';
  const isPacketsOwn = packet !== undefined && writes.indexOf(declared) === writes.length - 1;
  const remedy = isPacketsOwn ? 'If you need it, do what you can first, then call request_paths.' : undefined;
  return refuse('outside_declared_writes', `${quote(path)} is not among this task's writes. ${allowed}.`, remedy);
}

/** Whether keeping a change makes its author the path's owner. */
export function makesClaim({ agent }: Grant, { ledger, claiming }: ChangeRules, { path, after }: Change): boolean {
  if (!claiming || (after?.kind !== 'file' && after?.kind !== 'link') || ledger.claims.has(path)) return false;
  const { source } = decideWrite(ledger, agent, path);
  return source === 'unowned' || source === 'agent_lane';
}

function quote(path: string): string {
  return JSON.stringify(path);
}
