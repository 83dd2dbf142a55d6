import fs from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { admitted, copyBench } from './support/copy-bench.ts';
import { makeRepository } from './support/git-fixture.ts';

for (const backend of ['bubblewrap', 'firejail', 'docker', 'seatbelt']) {
  describe.skipIf((await admitted(backend)).kind !== 'admitted')(backend, () => {
    test('commands build on each other, and every write is told, even one that was put back', async () => {
      const names = ['back', 'gone', 'edited', 'deep/swapped/file', 'busy/file', 'secret.txt'];
      const repository = makeRepository(Object.fromEntries(names.map((name) => [name, 'old\n'])));
      const { open } = await copyBench(repository, { backend });
      const { copy, sh } = await open();
      expect(fs.existsSync(copy.root)).toBe(false);

      const first = await sh(
        `cp -p back kept; echo new > back; cp -p kept back; rm gone; echo new > edited; touch busy/cache brief; rm brief
        mv deep/swapped deep/aside; mv deep/aside deep/swapped; touch deep/swapped/cover; ln -s ${repository.home} out
        cat secret.txt 2>/dev/null; pwd; echo warning > /dev/stderr; echo "$WORD" > ${copy.scratch.inside}/report; exit 3`,
        { env: { WORD: 'two words' } },
      );
      expect(first).toMatchObject({ exitCode: 3, stdout: `${copy.seenAt}\n`, timedOut: false });
      expect(first.output).toContain('warning\n');
      expect(fs.readFileSync(`${copy.scratch.outside}/report`, 'utf8')).toBe('two words\n');
      expect(copy.written([...names, 'brief', 'never'])).toEqual([
        'back',
        'gone',
        'edited',
        'deep/swapped/file',
        'brief',
      ]);
      expect(copy.changed(names)).toEqual(['gone', 'edited']);
      expect(copy.created()).toEqual(['busy/cache', 'deep/swapped/cover', 'kept', 'out']);

      expect(await copy.put({ '../probe': '' })).toMatchObject({ kind: 'refusal' });
      await copy.put({ 'out/probe': 'put\n' });
      expect(fs.existsSync(`${repository.home}/probe`)).toBe(false);
      expect((await sh('cat kept out/probe')).stdout).toBe('old\nput\n');
      expect(copy.written(['out/probe'])).toEqual([]);
      await copy.close();
      expect(fs.readdirSync(dirname(copy.root)).filter((name) => !/^(histories|mirror-)/.test(name))).toEqual([]);
    });
  });
}
