import fs from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { clean } from '../src/app/clean.ts';
import { leaseHome, takeLease } from '../src/store/lease.ts';
import { findGarbage } from '../src/workspace/garbage.ts';
import { openObjects, readObjects } from '../src/workspace/objects.ts';
import { applyChanges, EMPTY_TREE } from '../src/workspace/tree.ts';
import { makeRepository } from './support/git-fixture.ts';
import { exits, makeFolder } from './support/project.ts';
import { stageVoyage } from './support/voyage.ts';

test('clean keeps a pending proposal, frees a decided one, and leaves the run whole', async () => {
  const { project, id, staged, approve } = await stageVoyage();
  const [fork, saved] = [`.harnessie/runs/${id}/forks/left/a`, `.harnessie/runs/${id}/replaced-x/mine`];
  project.write({ [fork]: 'x', [saved]: 'x' });
  exits(await project.cli('clean'), 0);
  expect([fork, saved, staged].map(project.has)).toEqual([false, true, true]);
  exits(await approve(), 0);
  exits(await project.cli('clean', '--dry-run'), 0);
  expect(project.has(staged)).toBe(true);
  exits(await project.cli('clean'), 0);
  expect(project.has(staged)).toBe(false);
  expect(exits(await project.cli('diff', id), 0).stdout).toContain('+more');
  exits(await project.resume(), 0);
});

test('clean keeps a decided copy for as long as it holds edits of the operator', async () => {
  const { project, id, staged } = await stageVoyage();
  exits(await project.cli('reject-maiden', id, 'build', '--feedback', 'Not so'), 0);
  project.write({ [`${staged}/made.txt`]: 'mine', [`${staged}/notes/a`]: 'mine' });
  project.write({ [`${staged}/__pycache__/a.pyc`]: 'litter', [`${staged}/node_modules/a/index.js`]: 'installed' });
  expect(exits(await project.cli('clean'), 0).stdout).toContain('no snapshot holds made.txt, notes/a.');
  expect(project.read(`${staged}/made.txt`)).toBe('mine');
  for (const path of ['made.txt', 'notes/a']) fs.rmSync(project.path(`${staged}/${path}`));
  exits(await project.cli('clean'), 0);
  expect(project.has(staged)).toBe(false);
});

test('snapshots go only when no run is active and every log can be read', async () => {
  const { project, id } = await stageVoyage();
  const blobs = () => fs.readdirSync(project.path('.harnessie/objects/blobs'));
  const before = blobs();
  const lease = await takeLease(project.path(`runs/${id}`));
  expect(exits(await project.cli('clean'), 2).stderr).toContain('active');
  lease?.release();
  project.write({ [project.logPath()]: 'damaged\n' });
  expect(exits(await project.cli('clean'), 0).stdout).toContain('is kept, because');
  expect(blobs()).toEqual(before);
  fs.rmSync(project.path(`runs/${id}`), { recursive: true });
  exits(await project.cli('clean'), 0);
  expect(blobs()).toEqual([]);
});

test('after every removal, each remaining tree still loads with its blobs', async () => {
  const { root } = makeFolder();
  const objects = openObjects(root);
  const trees = [EMPTY_TREE];
  for (let n = 0; n < 15; n++) {
    const parent = trees[n >> 1] ?? EMPTY_TREE;
    const hash = await objects.writeBlob(Buffer.from(`${n}`));
    const tree = applyChanges(parent, [{ path: `f${n}`, after: { kind: 'file', mode: 0o644, size: 1, hash } }]);
    await objects.saveTree(tree, parent);
    trees.push(tree);
  }
  const named = trees[9]?.hash ?? '';
  const garbage = findGarbage(root, new Set([named]));
  expect(garbage.map((file) => basename(file))).not.toContain(named);
  for (const file of garbage) {
    fs.rmSync(file);
    for (const hash of fs.readdirSync(`${root}/trees`))
      for (const [, entry] of (await readObjects(root).loadTree(hash)).entries())
        if (entry.kind === 'file') await objects.readBlob(entry.hash);
  }
  expect(fs.readdirSync(`${root}/trees`)).toHaveLength(3);
});

test('clean and a starting run keep each other out of a home with no workspace', async () => {
  const project = makeFolder();
  const runs = [await leaseHome(project.root), await leaseHome(project.root)];
  expect(exits(await project.cli('clean'), 2).stderr).toContain('active');
  for (const lease of runs) lease.release();
  const { project: busy } = await stageVoyage();
  const cleaning = await takeLease(busy.root);
  expect(exits(await busy.run(), 2).stderr).toContain('clean is working');
  cleaning?.release();
});

test('the ref that holds a starting commit goes once its run has no folder', async () => {
  const { root, git, put } = makeRepository({});
  const [kept, gone, foreign] = ['20261226-101500-AAAAAA', '20261226-101500-BBBBBB', 'mine'];
  for (const id of [kept, gone, foreign]) git('update-ref', `refs/harnessie/${id}`, 'HEAD');
  put({ [`.git/harnessie/runs/${kept}/events.jsonl`]: '' });
  for (const dryRun of [true, false])
    expect((await clean(root, { dryRun, env: {} })).refs).toEqual([`refs/harnessie/${gone}`]);
  expect(git('for-each-ref', '--format=%(refname:lstrip=2)', 'refs/harnessie')).toBe(`${kept}\n${foreign}`);
});
