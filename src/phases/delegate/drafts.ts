/**
 * Unfinished edits go, file by file, to a packet of the next plan that may write them. There they are that packet's
 * own changes, so they pass its gate or do not land. What no packet takes stays in the record.
 */

import * as z from 'zod';
import { recordClaims } from '../../change/claims.ts';
import { somePaths } from '../../change/recover.ts';
import type { Workdir } from '../../change/workdir.ts';
import { ledgerAt } from '../../change/workdir.ts';
import type { Draft } from '../../core/events/kept.ts';
import type { RunEvent } from '../../core/events.ts';
import { listDrafts } from '../../core/kept.ts';
import type { Packet } from '../../core/plan.ts';
import type { Role } from '../../core/project.ts';
import { endingSchema } from '../../core/results/conversation.ts';
import type { ProposedPlan } from '../../core/results/delegation.ts';
import type { StepKey } from '../../core/steps.ts';
import { keys } from '../../core/steps.ts';
import { type Change, isFileChange, type Tree } from '../../core/tree.ts';
import type { Phase } from '../../core/workflow.ts';
import { roleNamed } from '../../gate/roles.ts';
import { changesBetween, describeChanges } from '../../gate/work-diff.ts';
import { inOrder } from '../../graph/packets.ts';
import type { ChangeRules } from '../../policy/authority/changes.ts';
import { judgeChange, makesClaim } from '../../policy/authority/changes.ts';
import type { Grant } from '../../policy/authority/grant.ts';
import { grantFor, narrowTo } from '../../policy/authority/grant.ts';
import { mergeTrees } from '../../workspace/merge.ts';
import { diffTrees, pathsOf, revertPaths, sameEntry } from '../../workspace/tree.ts';
import type { Objects } from '../../workspace/workspace.ts';
import type { Run } from '../run.ts';
import { listOutsideCalls } from '../terms.ts';
import type { Shown } from './draft-briefs.ts';
import { describeCarried, describeDrafts } from './draft-briefs.ts';

const DIFF_CHARACTERS = 16_000;

type Edits = Draft & { readonly tree: string };

export function workerOf({ project }: Run, { delegation }: Phase, { agent }: Packet): Role {
  return roleNamed(project, agent ?? delegation?.workers[0] ?? '');
}

export function grantOf(run: Run, phase: Phase, packet: Packet): Grant {
  return narrowTo(grantFor(run, workerOf(run, phase, packet), phase), packet);
}

/** What binds edits that are in no open workspace. */
export function rulesOf(run: Run): ChangeRules {
  return {
    ledger: ledgerAt(run, run.workdir),
    claiming: run.ledger !== undefined && run.workdir.claims !== 'none',
    isUnreadable: (path, isFolder) => run.unreadable.matches(path, isFolder),
  };
}

async function listEdits(objects: Objects, { base, tree }: Pick<Edits, 'base' | 'tree'>): Promise<Change[]> {
  return (await changesBetween(objects, base, tree)).filter(isFileChange);
}

/** The draft with only some of its edits. */
async function narrow(objects: Objects, draft: Edits, edits: readonly Change[]): Promise<Edits> {
  const [base, whole] = [await objects.loadTree(draft.base), await objects.loadTree(draft.tree)];
  const wanted = new Set(edits.map(({ path }) => path));
  const others = diffTrees(base, whole).filter(({ path }) => !wanted.has(path) && !leadsToAny(path, wanted));
  const tree = revertPaths(base, whole, pathsOf(others));
  await objects.saveTree(tree, whole);
  return { ...draft, tree: tree.hash };
}

function leadsToAny(folder: string, paths: Iterable<string>): boolean {
  return [...paths].some((path) => path.startsWith(`${folder}/`));
}

/** The event that divides the drafts among a new plan's packets. A packet of the same id has the first right. */
export async function assignDrafts(
  run: Run,
  phase: Phase,
  plan: number,
  { packets, begun }: ProposedPlan,
): Promise<RunEvent[]> {
  const rules = rulesOf(run);
  const grants = inOrder(packets).map((packet) => grantOf(run, phase, packet));
  const drafts: Draft[] = [];
  for (const draft of listDrafts(run.record.state, phase.name)) {
    const isFree = !draft.barred && !begun.some(({ namespace }) => namespace === draft.namespace);
    const takers = isFree ? [...grants.filter(({ packet }) => packet === draft.packet), ...grants] : [];
    const shares = new Map<string | undefined, Change[]>();
    for (const edit of await listEdits(run.objects, draft)) {
      const to = takers.find((grant) => !judgeChange(grant, rules, edit))?.packet;
      shares.set(to, [...(shares.get(to) ?? []), edit]);
    }
    for (const [to, edits] of shares) drafts.push({ ...(await narrow(run.objects, draft, edits)), to });
  }
  return drafts.length > 0 ? [{ kind: 'edits_assigned', phase: phase.name, plan, drafts }] : [];
}

interface Applied {
  readonly tree: string;
  readonly applied: readonly Edits[];
  readonly conflicting: readonly Edits[];
}

