/** Opens a run's sieve, with its placeholder map. The map is the one place where real values are kept by name. */
import type { RunEvent } from '../core/events.ts';
import type { RunState } from '../core/state.ts';
import type { KeyPrint } from '../policy/secrets/prints.ts';
import { makeSieve, PLACEHOLDER, type Sieve } from '../policy/secrets/sieve.ts';

/** With the map lost, new numbers start above any that the earlier events could have used. */
const NUMBERS_PER_EVENT = 100_000;

export interface BoundaryOptions {
  readonly runId: string;
  readonly enabled: boolean;
  readonly contextual: boolean;
  readonly allow: readonly string[];
  /** The values of the configured key variables. */
  readonly keys: readonly string[];
  /** Values that are secret however short. */
  readonly passwords?: readonly string[];
  /** Of the keys that the run has had so far. */
  readonly prints?: readonly KeyPrint[];
}

export interface Boundary {
  readonly sieve: Sieve;
  /** What the log records of the settings. Absent when the boundary is off. */
  readonly settings?: { readonly contextual: boolean };
  /** Set when the map is missing or damaged. It is then never written, and nothing is rehydrated. */
  readonly degraded?: RunEvent<'boundary_degraded'>;
  /** The map's text, if it has grown since the last call. */
  takeUnsaved(): string | undefined;
}

export const SECRETS_ONLY: Boundary = { sieve: makeSieve({ keys: [], allow: [] }), takeUnsaved: () => undefined };

export async function openBoundary(
  { runId, keys, passwords, prints, allow, ...wanted }: BoundaryOptions,
  { containment }: RunState,
  stored: { readonly text: string | undefined; readonly events: number; numberFor?(value: string): number },
): Promise<Boundary> {
  if (!wanted.enabled && !containment.boundary)
    return { ...SECRETS_ONLY, sieve: makeSieve({ keys, passwords, prints, allow }) };
  const settings = { contextual: wanted.contextual || (containment.boundary?.contextual ?? false) };
  const { findPii } = await import('../policy/pii/find.ts');
  const base = {
    keys,
    passwords,
    prints,
    allow,
    numberFor: stored.numberFor,
    findPii: (text: string) => findPii(text, settings),
  };
  const mapping = stored.text === undefined && !containment.mapExpected ? {} : parseMap(stored.text, runId);
  if (!mapping) {
    const detail = `the placeholder map is ${stored.text === undefined ? 'missing' : 'damaged'}, so nothing is rehydrated`;
    const sieve = makeSieve({ ...base, numberFrom: stored.events * NUMBERS_PER_EVENT });
    return { ...SECRETS_ONLY, sieve, settings, degraded: { kind: 'boundary_degraded', run_id: runId, detail } };
  }
  const sieve = makeSieve({ ...base, mapping });
  let saved = stored.text === undefined ? -1 : sieve.mapping.size;
  return {
    sieve,
    settings,
    takeUnsaved(): string | undefined {
      if (saved === sieve.mapping.size) return undefined;
      saved = sieve.mapping.size;
      return encodeMap(runId, Object.fromEntries(sieve.mapping));
    },
  };
}

/** Placeholder to value, or nothing unless it is a whole map of this very run. */
export function parseMap(text: string | undefined, runId: string): Record<string, string> | undefined {
  try {
    const { version, run_id, mapping } = JSON.parse(text ?? '');
    const whole = version === '1' && run_id === runId && !Array.isArray(mapping) && typeof mapping === 'object';
    const isEntry = ([name, value]: [string, unknown]): boolean =>
      name.match(PLACEHOLDER)?.[0] === name && typeof value === 'string' && value !== '';
    return whole && Object.entries(mapping).every(isEntry) ? mapping : undefined;
  } catch {
    return undefined;
  }
}

function encodeMap(runId: string, mapping: Record<string, string>): string {
  return `${JSON.stringify({ version: '1', run_id: runId, mapping })}\n`;
}

/** Each of several writers knows only its own values, so a later map adds to an earlier one. */
export function mergeMaps(runId: string, earlier: string, later: string): string {
  const [first, second] = [parseMap(earlier, runId), parseMap(later, runId)];
  return first && second ? encodeMap(runId, { ...first, ...second }) : later;
}
