import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { headlineOf } from '../../core/headline.ts';
import { readGoal } from './goal-text.ts';
import { fitHistory } from './history.ts';

const read = (bytes: string | Buffer) => readGoal(Readable.from([Buffer.from(bytes)]), 'it');
const GH = 'title:\tAdd fails\nstate:\tOPEN\nauthor:\tann\nlabels:\t\nassignees:\t\nnumber:\t12\n--\n';

test.each([
  ['\uFEFF\r\n\r\n- keep {goal}\r\n\r\n--and this\r\n', '- keep {goal}\n\n--and this'],
  [Buffer.from('\uFEFFcafé\r\n', 'utf16le'), 'café'],
  [Buffer.from('\uFEFFcafé', 'utf16le').swap16(), 'café'],
  [Buffer.from('café', 'latin1'), 'café'],
  [`${GH}It costs $& more.\n--\nstate:\tmine\n`, 'Add fails\n\nIt costs $& more.\n--\nstate:\tmine'],
  [`${GH}\n`, 'Add fails'],
  [`${GH.replaceAll('\n', '  \n')}Body`, 'Add fails\n\nBody'],
  ['title: mine\n--\nbody', 'title: mine\n--\nbody'],
])('reads %j', async (bytes, goal) => expect(await read(bytes)).toBe(goal));

test.each([
  ['\uFEFF \r\n', /empty/],
  ['\x89PNG\r\n\x1a\n\0\0', /not text/],
  ['x'.repeat(256 * 1024 + 1), /over 256 KiB/],
])('refuses input %#', (bytes, why) => expect(read(bytes)).rejects.toThrow(why));

test('a missing file and a folder are named as such', async () => {
  await expect(readGoal(createReadStream(`${import.meta.filename}.absent`), 'it')).rejects.toThrow(/does not exist/);
  await expect(readGoal(createReadStream(import.meta.dirname), 'it')).rejects.toThrow(/folder/);
});

test.each([
  ['- [ ] make add add\n- [ ] more', 'make add add'],
  ['<!-- Thanks\nfor filing -->\n## Describe the bug\n\n1. Add fails', 'Add fails'],
  ['---\ntitle: "Add fails"\nlabels: bug\n---\nBody', 'Add fails'],
  ['--force is ignored', '--force is ignored'],
  ['Summary', 'Summary'],
])('the headline of %j', (goal, headline) => expect(headlineOf(goal)).toBe(headline));

test('a long chain keeps its first run and its latest, within a bound', () => {
  let runs = fitHistory([]);
  for (let n = 1; n <= 60; n++)
    runs = fitHistory([...runs, { id: `${n}`, goal: `goal-${n} `.repeat(9000), report: 'r '.repeat(9000) }]);
  expect([runs[0]?.id, runs.at(-1)?.id, runs.length]).toEqual(['1', '60', 20]);
  expect(JSON.stringify(runs).length).toBeLessThan(48_000);
});
