/** Turns the blocks of a reply into tool calls. Nothing is written until every block has found its place. */

import { existsSync } from 'node:fs';
import * as z from 'zod';
import type { Halt } from '../../core/halt.ts';
import type { Dispatched } from '../../core/results/conversation.ts';
import type { Exhibit } from '../../core/results/text.ts';
import { keys } from '../../core/steps.ts';
import { findFenced } from '../../policy/injection/fence.ts';
import { languageOf } from '../../policy/tests/mask-source.ts';
import { resolveInside } from '../../workspace/jail.ts';
import type { Assignment } from '../loop/assignment.ts';
import type { AgentServices } from '../services.ts';
import { normalise } from './exhibits.ts';
import { applyReplacement, type Merged, mergeCode } from './merge.ts';
import { listDefinitions, splitLines } from './outline.ts';
import type { Block } from './reply.ts';

/** Makes one call through `dispatch`. */
export type Call = (name: string, args: Record<string, unknown>) => Promise<Dispatched | Halt>;

type Unusable = Extract<Merged, { kind: 'unusable' }>;

interface Editing {
  readonly services: AgentServices;
  readonly assignment: Assignment;
  readonly call: Call;
  readonly goal: string;
  readonly exhibits: readonly Exhibit[];
}

/** Commands and their output, with which a model illustrates its work. */
const ASIDES = new Set(['sh', 'bash', 'shell', 'console', 'output', 'text', 'plaintext']);

/** Gives the paths that changed. */
export async function applyBlocks(
  editing: Editing,
  blocks: readonly Block[],
): Promise<{ readonly kind: 'edited'; readonly paths: readonly string[] } | Unusable | Halt> {
  const { call, goal, exhibits } = editing;
  const files = new Map<string, { before: string; after: string }>();
  for (const block of blocks) {
    const path = placeBlock(block, exhibits, blocks.length === 1 ? goal : undefined);
    if (path === undefined) continue;
    const known = files.get(path);
    const before = known?.before ?? (await readCurrent(editing, path, files.size));
    if (typeof before !== 'string') return before;
    const text = known?.after ?? before;
    const exhibit = exhibits.find((each) => each.path === path);
    const shown = exhibit?.text === before || before === '' ? text : (exhibit?.text ?? '');
    const { change } = block;
    const merged =
      change.kind === 'code' ? mergeCode({ path, text, shown, goal }, change.text) : applyReplacement({ text }, change);
    if (merged.kind === 'unusable') return { ...merged, problem: `its edit of ${path} ${merged.problem}` };
    files.set(path, { before, after: merged.text });
  }
  if (files.size === 0) return { kind: 'unusable', problem: 'its reply did not say which file to change' };
  const changed = [...files].filter(([, { before, after }]) => before !== after);
  for (const [path, { before, after }] of changed) {
    const result = await (before === ''
      ? call('write_file', { path, content: after })
      : call('edit_file', { path, ...narrowEdit(before, after) }));
    if (result.kind === 'halt') return result;
    if (!result.ok) return { kind: 'unusable', problem: `its edit of ${path} was refused: ${result.content}` };
  }
  return { kind: 'edited', paths: changed.map(([path]) => path) };
}

/** Empty for a file that is not there. */
async function readCurrent(
  { services, assignment, call }: Editing,
  path: string,
  number: number,
): Promise<string | Unusable | Halt> {
  const isNew = await services.record.once(keys.newFile(assignment.key, number), z.boolean(), async () => {
    const target = resolveInside(await assignment.workdir.open(), path);
    return target.kind === 'inside' && !existsSync(target.host);
  });
  if (isNew) return '';
  const result = await call('read_file', { path });
  if (result.kind === 'halt') return result;
  if (!result.ok) return { kind: 'unusable', problem: `its edit of ${path} was refused: ${result.content}` };
  if (result.sighting?.totalLines === 0) return '';
  return normalise(result.flagged ? (findFenced(result.content)[0]?.body ?? result.content) : result.content);
}

/** The file that a block is for, if it is for any. `goal` is given for a reply's only block. */
export function placeBlock(
  { path, lead, language, change }: Block,
  exhibits: readonly Exhibit[],
  goal?: string,
): string | undefined {
  const endingIn = (name: string): Exhibit[] => exhibits.filter((each) => `/${each.path}`.endsWith(`/${name}`));
  if (path !== undefined) {
    const [only, second] = endingIn(path);
    return only && !second ? only.path : path;
  }
  if (ASIDES.has(language) && goal === undefined) return undefined;
  const shares = ({ path: own, text }: Exhibit): number => {
    if (change.kind === 'replacement') return Number(applyReplacement({ text }, change).kind === 'merged');
    const kind = languageOf(own);
    const names = kind ? listDefinitions(text, kind) : [];
    return kind ? listDefinitions(change.text, kind).filter((name) => names.includes(name)).length : 0;
  };
  const [best, next] = exhibits.map((each) => ({ ...each, count: shares(each) })).sort((a, b) => b.count - a.count);
  if (best && best.count > (next?.count ?? 0)) return best.path;
  const mentioned = lead.match(/[\w@./-]+\.[A-Za-z]\w*/g)?.flatMap(endingIn) ?? [];
  if (lead.trimEnd().endsWith(':') && mentioned.length === 1 && !mentioned[0]?.isTest) return mentioned[0]?.path;
  if (goal === undefined || ASIDES.has(language)) return undefined;
  const [source, other] = exhibits.filter(({ isTest }) => !isTest);
  return other ? undefined : source?.path;
}

/** The lines that differ, with enough around them to be found just once. So the rest of the file is never rewritten. */
export function narrowEdit(before: string, after: string): { old_text: string; new_text: string } {
  const [old, next] = [splitLines(before), splitLines(after)];
  const most = Math.min(old.length, next.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === next[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  for (let wider = 1; ; wider *= 2) {
    const [found, written] = [old, next].map((lines) => lines.slice(head, lines.length - tail).join(''));
    const isUnique = found && before.indexOf(found) === before.lastIndexOf(found);
    if (isUnique || head + tail === 0) return { old_text: found ?? '', new_text: written ?? '' };
    [head, tail] = [Math.max(0, head - wider), Math.max(0, tail - wider)];
  }
}
