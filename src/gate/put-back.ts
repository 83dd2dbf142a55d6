/**
 * A small model that rewrites a function drops what the goal never mentioned, and a yes or no does not notice.
 * If the checks pass as well with that code put back, nothing shows that it had to go. Only the operator can say whether
 * it should return: the removal may be the untested half of a fix.
 */

import { clip } from '../core/clip.ts';
import type { RemovedCode } from '../core/events/evidence.ts';
import { type Halt, isHalt } from '../core/halt.ts';
import type { Finding } from '../core/results/gate.ts';
import { keys, type StepKey } from '../core/steps.ts';
import { findRemovals, type SourceChange } from '../policy/tests/removals.ts';
import type { Recorder } from '../store/recorder.ts';
import { listSaidTo } from '../workers/loop/hearing.ts';
import { passesAlike } from './evidence.ts';
import type { Proof } from './proof.ts';
import { readText, replaceFile } from './variants.ts';
import type { VerifierTerms } from './verifier.ts';
import { changesBetween } from './work-diff.ts';

/** Each costs a run of the checks. */
const MOST_TRIED = 4;
const MOST_CHARACTERS = 200_000;
const QUOTED_CHARACTERS = 300;

/** `key` is the judgment's. Nothing is run unless its verifier passed the work in plain text. */
export async function findUnneededRemovals(
  proof: Proof,
  verifier: VerifierTerms | undefined,
  key: StepKey,
  { heard = 0 }: Finding,
): Promise<RemovedCode[] | Halt> {
  const { services, work } = proof.weighing;
  const { state } = services.record;
  const conversation = keys.conversation(key, 'verifier');
  const isPlain = [conversation, keys.retold(conversation)].some((each) => state.steps.has(keys.verdict(each)));
  if (!verifier || !isPlain) return [];
  const said = listSaidTo(state, verifier.grant).filter(({ seq }) => seq <= heard);
  const asked = [verifier.task, verifier.criteria, ...said.map(({ text }) => text)].join('\n');
  const unneeded: RemovedCode[] = [];
  let tried = 0;
  for (const removal of findRemovals(await readSource(proof), asked)) {
    const tree = await replaceFile(services.objects, work.tree, removal.path, removal.restored);
    const passes = await passesAlike(proof.weighing, tree, ++tried, proof.tests);
    if (isHalt(passes)) return passes;
    if (passes) unneeded.push(toQuotable(services.record, removal));
    if (tried === MOST_TRIED) break;
  }
  return unneeded;
}

/** A secret may no longer be recognised in a piece of its line, so such a line is quoted whole, and without it. */
function toQuotable({ boundary }: Recorder, { path, line, code, was }: RemovedCode): RemovedCode {
  const safe = boundary.sieve.sift(was).text;
  return { path, line, code: clip(safe === was ? code : safe, QUOTED_CHARACTERS), was: clip(safe, QUOTED_CHARACTERS) };
}

/** New files are among them, since code may have moved there. */
async function readSource({ weighing: { services, terms, work }, tests }: Proof): Promise<SourceChange[]> {
  const { objects, unreadable } = services;
  const source = new Set(tests.split.source);
  const changes: SourceChange[] = [];
  for (const { path, ...entries } of await changesBetween(objects, terms.old, work.tree)) {
    if (!source.has(path) || entries.after?.kind !== 'file' || unreadable.matches(path, false)) continue;
    const [before, after] = [await readText(objects, entries.before), await readText(objects, entries.after)];
    if (before !== undefined && after !== undefined && Math.max(before.length, after.length) <= MOST_CHARACTERS)
      changes.push({ path, before, after });
  }
  return changes;
}
