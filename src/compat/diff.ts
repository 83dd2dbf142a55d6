/** Harnessie 1.1 stored no snapshots, so what it staged is compared with the workspace, folder to folder. */
import fs from 'node:fs';
import { join } from 'node:path';
import { requireProject } from '../app/project/validate.ts';
import type { Proposal } from '../core/events/authority.ts';
import { OperatorError } from '../core/problem.ts';
import type { Tree } from '../core/tree.ts';
import { findStagedCopy } from '../phases/proposal.ts';
import type { Work } from '../reports/viewer/sifted-changes.ts';
import { privateFolder } from '../store/places.ts';
import { makeLitterTest } from '../workspace/litter.ts';
import { hashFile, readObjects } from '../workspace/objects.ts';
import { applyChanges, diffTrees, EMPTY_TREE } from '../workspace/tree.ts';
import { walk } from '../workspace/walk.ts';
import type { Objects } from '../workspace/workspace.ts';
import { matchesLegacyHash } from './workspace-hash.ts';

export function readLegacyWork(home: string, proposal: Proposal): Work {
  const staged = findStagedCopy(home, proposal);
  if (!staged) throw new OperatorError('maiden.spoilt', `The staged copy of ${proposal.phase} is gone.`);
  const workspace = fs.realpathSync(join(home, 'workspace'));
  const { litter } = requireProject(home).project.tools;
  const paths = new Map<string, string>();
  const objects: Objects = {
    ...readObjects(privateFolder(home, 'objects')),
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
  const isIntact =
    matchesLegacyHash(workspace, proposal.baseline_sha256, litter) &&
    matchesLegacyHash(staged, proposal.staged_sha256, litter);
  return {
    objects,
    changes: diffTrees(look(workspace), look(staged)),
    caution: isIntact ? undefined : 'The workspace or the staged copy has changed since, and those changes show too.',
  };
}
