/** Reads the two kinds of manifest. Whatever is reported here is a fault of the manifest, not of the files it pins. */

import { join, posix, resolve } from 'node:path';
import * as z from 'zod';
import { sha256 } from '../../core/hash.ts';
import type { Problem } from '../../core/problem.ts';
import { type Document, hasErrors, readDocument } from '../documents/document.ts';
import { followLinks, isInside } from '../documents/source-file.ts';
import { quote } from '../documents/suggest.ts';
import { LEDGER_FILE } from '../ledger/ledger.ts';

export const INWARD_FILE = 'INWARD_MANIFEST.yaml';

export const POLICIES = ['refuse', 'record'] as const;
export type DivergencePolicy = (typeof POLICIES)[number];

/**
 * The first matching agent lane wins, yet the policy hash sorts them. Their order is pinned in a comment, which
 * other readers of the manifest pass over.
 */
export const LANE_ORDER = /^# agent lane order: ([0-9a-f]{64})[ \t]*\r?$\n?/m;

const entry = z.object({
  path: z.string().regex(/^(?!\/)(?!(?:.*\/)?\.\.(?:\/|$))[^\0]+$/s, {
    error: "Write a path relative to the project's root, without `..`.",
  }),
  sha256: z.string().regex(/^[0-9a-f]{64}$/, { error: 'Write a SHA-256 hash as 64 lowercase hex digits.' }),
});
const trustBundle = z.object({
  kind: z.literal('harnessie-trust-bundle'),
  version: z.literal(1),
  files: z.array(entry).min(1),
});
const inward = z.object({
  kind: z.literal('harnessie-inward-manifest'),
  version: z.literal(1),
  on_divergence: z.enum(POLICIES),
  files: z.array(entry.extend({ scope: z.enum(['file', 'policy']).optional() })).min(1),
});

export type Pin = z.output<typeof entry>;

export interface ManifestReading {
  /** As problems name it. */
  readonly file: string;
  /** Empty when the file could not be read. */
  readonly sha256: string;
  /** Absent when the manifest is malformed. */
  readonly pins?: readonly Pin[];
  readonly problems: readonly Problem[];
}

export interface InwardReading extends ManifestReading {
  readonly policy?: DivergencePolicy;
  readonly laneOrder?: string;
  readonly text: string;
}

export function leavesRoot(root: string, path: string): boolean {
  return !isInside(followLinks(resolve(root)), followLinks(join(root, path)));
}

function conclude(root: string, document: Document<{ files: Pin[] }>): ManifestReading {
  const { file, bytes, value, problems } = document;
  const pins = value?.files.map((pin) => ({ path: posix.normalize(pin.path), sha256: pin.sha256 }));
  for (const [index, { path }] of pins?.entries() ?? []) {
    if (!leavesRoot(root, path)) continue;
    const message = `${quote(path)} leads out of the project through a link. Replace the link with a copy.`;
    document.error(['files', index, 'path'], 'manifest.path_escape', message);
  }
  return { file, sha256: bytes ? sha256(bytes) : '', pins: hasErrors(problems) ? undefined : pins, problems };
}

export function readTrustBundle(root: string, file: string): ManifestReading {
  return conclude(root, readDocument(resolve(root, file), { schema: trustBundle, isGuard: () => true }, { root }));
}

export function readInward(root: string, file: string): InwardReading {
  const document = readDocument(resolve(root, file), { schema: inward, isGuard: () => true }, { root });
  const seen = new Set<string>();
  for (const [index, { path: written, scope }] of document.value?.files.entries() ?? []) {
    const path = posix.normalize(written);
    if (seen.has(path)) document.error(['files', index, 'path'], 'manifest.duplicate_path', 'This is listed twice.');
    seen.add(path);
    if ((scope === 'policy') !== (path === LEDGER_FILE)) {
      const message = `${LEDGER_FILE}, and no other file, must have \`scope: policy\`.`;
      document.error(['files', index, 'scope'], 'manifest.wrong_scope', message);
    }
  }
  const text = new TextDecoder().decode(document.bytes);
  const laneOrder = LANE_ORDER.exec(text)?.[1];
  return { ...conclude(root, document), policy: document.value?.on_divergence, laneOrder, text };
}