/** `start` with every file of the drafts that merges. */
async function applyDrafts(objects: Objects, start: string, drafts: readonly Edits[]): Promise<Applied> {
  const [applied, conflicting]: [Edits[], Edits[]] = [[], []];
  let tree: Tree = await objects.loadTree(start);
  for (const draft of drafts) {
    const base = await objects.loadTree(draft.base);
    const all = await listEdits(objects, draft);
    let edits = all;
    while (edits.length > 0) {
      const part = await narrow(objects, draft, edits);
      const merge = await mergeTrees(objects, base, tree, await objects.loadTree(part.tree));
      if (merge.kind === 'merged') {
        tree = merge.tree;
        applied.push(part);
        break;
      }
      const clear = edits.filter(({ path }) => !merge.paths.some((at) => `${path}/`.startsWith(`${at}/`)));
      edits = clear.length < edits.length ? clear : [];
    }
    const rest = all.filter((edit) => !edits.includes(edit));
    if (rest.length > 0) conflicting.push({ ...(await narrow(objects, draft, rest)), to: undefined });
  }
  return { tree: tree.hash, applied, conflicting };
}

async function show(run: Run, drafts: readonly Edits[]): Promise<Shown[]> {
  const shown: Shown[] = [];
  for (const draft of drafts) {
    const paths = pathsOf(await listEdits(run.objects, draft));
    const diff = await describeChanges(run, draft.base, draft.tree, Math.ceil(DIFF_CHARACTERS / drafts.length));
    if (paths.length > 0) shown.push({ ...draft, paths, diff });
  }
  return shown;
}

/** The tree that an orchestrator reads, and what it is told of the edits in it. */
export async function previewDrafts(run: Run, phase: Phase, start: string): Promise<{ tree: string; told?: string }> {
  const drafts = listDrafts(run.record.state, phase.name).filter(({ barred }) => !barred);
  const { tree, applied, conflicting } = await applyDrafts(run.objects, start, drafts);
  return { tree, told: describeDrafts(await show(run, applied), await show(run, conflicting)) };
}

const carriedSchema = z.object({
  /** What its worker is told. */
  told: z.string(),
  tree: z.string(),
  /** The last report on these edits. */
  report: z.string().optional(),
});
type Carried = z.infer<typeof carriedSchema>;

/** Puts the edits that were assigned to a packet into its fork, before that is first opened. */
export async function carryDrafts(
  run: Run,
  key: StepKey,
  { grant, workdir, base }: { grant: Grant; workdir: Workdir; base: string },
): Promise<Carried | undefined> {
  const { record, objects } = run;
  const { phase, packet = '' } = grant;
  const drafts = listDrafts(record.state, phase).filter(({ to }) => to === packet);
  if (drafts.length === 0) return record.recall(keys.carried(key), carriedSchema);
  return record.once(keys.carried(key), carriedSchema, async (step) => {
    const { tree, applied, conflicting } = await applyDrafts(objects, base, drafts);
    const edits = await listEdits(objects, { base, tree });
    const rules = rulesOf(run);
    const claimed = edits.filter((edit) => makesClaim(grant, rules, edit));
    await recordClaims(run, workdir, step, new Map(claimed.map(({ path }) => [path, grant.agent])));
    const { namespace } = workdir;
    const paths = somePaths(pathsOf(edits));
    step.emit({ kind: 'edits_carried', phase, packet, namespace, tree, ...paths, drafts: conflicting });
    const forks = [...new Set(drafts.map((draft) => draft.namespace))];
    const calls = forks.flatMap((fork) => listOutsideCalls(record.state, fork));
    const told = describeCarried(await show(run, applied), await show(run, conflicting), calls);
    return { told, tree, report: await findLastReport(run, forks.at(-1) as StepKey) };
  });
}

/** A packet's fork is named after its step. Another version's results may not be readable. */
async function findLastReport({ record }: Run, packet: StepKey): Promise<string | undefined> {
  const recall = (key: StepKey): Promise<unknown> => record.recall(key, z.unknown());
  let report = carriedSchema.safeParse(await recall(keys.carried(packet))).data?.report;
  for (let number = 1; ; number++) {
    const attempt = keys.attempt(packet, number);
    const ending = endingSchema.safeParse(await recall(keys.conversation(attempt, 'worker'))).data;
    if (ending?.stop === 'complete') report = ending.report;
    if (!record.state.steps.has(keys.verdict(attempt))) return report;
  }
}

/** Says which edits a phase has passed without. */
export async function noteLeftOut(
  { record, objects }: Run,
  { name: phase }: Phase,
  visit: StepKey,
  landed: string,
): Promise<void> {
  const tree = await objects.loadTree(landed);
  const events: RunEvent[] = [];
  for (const draft of listDrafts(record.state, phase)) {
    const edits = await listEdits(objects, draft);
    const paths = pathsOf(edits.filter(({ path, after }) => !sameEntry(after, tree.get(path))));
    if (paths.length > 0) events.push({ kind: 'edits_left_out', phase, packet: draft.packet, ...somePaths(paths) });
  }
  if (events.length > 0) await record.emitOnce(keys.leftOut(visit), ...events);
}
