/** Harnessie 1.1 stored no snapshots, so what it staged is compared with the workspace, folder to folder. */

import fs from 'node:fs';
import { resolve } from 'node:path';
import type { Proposal } from '../core/events/authority.ts';
import { sha256 } from '../core/hash.ts';
import type { Change, Tree } from '../core/tree.ts';
import { makeLitterTest } from '../workspace/litter.ts';
import { hashFile } from '../workspace/objects.ts';
import { applyChanges, diffTrees, EMPTY_TREE } from '../workspace/tree.ts';
import { walk } from '../workspace/walk.ts';
import type { Objects } from '../workspace/workspace.ts';
import { matchesLegacyHash } from './workspace-hash.ts';

interface Folders {
  readonly home: string;
  readonly workspace: string;
  readonly staged: string;
  readonly litter: readonly string[];
}

export function verifyLegacyProposal(
  proposal: Proposal,
  folders: Folders,
): { kind: 'passed'; report: string } | { kind: 'spoilt'; reason: string } {
  const reason = findDrift(proposal, folders);
  if (reason) return { kind: 'spoilt', reason };
  const report = readReport(resolve(folders.home, proposal.proposal));
  if (report !== undefined && sha256(report) === proposal.report_sha256) return { kind: 'passed', report };
  return { kind: 'spoilt', reason: 'proposal.json has changed' };
}

function findDrift(proposal: Proposal, { workspace, staged, litter }: Folders): string | undefined {
  if (!matchesLegacyHash(workspace, proposal.baseline_sha256, litter))
    return 'the workspace has changed since the work was verified';
  if (!matchesLegacyHash(staged, proposal.staged_sha256, litter))
    return 'the staged copy has changed since it was verified';
  return undefined;
}

function readReport(file: string): string | undefined {
  try {
    const { report } = JSON.parse(fs.readFileSync(file, 'utf8'));
    return typeof report === 'string' ? report : undefined;
  } catch {
    return undefined;
  }
}

export function readLegacyWork(
  proposal: Proposal,
  folders: Folders,
  stored: Objects,
): { objects: Objects; changes: readonly Change[]; caution?: string } {
  const { workspace, staged, litter } = folders;
  const paths = new Map<string, string>();
  const objects: Objects = {
    ...stored,
    storeFile(path: string): ReturnType<Objects['storeFile']> {
      const content = hashFile(path);
      paths.set(content.hash, path);
      return content;
    },
    readBlob: (hash: string): Promise<Buffer> => fs.promises.readFile(paths.get(hash) ?? ''),
  };
  const look = (root: string): Tree => {
    const isLitter = makeLitterTest(root, litter);
    const site = { root, origin: root, objects, isLitter, readings: new Map(), sharedHomes: new Map() };
    return applyChanges(EMPTY_TREE, walk(site, EMPTY_TREE, 'operator', false));
  };
  const isIntact = findDrift(proposal, folders) === undefined;
  return {
    objects,
    changes: diffTrees(look(workspace), look(staged)),
    caution: isIntact ? undefined : 'The workspace or the staged copy has changed since, and those changes show too.',
  };
}
