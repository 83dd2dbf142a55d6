import { sha256 } from '../core/hash.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { rehydrate, type Sieve } from '../policy/secrets/sieve.ts';
import { type MemoryArea, openAreas } from './area.ts';
import type { Writer } from './change.ts';

/** A project's memory, as one run holds it. */
export interface Memory {
  /** The project's folder. */
  readonly root: string;
  readonly runId: string;
  /** The agent's name alone does not say which of these saved a fact. */
  readonly parallelPhases: readonly string[];
  /** The phases whose conversations open with a digest of memory and of recent runs. */
  readonly statusPhases: readonly string[];
  sieve(): Sieve;
}

export function areasFor({ root }: Memory, { contained }: Grant): MemoryArea[] {
  return openAreas({ root, contained });
}

/** Every stamp comes from the harness. */
export function writerFor({ root, runId, parallelPhases }: Memory, grant: Grant, key: string): Writer {
  const { phase, agent, contained } = grant;
  const source = `run ${runId}, ${parallelPhases.includes(phase) ? `phase ${phase}, ` : ''}agent ${agent}`;
  return { root, contained, source, call: sha256(`${runId}/${key}`).slice(0, 16), now: new Date() };
}

export function refuseSecrets(memory: Memory, ...texts: string[]): Refusal | undefined {
  const kinds = new Set(texts.flatMap((text) => memory.sieve().findSecrets(text)).map(({ kind }) => kind));
  if (kinds.size === 0) return undefined;
  return refuse('secret_write_refused', `Memory takes no credential (${[...kinds].join(', ')}). Say where it is kept.`);
}

/** Each run numbers its own placeholders, so a later run would take `[EMAIL_1]` for somebody else. */
export function retirePlaceholders({ runId, sieve }: Memory, text: string): string {
  const { mapping } = sieve();
  return rehydrate(text, (placeholder) =>
    mapping.has(placeholder) ? `(${placeholder.slice(1, -1).toLowerCase()} of run ${runId})` : undefined,
  );
}
