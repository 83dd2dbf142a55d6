/** Changes for the viewer. Workspace files are stored verbatim, so each passes the run's sieve. */
import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { loadUnreadable } from '../../config/ignore-file.ts';
import { clip } from '../../core/clip.ts';
import { errorMessage } from '../../core/problem.ts';
import { privateFolder } from '../../store/places.ts';
import { readObjects } from '../../workspace/objects.ts';
import { describeChanges, type FileDiff } from '../../workspace/patch.ts';
import { diffTrees } from '../../workspace/tree.ts';
import { readDiff, type Work } from '../diff.ts';
import { readLegacyWork } from '../legacy-diff.ts';
import type { Reading } from './reading.ts';
import type { Attempt } from './run-index.ts';
import type { DiffView } from './shapes.ts';

const PATCH_CHARACTERS = 200_000;

/** From where its phase or packet began to where the attempt left it: the work that its gate judged. */
export async function readAttemptDiff(
  root: string,
  reading: Reading,
  { base, tree, summary }: Attempt,
): Promise<DiffView[]> {
  if (base === undefined || tree === undefined) return [];
  const title = reading.screen.sift(summary.title);
  try {
    return [{ title, caution: null, files: await screenWork(root, reading, await loadWork(reading, base, tree)) }];
  } catch (error) {
    return [{ title, caution: reading.screen.sift(`Its files cannot be shown: ${errorMessage(error)}`), files: [] }];
  }
}

/** The parts are those of `harnessie diff`, whose patches are verbatim and so are drawn again. */
export async function readRunDiff(root: string, reading: Reading): Promise<DiffView[]> {
  const views: DiffView[] = [];
  for (const { phase, state, caution } of await readDiff(root, reading.id)) {
    const work = await findWork(reading, phase);
    if (!work) continue;
    const told = reading.screen.siftAll({ title: phase, state, caution });
    views.push({ ...told, files: await screenWork(root, reading, work) });
  }
  return views;
}

async function findWork(reading: Reading, phase: string): Promise<Work | undefined> {
  const { authority, phases, trees } = reading.index.state;
  const proposal = authority.proposals.get(phase);
  if (proposal && !proposal.native) return readLegacyWork(reading.home, proposal);
  const work = phases.get(phase)?.work;
  return (
    work && loadWork(reading, work.base, proposal?.staged_sha256 ?? work.tree ?? trees.get(work.namespace) ?? work.base)
  );
}

async function loadWork({ home }: Reading, base: string, tree: string): Promise<Work> {
  const objects = readObjects(privateFolder(home, 'objects'));
  return { objects, changes: diffTrees(await objects.loadTree(base), await objects.loadTree(tree)) };
}

/** Whole files are sifted before they are compared. A hunk alone can lack what gives a value away, such as its column's heading. */
async function screenWork(root: string, { screen }: Reading, { objects, changes }: Work): Promise<FileDiff[]> {
  const { matches } = loadUnreadable([root, join(root, 'workspace')]);
  const blobs = new Map<string, Buffer>();
  const altered = new Set<string>();
  async function readBlob(hash: string): Promise<Buffer> {
    const bytes = blobs.get(hash) ?? (await objects.readBlob(hash));
    if (blobs.has(hash) || (bytes.includes(0) && !isUtf8(bytes))) return bytes;
    const sifted = screen.sift(bytes.toString());
    if (sifted === bytes.toString()) return bytes;
    altered.add(hash);
    blobs.set(hash, Buffer.from(sifted));
    return Buffer.from(sifted);
  }
  const files = await describeChanges({ ...objects, readBlob }, changes);
  const touched = changes.filter(({ before, after }) =>
    [before, after].some((entry) => entry?.kind === 'file' && altered.has(entry.hash)),
  );
  const withheld = new Set(touched.map(({ path }) => path));
  return files.map((file) => {
    const path = screen.sift(file.path);
    if (screen.degraded) return { ...file, path, patch: '', inexact: "withheld, as the run's placeholder map is lost" };
    if (matches(file.path, false)) return { ...file, path, patch: '', inexact: 'hidden by .harnessieignore' };
    // Paths and the targets of links are in no blob.
    const patch = clip(screen.sift(file.patch), PATCH_CHARACTERS);
    const isExact = patch === file.patch && !withheld.has(file.path);
    return {
      ...file,
      path,
      patch,
      inexact: file.inexact ?? (isExact ? null : 'parts are withheld or clipped here; harnessie diff shows them'),
    };
  });
}
