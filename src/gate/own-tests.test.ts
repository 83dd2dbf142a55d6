import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { objectsOf } from '../run/wire.ts';
import { applyChanges, EMPTY_TREE } from '../workspace/tree.ts';
import { findOwnTests, undoAgentsWork } from './own-tests.ts';

const home = fs.mkdtempSync(join(tmpdir(), 'harnessie-own-'));
afterAll(() => fs.rmSync(home, { recursive: true }));
const objects = objectsOf(home);

async function save(files) {
  const changes = [];
  for (const [path, text] of Object.entries(files)) {
    const hash = await objects.writeBlob(Buffer.from(text));
    changes.push({ path, after: { kind: 'file', mode: 0o644, size: text.length, hash } });
  }
  const tree = applyChanges(EMPTY_TREE, changes);
  await objects.saveTree(tree);
  return tree;
}

const [A, B] = ['test_a.py', 'test_b.py'];
const [OLD, NEW, MINE] = ['old', 'new', 'mine'].map((name) => `def test_${name}():\n    assert ${name}(1)\n`);

test.each([
  ['a new file', { [A]: OLD, [B]: NEW }, undefined, { [B]: null }],
  ['a new case', { [A]: OLD + NEW }, undefined, { [A]: OLD }],
  [
    "a new case, and one of the user's apart from it",
    { [A]: OLD + NEW },
    { [A]: MINE + OLD + NEW },
    { [A]: MINE + OLD },
  ],
  ['a new case that the user edited', { [A]: OLD + NEW }, { [A]: OLD + NEW.replace('1', '2') }, {}],
  ['a new file that the user added to', { [A]: OLD, [B]: NEW }, { [A]: OLD, [B]: NEW + MINE }, {}],
  ["the user's new file", { [A]: OLD }, { [A]: OLD, [B]: MINE }, {}],
  ['an original that was moved', { [B]: OLD }, undefined, {}],
  ['runner settings and source', { [A]: OLD, 'conftest.py': 'x = 1\n', 'lib.py': 'x = 1\n' }, undefined, {}],
])("the earlier run's tests after %s", async (_, left, edited, own) => {
  const { hash: base } = await save({ [A]: OLD });
  const now = await save(edited ?? left);
  const users = await undoAgentsWork(objects, now, {
    base,
    users: base,
    work: { from: base, to: (await save(left)).hash },
  });
  const found = await findOwnTests(objects, users, now, ['pytest']);
  expect(Object.fromEntries(found.map(({ path, without }) => [path, without]))).toEqual(own);
});
