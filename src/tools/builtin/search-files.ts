import { lstat, readFile } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import * as z from 'zod';
import { clip } from '../../core/clip.ts';
import { refuse } from '../../core/refusal.ts';
import { REDACTION } from '../../policy/secrets/find.ts';
import { findPrivateKeys } from '../../policy/secrets/private-keys.ts';
import { defineTool, EVERY_ROLE, output, type ToolContext } from '../tool.ts';
import { isInGitFolder, type ToolResult, withPath, withTextFile } from './file-access.ts';
import { type FileSearch, runRipgrep } from './ripgrep.ts';

const SKIPPED_NAMES = ['node_modules', '.venv'];
const MAX_CHARACTERS = 30_000;
const MAX_MATCHES = 10_000;
const TIME_LIMIT_SECONDS = 30;
const ENCODED = /[A-Za-z0-9+/]{16,}/g;
/** A larger file is not searched for the private key that a matching line may belong to. */
const MAX_KEY_FILE_BYTES = 4 << 20;

interface Match {
  readonly host: string;
  readonly path: string;
  readonly numberedLine: string;
}

const argument = z
  .string()
  .refine((text) => text.length <= 10_000 && !text.includes('\0'), 'must be within 10,000 characters, with no NUL');

export const searchFiles = defineTool({
  name: 'search_files',
  description: 'Find lines by ripgrep pattern. Skips dependency folders unless path is in one.',
  effect: 'read',
  roles: EVERY_ROLE,
  schema: z.strictObject({
    pattern: argument,
    path: z.string().optional(),
    glob: argument.optional(),
  }),
  run: ({ pattern, path = '.', glob }, context) =>
    withPath(context, path, async (target) => {
      if (!(await lstat(target.host)).isDirectory()) {
        const search = { pattern, folder: dirname(target.host), name: basename(target.host), globs: [] };
        return withTextFile(target, Number.POSITIVE_INFINITY, () => report(context, search, () => target.path));
      }
      const skipped = isInSkipped(target.path)
        ? undefined
        : SKIPPED_NAMES.find((name) => glob?.split('/').includes(name));
      if (skipped && !glob?.startsWith('!')) {
        return refuse(
          'bad_arguments',
          `glob: ${skipped} is skipped unless path leads into it. Give the folder as path.`,
        );
      }
      const { sharedPaths } = await context.workspace();
      const globs = listExclusions(target.path, sharedPaths);
      if (glob) globs.unshift(glob.replace(/^\.\//, '/'));
      const search = { pattern, folder: target.host, name: '', globs };
      return report(context, search, (found) => posix.join(target.path, found));
    }),
});

function isInSkipped(folder: string): boolean {
  return folder.split('/').some((name) => SKIPPED_NAMES.includes(name));
}

function listExclusions(folder: string, sharedPaths: readonly string[]): string[] {
  // Inside a dependency folder the nested ones are what was asked for: pnpm keeps every package in one.
  if (isInSkipped(folder)) return ['!.git'];
  const prefix = folder === '' ? '' : `${folder}/`;
  const shared = sharedPaths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  return ['.git', ...SKIPPED_NAMES, ...shared.map((path) => `/${path.replace(/[\\*?[\]{}]/g, '\\$&')}`)].map(
    (glob) => `!${glob}`,
  );
}

/** One line of a private key matches no pattern by itself, so its file is asked. Matches come file by file. */
async function showMatches(matches: readonly Match[]): Promise<string[]> {
  const lines: string[] = [];
  let file = { host: '', keys: '' };
  for (const { host, path, numberedLine } of matches) {
    if (file.host !== host && numberedLine.search(ENCODED) !== -1) file = { host, keys: await readKeys(host) };
    const shown = numberedLine.replace(ENCODED, (run) => (file.keys.includes(run) ? REDACTION : run));
    lines.push(`${path}:${shown}`);
  }
  return lines;
}

async function readKeys(host: string): Promise<string> {
  const stats = await lstat(host).catch(() => undefined);
  const text = stats?.isFile() && stats.size <= MAX_KEY_FILE_BYTES ? await readFile(host, 'latin1') : '';
  return findPrivateKeys(text)
    .map(({ start, end }) => text.slice(start, end))
    .join('\n');
}

async function report(
  context: ToolContext,
  search: FileSearch,
  locate: (found: string) => string,
): Promise<ToolResult> {
  const matches: Match[] = [];
  const ending = await runRipgrep(search, TIME_LIMIT_SECONDS, context.signal, (found, numberedLine) => {
    const path = locate(found);
    const host = join(search.folder, found);
    if (!isInGitFolder(path) && !context.refuseRead(path)) matches.push({ host, path, numberedLine });
    return matches.length < MAX_MATCHES;
  });
  if (ending.kind === 'rejected') return refuse('bad_arguments', `The pattern or glob is not valid. ${ending.message}`);
  const all = (await showMatches(matches)).join('\n');
  const note = {
    finished: all.length > MAX_CHARACTERS && `${matches.length} lines match. Narrow the search to see them all.`,
    stopped: `Stopped after ${MAX_MATCHES} matching lines. Narrow the search.`,
    timed_out: `Stopped after ${TIME_LIMIT_SECONDS} seconds, so matches may be missing. Narrow the search.`,
    partial: 'Some files could not be read, so matches may be missing.',
  }[ending.kind];
  return output((clip(all, MAX_CHARACTERS) || 'No matches.') + (note ? `\n[${note}]` : ''));
}
