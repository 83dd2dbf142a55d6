import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { removeNow } from './disk.ts';
import { openObjects } from './objects.ts';
import { forkWorkspace, openWorkspace } from './open.ts';
import { takeStamps } from './stamps.ts';
import { applyChanges, diffTrees } from './tree.ts';

const USES = [
  'rm -r a/b; ln -s ../../outside/b a/b',
  'rm -r a; ln -s ../outside a',
  'mv a/b a/x; mv a/c a/b; mv a/x a/c',
  'rm a/b/1; mkdir a/b/1; touch a/b/1/inner a/new top',
  'mkdir n; mv a/c n; rm -r a; mv n a',
  'cp -p a/c/1 kept; echo other > a/c/1; touch -r kept a/c/1; chmod 0 a/b a',
  'ln a/b/2 a/c/second; ln -s 1 a/b/link',
  'touch a/c/deep',
];

test('after each use, the next fork holds its tree alone, and nothing outside is touched', async () => {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'take-over-')));
  onTestFinished(() => removeNow(home));
  const sh = (line: string, cwd: string) => execFileSync('sh', ['-ec', line], { cwd });
  sh('mkdir -p origin/a/b origin/a/c origin/z outside/b; echo mine > outside/b/1; echo top > origin/top', home);
  sh('for n in 1 2; do echo b$n > a/b/$n; echo c$n > a/c/$n; done; cd z; seq 500 | xargs touch', `${home}/origin`);
  const [objects, origin] = [openObjects(`${home}/store`), `${home}/origin`];
  const look = async (root: string) => (await openWorkspace({ root, objects, litter: [] })).snapshot('command');
  const base = await look(origin);
  const other = applyChanges(base, [{ path: 'a/b/2' }, { path: 'a/c/2', after: base.get('top') }]);

  let fork = await forkWorkspace({ root: `${home}/fork`, origin, objects, litter: [], tree: base });
  for (const [at, use] of USES.entries()) {
    const tree = at % 2 === 0 ? other : base;
    const [slow, quick] = [takeStamps(fork.root, fork.tree), takeStamps(fork.root, fork.tree, fork.filling)];
    sh(use, fork.root);
    expect(quick.created(), use).toEqual(slow.created());
    const spare = fork.filling && { root: fork.root, filling: fork.filling };
    fork = await forkWorkspace({ root: `${home}/fork-${at}`, origin, objects, litter: [], tree, spare });
    expect(diffTrees(tree, await look(fork.root)), use).toEqual([]);
    const paths = [...tree.entries()].map(([path]) => path);
    expect(takeStamps(fork.root, tree, fork.filling).written(paths), use).toEqual([]);
    expect(String(fs.readFileSync(`${home}/outside/b/1`)), use).toBe('mine\n');
  }
});
