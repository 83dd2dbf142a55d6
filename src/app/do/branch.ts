/** Delivers a run of `harnessie do` as a branch. */

import * as z from 'zod';
import { NAMED_PATHS, somePaths } from '../../change/recover.ts';
import type { Halt } from '../../core/halt.ts';
import { pause } from '../../core/halt.ts';
import { headlineOf } from '../../core/headline.ts';
import type { Part } from '../../core/plan.ts';
import { OperatorError } from '../../core/problem.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import { keys } from '../../core/steps.ts';
import { isFileChange, type JudgedTree } from '../../core/tree.ts';
import type { Run } from '../../phases/run.ts';
import { createBranch } from '../../workspace/git/branch.ts';
import { TRY_SIGNER } from '../../workspace/git/commit.ts';
import { listCommitHooks } from '../../workspace/git/hooks.ts';
import { RUN_TRAILER } from '../../workspace/git/log.ts';
import { describeChanges } from '../../workspace/patch.ts';
import { applyChanges, diffTrees } from '../../workspace/tree.ts';
import type { Objects } from '../../workspace/workspace.ts';
import { disarm, makeRelative } from './public-text.ts';
import { DO_PHASE } from './workflow.ts';

const SLUG_LENGTH = 40;
const SUBJECT_LENGTH = 72;
const BODY_LENGTH = 20_000;
/** Lines that git or a forge would read as a trailer, a comment or the start of a patch. */
const MEANINGFUL_LINE = /^(?=[ \t]*(?:[\w-]+[ \t]*:|#|---|diff -|From ))/gm;

/** A signer that fails halts the run. The work is in its record, so a resume makes the branch. */
export function deliverBranch(run: Run, launch: DoLaunch, judged: JudgedTree): Promise<Halt | undefined> {
  return makeBranch(run, launch, judged).then(
    () => undefined,
    (error: unknown) => {
      if (!(error instanceof OperatorError) || error.code !== 'git.signing') throw error;
      const summary = 'the work passed and is kept, but its commits could not be signed';
      const evidence = `${error.message}\n${TRY_SIGNER}`;
      return pause('environment', { summary, evidence, advice: { kind: 'mend_cause' } });
    },
  );
}

async function makeBranch(
  { id, record, objects }: Pick<Run, 'id' | 'record' | 'objects'>,
  { root, goal, imported, followUp }: DoLaunch,
  judged: JudgedTree,
): Promise<void> {
  const { parts = [], work } = record.state.phases.get(DO_PHASE) ?? {};
  if (!work || (parts.at(-1)?.tree ?? work.base) !== judged)
    throw new Error('the packets do not add up to the tree that was judged');
  await record.once(keys.branch(), z.string().nullable(), async (step) => {
    const { seq, sha256 } = record.head();
    const trailers = `${RUN_TRAILER}: ${id}\nHarnessie-Audit-Head: ${seq} ${sha256}`;
    const commits: { tree: string; message: string }[] = [];
    for (const part of parts) {
      commits.push({
        tree: await onto(objects, imported.base, work.base, part.tree),
        message: `${describePart(part, root)}\n\n${trailers}`,
      });
    }
    const name = `harnessie/${slugOf(headlineOf(record.boundary.sieve.sift(goal).text))}-${id.slice(id.lastIndexOf('-') + 1).toLowerCase()}`;
    const extend = followUp?.branch?.isExtended ? followUp.branch.name : undefined;
    const {
      branch,
      commits: made,
      stat,
      withheld,
    } = await createBranch(root, objects, { name, extend, imported, commits });
    if (withheld.length > 0) step.emit({ kind: 'changes_withheld', ...somePaths(withheld) });
    if (branch === undefined) return null;
    const changes = diffTrees(await objects.loadTree(work.base), await objects.loadTree(judged))
      .filter(isFileChange)
      .filter(({ path }) => !withheld.includes(path))
      .slice(0, NAMED_PATHS);
    const files = (await describeChanges(objects, changes)).map(({ path, added, removed }) => ({
      path,
      added,
      removed,
    }));
    const hooks = await listCommitHooks(root);
    const { files: changed, insertions: added, deletions: removed } = stat;
    const instead_of = branch === extend ? undefined : extend;
    step.emit({
      kind: 'branch_created',
      branch,
      instead_of,
      tip: made.at(-1) ?? '',
      changed,
      added,
      removed,
      files,
      hooks,
    });
    return branch;
  });
}

/** Workers on other machines start without the unreadable files, which the branch must not delete. */
async function onto(objects: Objects, checkout: string, base: string, tree: string): Promise<string> {
  if (checkout === base) return tree;
  const start = await objects.loadTree(checkout);
  const moved = applyChanges(start, diffTrees(await objects.loadTree(base), await objects.loadTree(tree)));
  await objects.saveTree(moved, start);
  return moved.hash;
}

function slugOf(goal: string): string {
  const words = goal
    .slice(0, 1000)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['goal'];
  return shorten(words.join(' '), SLUG_LENGTH).replaceAll(' ', '-');
}

function describePart({ id, task, report }: Part, root: string): string {
  const clean = (text: string): string => disarm(makeRelative(plain(text), root));
  const [first = ''] = clean(task)
    .trim()
    .split(/\n|(?<=\w\.) (?=[A-Z])/, 1);
  // A rebase with --autosquash would obey `fixup!`.
  const line = first
    .replace(/^(?:[#*\s-]|(?:fixup|squash|amend)!)+/, '')
    .replace(/\s+/g, ' ')
    .replace(/[.:]$/, '');
  const subject = line.length > SUBJECT_LENGTH ? `${shorten(line, SUBJECT_LENGTH - 3)}...` : line;
  const told = clean(report.slice(0, BODY_LENGTH)).trim();
  // A body that is the task itself need not say the subject again.
  const rest =
    subject === line && first !== '' && `${told}\n`.startsWith(`${first}\n`) ? told.slice(first.length) : told;
  const body = rest.trim().replace(MEANINGFUL_LINE, '> ');
  return [subject || id, body].filter(Boolean).join('\n\n');
}

/** `git log` prints a message as it is, so it holds nothing that a terminal would obey. */
function plain(text: string): string {
  return text
    .toWellFormed()
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, '');
}

function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const space = text.lastIndexOf(' ', limit);
  return text.slice(0, space > 0 ? space : limit).toWellFormed();
}
