/** Whether staged work is still exactly what was verified, on top of exactly what it was verified against. */

import fs from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import type { Workdir } from '../change/workdir.ts';
import { verifyLegacyProposal } from '../compat/staged.ts';
import { openLedgerFile } from '../config/ledger/file.ts';
import { parseLedger } from '../config/ledger/ledger.ts';
import type { LoggedEvent } from '../core/events.ts';
import { sha256 } from '../core/hash.ts';
import type { Passed } from '../core/results/gate.ts';
import { judgedTree, passedSchema } from '../core/results/gate.ts';
import type { RunState } from '../core/state.ts';
import { nameFirst } from '../core/text.ts';
import type { JudgedTree, Tree } from '../core/tree.ts';
import type { Recorder } from '../store/recorder.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import { openWorkspace } from '../workspace/open.ts';
import { diffTrees } from '../workspace/tree.ts';

export const LEDGER = 'OWNERSHIP.yaml';

type Proposal = LoggedEvent<'maiden_proposed'>;
type Setting = Toolbox & { readonly home: string; readonly workdir: Workdir };

export type Inspection =
  | { readonly kind: 'promotable'; readonly tree: JudgedTree; readonly ledger: Buffer; readonly passed: Passed }
  | { readonly kind: 'spoilt'; readonly reason: string };

export function ledgerHash(folder: string): string {
  const file = join(folder, LEDGER);
  return fs.existsSync(file) ? sha256(fs.readFileSync(file)) : '';
}

export function findStagedCopy(home: string, proposal: Pick<Proposal, 'staged_workspace'>): string | undefined {
  const staged = resolve(home, proposal.staged_workspace);
  return staged.startsWith(join(home, '.maiden') + sep) && fs.existsSync(staged) ? staged : undefined;
}

export async function inspectProposal(setting: Setting, proposal: Proposal): Promise<Inspection> {
  const { home, record } = setting;
  const staged = findStagedCopy(home, proposal);
  if (!staged) return spoilt('the staged copy is gone');
  // A promotion that was killed may already have written the proposed ledger.
  const verified = [proposal.ownership_sha256, proposal.proposed_ownership_sha256];
  const current = ledgerHash(home);
  if (!followRewrites(record.state, proposal, verified).has(current))
    return spoilt(`${LEDGER} has changed since the work was verified`);
  if (ledgerHash(dirname(staged)) !== proposal.proposed_ownership_sha256)
    return spoilt(`the staged ${LEDGER} has changed`);
  const found = await (proposal.native ? inspectNative : inspectLegacy)(setting, proposal, staged);
  if ('kind' in found) return found;
  const file = join(dirname(staged), LEDGER);
  const proposed = fs.existsSync(file) ? fs.readFileSync(file) : Buffer.alloc(0);
  return { kind: 'promotable', ...found, ledger: verified.includes(current) ? proposed : keepMoves(home, proposed) };
}

/** Comes before the write, so that after a kill the log explains either text. */
export async function announceLedger(record: Recorder, home: string, text: string | Buffer): Promise<void> {
  if (record.state.authority.proposals.size === 0) return;
  await record.emit({ kind: 'ownership_rewritten', from_sha256: ledgerHash(home), to_sha256: sha256(text) });
}

/** The hashes of the verified ledgers, and of all that this run's approvals alone have made of them. */
function followRewrites({ authority }: RunState, proposal: Proposal, verified: readonly string[]): Set<string> {
  const hashes = new Set(verified);
  for (const { seq, from_sha256, to_sha256 } of authority.ledgerRewrites)
    if (seq > proposal.seq && hashes.has(from_sha256)) hashes.add(to_sha256);
  return hashes;
}

/** The ledger as it is, with the claims that only the proposed one has. */
function keepMoves(home: string, proposed: Buffer): Buffer {
  return Buffer.from(openLedgerFile(home).textWith(parseLedger(proposed.toString())?.claims ?? new Map()));
}

type Found = Promise<{ tree: JudgedTree; passed: Passed } | Inspection>;

/** Litter is in no tree, so running the tests in either folder changes neither hash. */
async function inspectNative({ objects, workdir, project, record }: Setting, proposal: Proposal, root: string): Found {
  const [base, tree] = [
    await objects.loadTree(proposal.baseline_sha256),
    await objects.loadTree(proposal.staged_sha256),
  ];
  const moved = describeDrift(base, await workdir.look());
  if (moved) return spoilt(`the workspace has changed since the work was verified (${moved})`);
  const copy = await openWorkspace({
    root,
    origin: workdir.origin,
    objects,
    litter: project.tools.litter,
    known: tree,
  });
  const edited = describeDrift(tree, await copy.snapshot('operator'));
  if (edited) return spoilt(`the staged copy has changed since it was verified (${edited})`);
  const passed = proposal.key && (await record.recall(proposal.key, passedSchema));
  return passed
    ? { tree: judgedTree.parse(proposal.staged_sha256), passed }
    : spoilt('its report is not in the record');
}

async function inspectLegacy({ objects, workdir, project, home }: Setting, proposal: Proposal, root: string): Found {
  await workdir.look();
  const { litter } = project.tools;
  const found = verifyLegacyProposal(proposal, { home, workspace: workdir.origin, staged: root, litter });
  if (found.kind === 'spoilt') return found;
  const copy = await openWorkspace({ root, objects, litter });
  // Its hash has just shown that this is the tree that its gate passed.
  return { tree: judgedTree.parse((await copy.snapshot('operator')).hash), passed: found };
}

/** Installing dependencies in order to try the work is looking at it, not changing it. */
function describeDrift(expected: Tree, found: Tree): string | undefined {
  const paths = diffTrees(expected, found)
    .filter(({ before, after }) => (before ?? after)?.kind !== 'shared')
    .map(({ path }) => path);
  return nameFirst(5, paths) || undefined;
}

function spoilt(reason: string): Inspection {
  return { kind: 'spoilt', reason };
}
