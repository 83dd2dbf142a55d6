/** Changes for the viewer. Workspace files are stored verbatim, so each passes the run's sieve. */
import { join } from 'node:path';
import { loadProjectUnreadable } from '../../config/ignore-file.ts';
import { clip } from '../../core/clip.ts';
import { errorMessage } from '../../core/problem.ts';
import { privateFolder } from '../../store/places.ts';
import { readObjects } from '../../workspace/objects.ts';
import type { FileDiff } from '../../workspace/patch.ts';
import { diffTrees } from '../../workspace/tree.ts';
import type { Attempt } from '../attempt-outcome.ts';
import { listPhaseDiffs } from '../diff.ts';
import { listBranchParts, recallLaunch } from './branch-diff.ts';
import type { Reading } from './reading.ts';
import type { DiffView } from './shapes.ts';
import { siftChanges, type Work } from './sifted-changes.ts';

const PATCH_CHARACTERS = 200_000;

/** From where its phase or packet began to where the attempt left it: the work that its gate judged. */
export async function readAttemptDiff(
  root: string,
  reading: Reading,
  { base, tree, summary }: Attempt,
): Promise<DiffView[]> {
  if (base === undefined || tree === undefined) return explainNone(reading);
  const title = reading.screen.sift(summary.title);
  try {
    return [{ title, caution: null, files: await screenWork(root, reading, await loadWork(reading, base, tree)) }];
  } catch (error) {
    return [{ title, caution: reading.screen.sift(`Its files cannot be shown: ${errorMessage(error)}`), files: [] }];
  }
}

/** All that the run's branch holds now. Without a branch, the parts are those of `harnessie diff`. */
export async function readRunDiff(root: string, reading: Reading): Promise<DiffView[]> {
  const { branchNow, repository } = reading.view;
  const phases = await listPhaseDiffs(root, reading.id, undefined, (work) => screenWork(root, reading, work));
  const recorded = phases.map(({ phase, state, caution, files }) => ({
    ...reading.screen.siftAll({ title: phase, state, caution }),
    files,
  }));
  if (!branchNow || !repository) return recorded.length > 0 ? recorded : explainNone(reading);
  if (!('tip' in branchNow))
    return recorded.map((part) => (part.state === 'on_branch' ? { ...part, state: 'branch_deleted' } : part));
  const launch = await recallLaunch(reading);
  const origin = launch?.followUp?.forks[0]?.origin ?? repository.commit;
  const parts: DiffView[] = [];
  for (const { work, title, state, isOwn } of await listBranchParts(reading, origin, branchNow.tip)) {
    const caution = isOwn ? (recorded[0]?.caution ?? null) : null;
    parts.push({
      title: reading.screen.sift(title),
      state: state === 'on_branch' && branchNow.kind === 'rewritten' ? 'rewritten' : state,
      caution,
      // The user's own commits may hold what the checkout hides from agents.
      files: await screenWork(root, reading, work, launch?.root),
    });
  }
  return parts;
}

function explainNone({ index }: Reading): DiffView[] {
  const caution = 'Of a run by Harnessie 1.1, only staged work can be shown.';
  return index.state.legacy ? [{ title: 'Changes', caution, files: [] }] : [];
}

async function loadWork({ home }: Reading, base: string, tree: string): Promise<Work> {
  const objects = readObjects(privateFolder(home, 'objects'));
  return { objects, changes: diffTrees(await objects.loadTree(base), await objects.loadTree(tree)) };
}

async function screenWork(
  root: string,
  { screen }: Reading,
  work: Work,
  workspace = join(root, 'workspace'),
): Promise<FileDiff[]> {
  const { matches } = loadProjectUnreadable(root, workspace);
  const { files, altered } = await siftChanges(work, screen.sift);
  return files.map((file) => {
    const path = screen.sift(file.path);
    if (screen.blindness) return { ...file, path, patch: '', inexact: `withheld, as ${screen.blindness}` };
    if (matches(file.path, false)) return { ...file, path, patch: '', inexact: 'hidden by .harnessieignore' };
    // Paths and the targets of links are in no blob.
    const patch = clip(screen.sift(file.patch), PATCH_CHARACTERS);
    const isExact = patch === file.patch && !altered.has(file.path);
    return {
      ...file,
      path,
      patch,
      inexact:
        file.inexact ??
        (isExact ? null : 'parts are withheld or clipped here; harnessie diff --show-secrets shows them'),
    };
  });
}
