/** Rewrites a history without its unreadable files and past credentials. A commit that leads to none of them keeps its id. */

import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import type { GitFormat } from '../../core/git-config.ts';
import { isCredentialFile, mayHoldCredentials } from '../../policy/secrets/carry.ts';
import { fromNative } from '../disk.ts';
import { parentsOf } from '../tree.ts';
import { parseBatch } from './blob-reader.ts';
import { runGit, toRecords } from './git.ts';

const PACK_TYPES = { commit: 1, tree: 2, tag: 4 } as const;
const FOLDER_MODE = '40000';
/** Bounds how many commits and trees are in memory. */
const COMMITS_AT_ONCE = 2000;

/** A scratch repository that borrows the user's objects. */
export interface Staging {
  readonly folder: string;
  readonly format: GitFormat['objects'];
}

export interface Tag {
  readonly ref: string;
  /** A tag object, or the commit itself. */
  readonly id: string;
  readonly commit: string;
}

interface Secrets {
  /** The folders that held one, in some commit. */
  readonly folders: ReadonlySet<string>;
  has(path: string, id: string): boolean;
}

interface Place {
  /** Empty, or ending in a slash. */
  readonly prefix: string;
  readonly id: string;
}

interface TreeEntry {
  readonly isFolder: boolean;
  readonly path: string;
  readonly id: string;
  /** The mode and name as they are stored. */
  readonly label: Buffer;
}

interface Version {
  readonly path: string;
  readonly id: string;
}

type Store = (type: keyof typeof PACK_TYPES, content: Buffer) => string;

export function inStaging({ folder }: Staging, args: readonly string[], input?: string | Buffer): Promise<Buffer> {
  return runGit(folder, args, { input, env: { GIT_DIR: folder } });
}

/** Gives the new id of each commit and tag that had to change. `commits` has parents before their children. */
export async function redactHistory(
  staging: Staging,
  commits: readonly string[],
  tags: readonly Tag[],
  isHidden: (path: string) => boolean,
): Promise<Map<string, string>> {
  const renamed = new Map<string, string>();
  const secrets = await findSecrets(staging, commits, isHidden);
  if (!secrets) return renamed;
  const trees = new Map<string, string>();
  for (let start = 0; start < commits.length; start += COMMITS_AT_ONCE) {
    const texts = await readTexts(staging, commits.slice(start, start + COMMITS_AT_ONCE));
    const rootOf = (text: string): Place => ({ prefix: '', id: text.slice('tree '.length, text.indexOf('\n')) });
    await storing(staging, async (store) => {
      await redactTrees(staging, [...texts.values()].map(rootOf), { secrets, trees, store });
      for (const [id, text] of texts) {
        const next = repoint(text, (old) => renamed.get(old) ?? trees.get(old) ?? old);
        if (next !== text) renamed.set(id, store('commit', Buffer.from(dropSignatures(next), 'latin1')));
      }
    });
  }
  const moved = tags.filter(({ id, commit }) => id !== commit && renamed.has(commit));
  const texts = await readTexts(staging, [...new Set(moved.map(({ id }) => id))]);
  await storing(staging, async (store) => {
    for (const { id, commit } of moved) {
      const text = (texts.get(id) ?? '')
        .replace(/^object \w+\ntype \w+/, `object ${renamed.get(commit)}\ntype commit`)
        .replace(/^-----BEGIN [A-Z ]*(SIGNATURE|SIGNED MESSAGE)-----$.*/ms, '');
      renamed.set(id, store('tag', Buffer.from(text, 'latin1')));
    }
  });
  return renamed;
}

/** What an unreadable path or a credential file ever held is secret under any name, unless the last commit shows it. */
async function findSecrets(
  staging: Staging,
  commits: readonly string[],
  isHidden: (path: string) => boolean,
): Promise<Secrets | undefined> {
  // With -c a merge lists what no parent has, so each version of each path is listed where it first appears.
  const options = ['--stdin', '-r', '-c', '--root', '--raw', '-z', '--no-renames', '--no-abbrev', '--no-commit-id'];
  const records = toRecords(await inStaging(staging, ['diff-tree', ...options], `${commits.join('\n')}\n`));
  const versions: Version[] = [];
  for (let at = 0; at < records.length; at += 2) {
    const id = records[at]?.split(' ').at(-2) ?? '';
    if (/[^0]/.test(id)) versions.push({ path: records[at + 1] ?? '', id });
  }
  const paths = new Set([...new Set(versions.map(({ path }) => path))].filter(isHidden));
  const secret = [...versions.filter(({ path }) => paths.has(path)), ...(await findCredentials(staging, versions))];
  const contents = new Set(secret.map(({ id }) => id));
  contents.delete(hashObject(staging, 'blob', Buffer.alloc(0)));
  for (const record of toRecords(await inStaging(staging, ['ls-tree', '-r', '-z', commits.at(-1) ?? '']))) {
    const tab = record.indexOf('\t');
    if (!paths.has(record.slice(tab + 1))) contents.delete(record.slice(0, tab).split(' ')[2] ?? '');
  }
  if (paths.size === 0 && contents.size === 0) return undefined;
  const has = (path: string, id: string): boolean => paths.has(path) || contents.has(id);
  return { has, folders: new Set(versions.flatMap(({ path, id }) => (has(path, id) ? parentsOf(path) : []))) };
}

