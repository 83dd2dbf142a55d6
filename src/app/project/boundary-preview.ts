/** A file as the boundary and the quarantine would hand it to a model. Its placeholders are kept nowhere. */

import { join, relative } from 'node:path';
import { loadBoundary } from '../../config/boundary.ts';
import { followLinks } from '../../config/documents/source-file.ts';
import { loadProjectUnreadable } from '../../config/ignore-file.ts';
import { OperatorError } from '../../core/problem.ts';
import { quarantine } from '../../policy/injection/quarantine.ts';
import { findPii } from '../../policy/pii/find.ts';
import { makeSieve } from '../../policy/secrets/sieve.ts';
import { loadKeys } from '../../run/configured-keys.ts';
import { findFile, readText } from './text-file.ts';

export interface BoundaryPreview {
  readonly file: string;
  /** When false, `text` is what a model would see once the boundary is turned on. */
  readonly enabled: boolean;
  readonly contextual: boolean;
  /** Null when a .harnessieignore hides the file. */
  readonly text: string | null;
  /** Occurrences by kind. */
  readonly personal: Readonly<Record<string, number>>;
  readonly secrets: Readonly<Record<string, number>>;
  readonly flags: readonly string[];
}

export function previewBoundary(root: string, name: string, env: NodeJS.ProcessEnv): BoundaryPreview {
  const { boundary, problems } = loadBoundary(join(root, 'config/boundary.yaml'), root);
  if (!boundary) {
    const message = "The boundary's settings are invalid, so what a model would see is not known.";
    throw new OperatorError('boundary.invalid', message, { problems });
  }
  const { enabled, includeContextual: contextual, allow } = boundary;
  const workspace = join(root, 'workspace');
  const file = findFile(name, [root, workspace]);
  const settings = { file, enabled, contextual };
  if (isHidden(file, root, workspace)) return { ...settings, text: null, personal: {}, secrets: {}, flags: [] };
  const sieve = makeSieve({ allow, keys: loadKeys(root, env), findPii: (text) => findPii(text, { contextual }) });
  const { text, personal, secrets } = sieve.sift(readText(file));
  return { ...settings, ...quarantine('tool:read_file', text), personal: tally(personal), secrets: tally(secrets) };
}

/** Rules are relative to the workspace or, for a file outside it, to the root, as in a repository. */
function isHidden(file: string, root: string, workspace: string): boolean {
  const { matches } = loadProjectUnreadable(root, workspace);
  return [String, followLinks].some((resolve) => {
    const paths = [workspace, root].map((folder) => relative(resolve(folder), resolve(file)));
    return matches(paths.find((path) => !/^\.\.(?:\/|$)/.test(path)) ?? '', false);
  });
}

function tally(kinds: readonly string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const kind of kinds.toSorted()) counts[kind] = (counts[kind] ?? 0) + 1;
  return counts;
}
