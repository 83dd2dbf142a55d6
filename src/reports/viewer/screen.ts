/** All text that the viewer gives out passes one of these. What it reads from the private store is verbatim. */

import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type * as z from 'zod';
import { loadBoundary } from '../../config/boundary.ts';
import type { LoggedEvent } from '../../core/events.ts';
import { mapStrings } from '../../core/map-strings.ts';
import type { RunState } from '../../core/state.ts';
import type { StepKey } from '../../core/steps.ts';
import type { Sieve } from '../../policy/secrets/sieve.ts';
import { findRunKeys } from '../../run/configured-keys.ts';
import { openBoundary } from '../../store/boundary.ts';
import { readMapFile } from '../../store/folder-store.ts';
import { runPlaces } from '../../store/places.ts';
import { parseResult } from '../../store/recorder.ts';
import type { Recall } from './tail.ts';
import { metConfiguredKey, startedWithKey } from './unprinted-key.ts';

/** The harness's own names and hashes, which the page links by. */
const STRUCTURAL = /^(run_id|ticket|reading|prev|result|tree|base|identity|\w*sha256)$/;
/** Names repeat in every event, and sifting each once is most of the speed of a long timeline. */
const REMEMBERED_CHARACTERS = 80;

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
  /** Why values that the run withheld might pass, if they might. Then nothing from the private store may be shown. */
  readonly blindness?: string;
  /** The same, for secrets alone. */
  readonly lostKey?: string;
  findSecrets: Sieve['findSecrets'];
}

/** The run's own sieve, with its map. A placeholder that it issues is kept nowhere. */
export async function openScreen(
  { home, id, env, shared = false }: Address,
  { state, events }: { readonly state: RunState; readonly events: readonly LoggedEvent[] },
  recall: Recall,
): Promise<Screen> {
  const text = readMapFile(runPlaces(home, id));
  const { boundary } = loadBoundary(join(home, 'config/boundary.yaml'), home);
  // Settings that cannot be read count as the strictest.
  const enabled = shared || text !== undefined || (boundary?.enabled ?? true);
  const contextual = shared || (boundary?.includeContextual ?? true);
  const recallStep = async <T>(key: StepKey, schema: z.ZodType<T>): Promise<T | undefined> => {
    const value = recall(state.steps.get(key));
    return value === undefined ? undefined : parseResult(key, schema, value);
  };
  const { keys, prints } = await findRunKeys(home, { state, recall: recallStep }, env);
  const options = { runId: id, enabled, contextual, allow: [], keys: [...keys, ...listLikelyKeys(env)], prints };
  const { sieve, degraded } = await openBoundary(options, state, { text, events: events.length });
  const isUnprinted = prints.length === 0 && events.some(metConfiguredKey);
  // Files that are gone vouch for no key.
  const isLost = isUnprinted && !(await startedWithKey(home, state, options.keys).catch(() => false));
  const lostKey = isLost ? "the run met its key in a file, and the key's variable no longer holds that key" : undefined;
  const hide = shared ? hideHome(resolve(homedir())) : (raw: string): string => raw;
  const remembered = new Map<string, string>();
  function sift(raw: string): string {
    const sifted = remembered.get(raw) ?? hide(sieve.sift(raw).text);
    if (raw.length <= REMEMBERED_CHARACTERS) remembered.set(raw, sifted);
    return sifted;
  }
  return {
    sift,
    siftAll: <T>(value: T): T => mapStrings(value, sift, (field) => STRUCTURAL.test(field)),
    blindness: degraded ? "the run's placeholder map is lost" : lostKey,
    lostKey,
    findSecrets: sieve.findSecrets,
  };
}

/** The folder itself counts too, as `pwd` or `env` prints it. A longer name does not. */
function hideHome(own: string): (text: string) => string {
  const literal = own.replace(/[^\w/]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const pattern = new RegExp(`${literal}(?!\\.?[\\w-])`, 'g');
  return (text) => (own === '/' ? text : text.replace(pattern, '~'));
}

/** Whatever is named like a key counts too, whether or not the run used it. */
function listLikelyKeys(env: NodeJS.ProcessEnv): string[] {
  const names = Object.keys(env).filter((name) => /_(KEY|TOKEN|SECRET|PASSWORD)$/.test(name));
  return names.flatMap((name) => env[name]?.trim() || []);
}
