import { openFolderStore } from '../store/folder-store.ts';
import { runPlaces } from '../store/places.ts';
import { addLegacyReports } from '../store/read-run.ts';
import { type Listener, openRecorder, type Recorder } from '../store/recorder.ts';

export interface RunAddress {
  /** The folder that holds `runs/`. */
  readonly root: string;
  readonly runId: string;
  readonly onEvent?: Listener;
}

/** Takes an existing run for writing, for as long as `work` lasts. A broken chain or a busy run is refused. */
export async function withRecord<T>(
  { root, runId, onEvent }: RunAddress,
  work: (record: Recorder) => Promise<T>,
): Promise<T> {
  const options = { home: root, id: runId, create: false, durable: true };
  const record = await openRecorder((listener) => openFolderStore(options, listener), onEvent);
  try {
    await addLegacyReports(record.state, runPlaces(root, runId));
    // Only what the run itself recorded is known here. Resuming adds the project's settings.
    await record.raiseBoundary({ runId, enabled: false, contextual: false, allow: [], keys: [] });
    return await work(record);
  } finally {
    await record.close();
  }
}
