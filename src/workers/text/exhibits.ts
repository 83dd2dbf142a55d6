/** The files in a plain-text prompt. They pass the guards of a tool's result: unreadable paths, the boundary and the quarantine. */

import { unreadableTest } from '../../change/unreadable.ts';
import type { Halt } from '../../core/halt.ts';
import type { Exhibit } from '../../core/results/text.ts';
import { languageOf } from '../../policy/tests/mask-source.ts';
import type { Step } from '../../store/recorder.ts';
import { isInGitFolder } from '../../tools/builtin/file-access.ts';
import { withhold } from '../../tools/withhold.ts';
import type { Assignment } from '../loop/assignment.ts';
import type { AgentServices } from '../services.ts';
import { outline, splitLines } from './outline.ts';
import { type Clues, findRelevant, listWords } from './relevance.ts';

/** An edit starts from one `read_file`, which shows no more than this whole. */
const LARGEST_FILE_BYTES = 100_000;
const TEST_BYTES = 1500;
const SMALLEST_EXCERPT = 400;

/** `room` is in bytes. The main source comes first. */
export async function gatherExhibits(
  services: AgentServices,
  { grant, workdir }: Assignment,
  step: Step,
  { room, ...clues }: Clues & { readonly room: number },
): Promise<Exhibit[] | Halt> {
  if (grant.deniedTools.includes('read_file')) return [];
  const tree = await workdir.look();
  const isUnreadable = unreadableTest(services, await workdir.open());
  const hashes = new Map<string, string>();
  for (const [path, entry] of tree.entries()) {
    const isSmall = entry.kind === 'file' && entry.size <= LARGEST_FILE_BYTES;
    if (isSmall && !isInGitFolder(path) && !isUnreadable(path)) hashes.set(path, entry.hash);
  }
  const read = async (path: string): Promise<string> => String(await services.objects.readBlob(hashes.get(path) ?? ''));
  const { sources, tests } = await findRelevant({ paths: [...hashes.keys()], read }, clues);
  const exhibits: Exhibit[] = [];
  let left = room;
  for (const path of [...tests, ...sources]) {
    const isTest = tests.includes(path);
    const share = isTest ? Math.min(TEST_BYTES, room / 5) : left;
    const raw = await read(path);
    const isMain = isTest || path === sources[0];
    if (raw.includes('\0') || (raw.length > share && !isMain && share < SMALLEST_EXCERPT)) continue;
    // It is sifted whole, so that no cut hides a secret from the sieve.
    const { text: sifted, halt } = withhold({ services, grant, step, name: 'read_file' }, raw);
    if (halt) return halt;
    const whole = normalise(sifted);
    const text = Buffer.byteLength(whole) <= share ? whole : excerpt(path, whole, clues, isMain ? share : share / 2);
    if (text === '' && whole !== '') continue;
    exhibits.push({ path, text, isTest, isWhole: text === whole });
    left -= Buffer.byteLength(text);
  }
  return exhibits;
}

/** As a model is shown a file. An edit keeps the file's own mark and line endings. */
export function normalise(text: string): string {
  return text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
}

/** The run of whole statements, or else of lines, around the place that has most to do with the clues. */
function excerpt(path: string, text: string, { goal, failure }: Clues, room: number): string {
  const language = languageOf(path);
  const statements = language ? outline(text, language).statements : [{ lead: '', text, name: undefined }];
  const pieces = statements.flatMap(({ lead, text: own, name }): { text: string; name?: string }[] =>
    Buffer.byteLength(lead + own) <= room
      ? [{ text: lead + own, name }]
      : splitLines(lead + own).map((line) => ({ text: line })),
  );
  const [asked, failing] = [listWords(goal), listWords(failure)];
  const words = pieces.map((piece) => listWords(piece.text));
  const counts = new Map<string, number>();
  for (const word of words.flatMap((each) => [...each])) counts.set(word, (counts.get(word) ?? 0) + 1);
  // A rare word tells more than a common one.
  const weigh = (word: string): number =>
    (2 * Number(asked.has(word)) + Number(failing.has(word))) / (counts.get(word) ?? 1);
  const scores = words.map((each, at) =>
    [...each].reduce((sum, word) => sum + weigh(word), asked.has(pieces[at]?.name ?? '') ? 10 : 0),
  );
  const best = scores.indexOf(scores.reduce((most, score) => Math.max(most, score), 0));
  let [from, to, left] = [best, best, room];
  const take = (at: number): boolean => {
    const piece = pieces[at];
    const size = piece ? Buffer.byteLength(piece.text) : Infinity;
    if (size > left) return false;
    left -= size;
    return true;
  };
  for (let grew = true; grew; ) {
    const [after, before] = [take(to), take(from - 1)];
    [from, to, grew] = [from - Number(before), to + Number(after), after || before];
  }
  return pieces
    .slice(from, to)
    .map((piece) => piece.text)
    .join('');
}
