/** The one way out for text. The caller is a model, so it gets what the boundary and the quarantine let one see. */
import { join } from 'node:path';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { loadBoundary } from '../config/boundary.ts';
import { clip } from '../core/clip.ts';
import { mapStrings } from '../core/map-strings.ts';
import type { Models } from '../core/project.ts';
import { toPublicError } from '../library/errors.ts';
import { quarantine } from '../policy/injection/quarantine.ts';
import { makeSieve, type Sieve } from '../policy/secrets/sieve.ts';
import { listKeys, loadKeys } from '../run/configured-keys.ts';
import type { Scope } from './scope.ts';

const MAX_TEXT = 20_000;
/** The log is filtered already, unless the boundary was off then. What is found now must not take a run's number. */
const FIRST_PLACEHOLDER = 900_000_000;
const RUN_ID = /^\d{8}-\d{6}-\w{6}$/;

export interface Outlet {
  learnKeys(models: Models): void;
  /** `limit` clips each text, after it has been filtered whole. */
  answer(work: () => Promise<object>, limit?: number): Promise<CallToolResult>;
}

export function openOutlet(scope: Scope, env: NodeJS.ProcessEnv, onBug: (error: unknown) => void): Outlet {
  const keys = new Set<string>();

  function learnKeys(models: Models): void {
    for (const key of listKeys({ models }, env)) keys.add(key);
  }

  /** Settings are read for each answer. Those that cannot be read count as the strictest. */
  async function openSieve(): Promise<Sieve> {
    if (scope.kind === 'repository') return makeSieve({ keys: [...keys], allow: [] });
    for (const key of loadKeys(scope.root, env)) keys.add(key);
    const { boundary } = loadBoundary(join(scope.root, 'config/boundary.yaml'), scope.root);
    const base = { keys: [...keys], allow: boundary?.allow ?? [], numberFrom: FIRST_PLACEHOLDER };
    if (boundary?.enabled === false) return makeSieve(base);
    const { findPii } = await import('../policy/pii/find.ts');
    const contextual = boundary?.includeContextual ?? true;
    return makeSieve({ ...base, findPii: (text) => findPii(text, { contextual }) });
  }

  function describe(thrown: unknown): object {
    const { code, message, problems } = toPublicError(thrown);
    if (code === 'internal') onBug(thrown);
    const found = problems.slice(0, 20).map(({ file, line, message }) => `${file}:${line}: ${message}`);
    return { error: { code, message, problems: found } };
  }

  return {
    learnKeys,
    async answer(work: () => Promise<object>, limit = MAX_TEXT): Promise<CallToolResult> {
      const { data, isError } = await work().then(
        (result) => ({ data: result, isError: false }),
        (error: unknown) => ({ data: describe(error), isError: true }),
      );
      const sieve = await openSieve();
      const screen = (text: string): string =>
        RUN_ID.test(text) ? text : quarantine('run', clip(sieve.sift(text).text, limit)).text;
      const structuredContent = mapStrings({ ...data }, screen);
      return { content: [{ type: 'text', text: JSON.stringify(structuredContent) }], structuredContent, isError };
    },
  };
}
