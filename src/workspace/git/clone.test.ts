import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { makeRepository } from '../../../test/support/git-fixture.ts';
import { forkWorkspace } from '../open.ts';
import { cloneTree } from './clone.ts';

const START = {
  '.gitattributes': '*.bat eol=crlf\n*.txt text\n',
  '.gitignore': '*.log\n',
  'a.bat': 'a\r\n',
  'b.txt': 'b\n',
  'folder/inner/only': 'only\n',
  file: 'file\n',
};
const WORKS = [
  { 'new.bat': 'n\n', 'b.txt': 'b\r\n', 'out/x.log': 'log\n', ':(top)*': 'odd\n', '-e\u0301': 'accent\n' },
  { 'new.bat': 'n\n', 'b.txt': 'b\r\n', 'out/x.log': 'log\n', ':(top)*': 'odd\n', 'folder/inner/only': null },
  { file: null, 'file/inner': 'inner\n', folder: 'folder\n' },
  { '.gitattributes': '*.bat eol=crlf\n*.txt eol=crlf\n' },
];

test('the clone of each piece of work holds what git checks out of it', async () => {
  const repository = makeRepository(START);
  const { root, home, objects, git } = repository;
  const imported = await repository.take('include');
  const [source, base] = [{ folder: root, imported }, await objects.loadTree(imported.base)];
  const fork = (name: string, tree) =>
    forkWorkspace({ root: join(home, name), origin: root, objects, litter: [], tree });
  const read = (folder: string) =>
    (fs.readdirSync(folder, { recursive: true }) as string[])
      .filter((path) => !/^\.git($|\/)/.test(path))
      .sort()
      .map((path) => [path, fs.statSync(join(folder, path)).isFile() && String(fs.readFileSync(join(folder, path)))]);

  for (const [at, files] of WORKS.entries()) {
    const [work, committed, cloned] = [await fork('work', base), join(home, `commit-${at}`), join(home, `clone-${at}`)];
    git('clone', '-q', root, committed);
    for (const folder of [work.root, committed]) {
      for (const [path, text] of Object.entries(files)) {
        fs.rmSync(join(folder, path), { recursive: true, force: true });
        if (text === null) continue;
        fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
        fs.writeFileSync(join(folder, path), text);
      }
    }
    git('-C', committed, 'add', '-A');
    git('-C', committed, '-c', 'user.name=A', '-c', 'user.email=a@example.com', 'commit', '-qm', 'Work');
    git('clone', '-q', committed, cloned);
    const clone = await cloneTree(objects, source, await work.snapshot('command'));
    expect(read((await fork('copy', await objects.loadTree(clone.tree))).root)).toEqual(read(cloned));
  }
});
