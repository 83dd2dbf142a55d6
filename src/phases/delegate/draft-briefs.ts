/** What the orchestrator and a worker are told of unfinished edits. */

import { clip } from '../../core/clip.ts';
import type { Draft } from '../../core/events/kept.ts';
import { sections } from '../../gate/briefs.ts';
import { nameSome } from '../../gate/evidence-briefs.ts';
import { fence } from '../../policy/injection/fence.ts';

const ALL_CHARACTERS = 24_000;

export interface Shown extends Draft {
  readonly paths: readonly string[];
  readonly diff: string;
}

export function describeDrafts(applied: readonly Shown[], conflicting: readonly Shown[]): string {
  const rule =
    'They are in the workspace that you see, and have not passed. Each file goes to the packet whose writes cover it, ' +
    'and its worker goes on from there. A file that no packet covers is left out of the result.';
  return sections([
    ['Unfinished edits', list(rule, applied, ({ diff }) => diff)],
    [
      'Unfinished edits that conflict',
      list('They are not in the workspace. A packet that covers them is shown them.', conflicting, ({ diff }) => diff),
    ],
  ]);
}

export function describeCarried(
  applied: readonly Shown[],
  conflicting: readonly Shown[],
  calls: readonly string[],
): string {
  const rule =
    'They are already in your workspace, and count as yours. Read them first, keep what serves your packet, and undo ' +
    'what does not. Your report must describe the whole change.';
  return sections([
    ['You start from unfinished edits', list(rule, applied, ({ evidence }) => evidence)],
    [
      'Unfinished edits that conflict with the other work',
      list('They are not in your workspace. Make again what is still needed.', conflicting, ({ diff }) => diff),
    ],
    [
      'These calls were already made, and reached beyond the workspace. Do not repeat their effects',
      calls.length > 0 ? fence('calls', clip(calls.join('\n'), ALL_CHARACTERS)) : undefined,
    ],
  ]);
}

function list(
  rule: string,
  drafts: readonly Shown[],
  detail: (draft: Shown) => string | undefined,
): string | undefined {
  if (drafts.length === 0) return undefined;
  const share = Math.max(400, Math.floor(ALL_CHARACTERS / drafts.length));
  const each = drafts.map((draft) => {
    const { packet, paths, summary } = draft;
    const text = `Packet ${packet} changed:\n${nameSome(paths)}\nWhy it is unfinished: ${summary}.\n${detail(draft) ?? ''}`;
    return fence(`unfinished:${packet}`, clip(text.trimEnd(), share));
  });
  return [rule, ...each].join('\n');
}
