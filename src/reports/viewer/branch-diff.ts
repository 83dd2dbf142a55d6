/** All that a run's branch holds now, in parts by who made it. */
import { type DoLaunch, launchSchema } from '../../core/results/launch.ts';
import { keys } from '../../core/steps.ts';
import { privateFolder } from '../../store/places.ts';
import { parseResult } from '../../store/recorder.ts';
import { listStretches, readStretch, type Stretch } from '../../workspace/git/branch-contents.ts';
import { readObjects } from '../../workspace/objects.ts';
import { counted } from '../wording.ts';
import type { Reading } from './reading.ts';
import type { DiffView } from './shapes.ts';
import type { Work } from './sifted-changes.ts';

type Part = Pick<DiffView, 'title' | 'state'> & { readonly work: Work; readonly isOwn: boolean };

export async function listBranchParts(reading: Reading, origin: string, tip: string): Promise<Part[]> {
  const { home, id } = reading;
  const stretches = await listStretches(home, origin, tip);
  // A rebase puts the newer commits of the base below the work.
  const start = stretches.findIndex(({ maker }) => maker.kind !== 'other');
  const own = stretches.findIndex(({ maker }) => maker.kind === 'run' && maker.id === id);
  const objects = readObjects(privateFolder(home, 'objects'));
  const parts: Part[] = [];
  for (const [at, stretch] of stretches.entries()) {
    if (at < start) continue;
    const { changes, blobs } = await readStretch(home, stretch);
    const readBlob = async (hash: string): Promise<Buffer> => blobs.get(hash) ?? Buffer.alloc(0);
    parts.push({
      ...nameStretch(stretch, at - own),
      isOwn: at === own,
      work: { objects: { ...objects, readBlob }, changes },
    });
  }
  return parts;
}

export async function recallLaunch({ index, results }: Reading): Promise<DoLaunch | undefined> {
  const stored = (await results())(index.state.steps.get(keys.launch()));
  const launch = stored === undefined ? undefined : parseResult(keys.launch(), launchSchema, stored);
  return launch?.kind === 'do' ? launch : undefined;
}

/** `place` counts from this run's own commits. */
function nameStretch({ maker, commits }: Stretch, place: number): Pick<Part, 'title' | 'state'> {
  if (maker.kind === 'run')
    return {
      title: place === 0 ? 'This run' : `${place < 0 ? 'Earlier' : 'Later'} run ${maker.id}`,
      state: 'on_branch',
    };
  if (maker.kind === 'carried') return { title: 'Your uncommitted changes', state: 'carried' };
  return { title: `${counted(commits, 'commit')} that no run made`, state: 'not_verified' };
}
