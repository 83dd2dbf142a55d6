/** All text that the viewer gives out passes one of these. What it reads from the private store is verbatim. */
import { homedir } from 'node:os';
import { join } from 'node:path';
import { loadBoundary } from '../../config/boundary.ts';
import { loadModels } from '../../config/models.ts';
import { mapStrings } from '../../core/map-strings.ts';
import type { RunState } from '../../core/state.ts';
import { openBoundary } from '../../store/boundary.ts';
import { readMapFile } from '../../store/folder-store.ts';
import { runPlaces } from '../../store/places.ts';

/** The harness's own names and hashes, which the page links by. */
const STRUCTURAL = /^(run_id|ticket|reading|prev|result|tree|base|identity|\w*sha256)$/;
/** Names repeat in every event, and sifting each once is most of the speed of a long timeline. */
const REMEMBERED_CHARACTERS = 80;
const SHORTEST_KEY = 16;

export interface Address {
  readonly home: string;
  readonly id: string;
  readonly env: NodeJS.ProcessEnv;
  /** For text that will leave this machine. Personal data is then withheld even if the run's boundary was off. */
  readonly shared?: boolean;
}

export interface Screen {
  sift(text: string): string;
  siftAll<T>(value: T): T;
  /** The placeholder map is lost, so values known only from it would pass. */
  readonly degraded: boolean;
}

/** The run's own sieve, with its map. A placeholder that it issues is kept nowhere. */
export async function openScreen(
  { home, id, env, shared = false }: Address,
  state: RunState,
  events: number,
): Promise<Screen> {
  const text = readMapFile(runPlaces(home, id));
  const { boundary } = loadBoundary(join(home, 'config/boundary.yaml'), home);
  // Settings that cannot be read count as the strictest.
  const enabled = shared || text !== undefined || (boundary?.enabled ?? true);
  const contextual = shared || (boundary?.includeContextual ?? true);
  const options = { runId: id, enabled, contextual, allow: [], keys: listKeys(home, env) };
  const { sieve, degraded } = await openBoundary(options, state, { text, events });
  const own = join(homedir(), '/');
  const hideHome = (raw: string): string => (shared && own !== '/' ? raw.replaceAll(own, '~/') : raw);
  const remembered = new Map<string, string>();
  function sift(raw: string): string {
    const sifted = remembered.get(raw) ?? hideHome(sieve.sift(raw).text);
    if (raw.length <= REMEMBERED_CHARACTERS) remembered.set(raw, sifted);
    return sifted;
  }
  return {
    sift,
    siftAll: <T>(value: T): T => mapStrings(value, sift, (field) => STRUCTURAL.test(field)),
    degraded: degraded !== undefined,
  };
}

/** A run of `do` names its key in a file that may be anywhere, so whatever is named like a key counts too. */
function listKeys(home: string, env: NodeJS.ProcessEnv): string[] {
  const tiers = loadModels(join(home, 'config/models.yaml'), home).models?.tiers ?? {};
  const names = [
    ...Object.values(tiers).flatMap((endpoints) => endpoints.map(({ apiKeyEnv }) => apiKeyEnv)),
    ...Object.keys(env).filter((name) => /_(KEY|TOKEN|SECRET|PASSWORD)$/.test(name)),
  ];
  return names.map((name) => env[name]?.trim() ?? '').filter((key) => key.length >= SHORTEST_KEY);
}
