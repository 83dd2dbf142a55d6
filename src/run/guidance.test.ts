import fs from 'node:fs';
import { expect, test } from 'vitest';
import { makeRepository } from '../../test/support/git-fixture.ts';
import { parseUnreadable } from '../config/ignore-file.ts';
import { openGuide, pathsNamedIn } from '../workers/loop/guidance.ts';
import { readGuidance } from './guidance.ts';

test('each folder has its AGENTS.md or else its CLAUDE.md, and links stay among readable files', async () => {
  const { at, home, commit, take, objects } = makeRepository({
    'CLAUDE.md': '\ufefftop\r\n',
    'both/agents.md': 'first',
    'both/CLAUDE.md': 'second',
    'empty/AGENTS.md': '\n',
    'empty/CLAUDE.md': 'fallback',
    'docs/rules': 'linked',
    private: 'hidden',
  });
  fs.writeFileSync(`${home}/outside`, 'outside');
  fs.symlinkSync('docs', at('alias'));
  const links = { in: '../alias/rules', up: '../../outside', far: `${home}/outside`, to: '../private', o: 'AGENTS.md' };
  for (const [folder, target] of Object.entries(links)) {
    fs.mkdirSync(at(folder));
    fs.symlinkSync(target, at(`${folder}/AGENTS.md`));
  }
  commit();
  const found = await readGuidance(objects, await objects.loadTree((await take()).base), parseUnreadable('private'));
  expect(found.map(({ folder, text }) => folder + text)).toEqual(['top', 'both/first', 'empty/fallback', 'in/linked']);
});

test('guidance is given once, where an agent works, quoted and bounded', () => {
  const guide = openGuide(
    ['', 'a/', 'a/b c/', 'ab/'].map((folder) => ({ folder, path: `${folder}AGENTS.md`, text: `in ${folder}\r# x` })),
  );
  const quoted = (args: Record<string, string>) =>
    guide.enter(pathsNamedIn([{ id: '', name: '', args }]))?.match(/^> in.*|^# x/gm);
  expect(quoted({})).toEqual(['> in ']);
  expect(quoted({ command: 'cat "./a/b c/d"' })).toEqual(['> in a/', '> in a/b c/']);
  expect(quoted({ path: 'a/e' })).toBeUndefined();
  const long = ['a/', 'b/', 'c/', 'd/'].map((folder) => ({ folder, path: folder, text: '~'.repeat(40_000) }));
  expect(openGuide(long).enter(['a', 'b', 'c', 'd'])?.match(/~/g)).toHaveLength(96_000);
});