async function findCredentials(staging: Staging, versions: readonly Version[]): Promise<Version[]> {
  const paths = new Set([...new Set(versions.map(({ path }) => path))].filter(isCredentialFile));
  const suspects = versions.filter(({ path }) => paths.has(path));
  if (suspects.length === 0) return [];
  // A partial clone lacks old contents, and a submodule's id names none.
  const question = suspects.map(({ id }) => `${id}\n`).join('');
  const types = String(await inStaging(staging, ['cat-file', '--batch-check=%(objecttype)'], question)).split('\n');
  const stored = suspects.filter((_, at) => types[at] === 'blob');
  const texts = await readTexts(staging, [...new Set(stored.map(({ id }) => id))]);
  return stored.filter(({ path, id }) => mayHoldCredentials(path, texts.get(id) ?? ''));
}

/** Enters each place's new id in `trees`, under its prefix and old id. One git call reads a whole level. */
async function redactTrees(
  staging: Staging,
  places: readonly Place[],
  work: { readonly secrets: Secrets; readonly trees: Map<string, string>; readonly store: Store },
): Promise<void> {
  const { secrets, trees, store } = work;
  const pending = new Map(places.map((place) => [place.prefix + place.id, place]));
  for (const key of pending.keys()) if (trees.has(key)) pending.delete(key);
  if (pending.size === 0) return;
  const contents = await readObjects(staging, [...new Set([...pending.values()].map(({ id }) => id))]);
  const listings = [...pending].map(([key, place]) => ({ key, place, entries: parseTree(place, contents) }));
  const inner = listings.flatMap(({ entries }) =>
    entries.filter(({ isFolder, path }) => isFolder && secrets.folders.has(path)),
  );
  await redactTrees(
    staging,
    inner.map(({ path, id }) => ({ prefix: `${path}/`, id })),
    work,
  );
  const empty = hashObject(staging, 'tree', Buffer.alloc(0));
  for (const { key, place, entries } of listings) {
    const kept = entries.flatMap(({ isFolder, path, id, label }) => {
      const next = trees.get(`${path}/${id}`) ?? id;
      const isGone = isFolder ? next === empty && id !== empty : secrets.has(path, id);
      return isGone ? [] : [label, Buffer.from(next, 'hex')];
    });
    const content = Buffer.concat(kept);
    trees.set(key, contents.get(place.id)?.equals(content) ? place.id : store('tree', content));
  }
}

function parseTree({ prefix, id }: Place, contents: ReadonlyMap<string, Buffer>): TreeEntry[] {
  const content = contents.get(id) ?? Buffer.alloc(0);
  const entries: TreeEntry[] = [];
  for (let at = 0; at < content.length; ) {
    const [space, idStart] = [content.indexOf(' ', at), content.indexOf(0, at) + 1];
    const end = idStart + id.length / 2;
    entries.push({
      isFolder: content.toString('latin1', at, space).endsWith(FOLDER_MODE),
      path: prefix + fromNative(content.subarray(space + 1, idStart - 1)),
      id: content.toString('hex', idStart, end),
      label: content.subarray(at, idStart),
    });
    at = end;
  }
  return entries;
}

function repoint(commit: string, rename: (id: string) => string): string {
  return commit.replace(/^tree \w+\n(parent \w+\n)*/, (links) => links.replace(/(?<= )\w+/g, rename));
}

function dropSignatures(commit: string): string {
  const end = commit.includes('\n\n') ? commit.indexOf('\n\n') : commit.length;
  return commit.slice(0, end).replace(/\n(gpgsig(-sha256)?|mergetag) [^\n]*(\n [^\n]*)*/g, '') + commit.slice(end);
}

/** As Latin-1, which keeps every byte. */
async function readTexts(staging: Staging, ids: readonly string[]): Promise<Map<string, string>> {
  return new Map([...(await readObjects(staging, ids))].map(([id, content]) => [id, content.toString('latin1')]));
}

async function readObjects(staging: Staging, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const output = await inStaging(staging, ['cat-file', '--batch'], ids.map((id) => `${id}\n`).join(''));
  const contents = parseBatch(output);
  const objects = new Map<string, Buffer>();
  for (const [at, id] of ids.entries()) {
    const content = contents[at];
    if (!content) throw new Error(`The repository lacks its object ${id}.`);
    objects.set(id, content);
  }
  return objects;
}

function hashObject({ format }: Staging, type: string, content: Buffer): string {
  return createHash(format).update(`${type} ${content.length}\0`).update(content).digest('hex');
}

/** What `use` stores is written as one pack, since a file for each object would be slow. */
async function storing(staging: Staging, use: (store: Store) => Promise<void>): Promise<void> {
  const objects = new Map<string, Buffer>();
  await use((type, content) => {
    const id = hashObject(staging, type, content);
    objects.set(id, Buffer.concat([packHeader(PACK_TYPES[type], content.length), deflateSync(content)]));
    return id;
  });
  if (objects.size === 0) return;
  const header = Buffer.from('PACK\0\0\0\x02\0\0\0\0', 'latin1');
  header.writeUInt32BE(objects.size, 8);
  const body = Buffer.concat([header, ...objects.values()]);
  const checksum = createHash(staging.format).update(body).digest();
  await inStaging(staging, ['index-pack', '--stdin'], Buffer.concat([body, checksum]));
}

/** The type and four bits of the size, then seven bits a byte. A high bit says that another byte follows. */
function packHeader(type: number, size: number): Buffer {
  const bytes = [(type << 4) | (size & 0x0f)];
  for (let rest = size >>> 4; rest > 0; rest >>>= 7) bytes.push(rest & 0x7f);
  return Buffer.from(bytes.map((byte, at) => (at < bytes.length - 1 ? byte | 0x80 : byte)));
}
