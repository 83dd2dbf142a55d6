/** Makes the absolute paths in a mirror lead to the fork that it is lent to: links, scripts and editable installs. */
import fs from 'node:fs';
import { join } from 'node:path';
import type { Listing, Mirror } from './mirror.ts';

const NAMES_PATHS =
  /^\.?bin\/[^/]+$|^pyvenv\.cfg$|^\.modules\.yaml$|site-packages\/([^/]+\.(pth|egg-link)|_[^/]*editable[^/]*\.py|[^/]+\/direct_url\.json)$/;
const MAX_SCRIPT_BYTES = 256 << 10;
const NAME_CHARACTER = '[\\p{L}\\p{N}_.@+~-]';

export interface Move {
  /** The real folder that the workspace is a fork of. */
  readonly origin: string;
  /** Holds the run's forks. An install that ran in one of them wrote that one's path. */
  readonly forks?: string;
  readonly workspace: string;
}

/** The entries that named a fork or its origin, so that a later command need not look at all the rest. */
const concerned = new WeakMap<Listing, readonly string[]>();

/** Each entry is read from `source` and replaced in `folder`, never written to: it may be a link to the user's file. */
export function relocate({ source, folder, listing }: Mirror, { origin, forks, workspace }: Move): void {
  const literal = (path: string): string => path.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const roots = [literal(origin), ...(forks === undefined ? [] : [`${literal(forks)}/[\\w-]+`])];
  const pattern = new RegExp(`(?<!${NAME_CHARACTER})(${roots.join('|')})(?!${NAME_CHARACTER})`, 'gu');
  const moved: string[] = [];
  for (const path of concerned.get(listing) ?? listing.keys()) {
    const stats = listing.get(path);
    const text = stats && readPaths(join(source, path), path, stats);
    const changed = text?.replace(pattern, () => workspace);
    if (!stats || changed === undefined || text?.search(pattern) === -1) continue;
    moved.push(path);
    const place = join(folder, path);
    fs.rmSync(place, { force: true });
    if (stats.isSymbolicLink()) fs.symlinkSync(changed, place);
    else fs.writeFileSync(place, changed, { flag: 'wx', mode: stats.mode });
  }
  concerned.set(listing, moved);
}

function readPaths(file: string, path: string, listed: fs.Stats): string | undefined {
  if (!listed.isSymbolicLink() && !(listed.isFile() && NAMES_PATHS.test(path))) return undefined;
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) return fs.readlinkSync(file);
  if (!stats?.isFile() || stats.size > MAX_SCRIPT_BYTES) return undefined;
  const text = fs.readFileSync(file, 'utf8');
  return /[\0\ufffd]/.test(text) ? undefined : text;
}
