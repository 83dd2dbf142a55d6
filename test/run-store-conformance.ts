/** What every RunStore must do. It knows the interface and nothing about where a store keeps things. */
import { describe, expect, test } from 'vitest';
import type { LoggedEvent, RunEvent } from '../src/core/events.ts';
import { sha256 } from '../src/core/hash.ts';
import type { RunStore } from '../src/store/run-store.ts';

export interface StoreUnderTest {
  open(options: { id: string; create: boolean }, onEvent: (event: LoggedEvent) => void): Promise<RunStore>;
  readArtifact(id: string, name: string): Promise<string>;
}

const note = (cause: string): RunEvent => ({ kind: 'run_interrupted', cause });

/** `setUp` is called inside each test, and gives a place that holds no runs. */
export function describeRunStore(name: string, setUp: () => StoreUnderTest | Promise<StoreUnderTest>) {
  async function start() {
    const place = await setUp();
    async function open(create: boolean, id = 'run') {
      const seen: LoggedEvent[] = [];
      return { seen, store: await place.open({ id, create }, (event) => void seen.push(event)) };
    }
    return { place, open, ...(await open(true)) };
  }

  describe(`RunStore: ${name}`, () => {
    test('replays what it reported, text intact, and goes on numbering', async () => {
      const { store, seen, open } = await start();
      await store.append(() => ({ events: [note('a\r\n\0\u2028\ud800 é😀'), note('b')] }));
      await store.append(() => ({ events: [] }));
      await store.close();
      const again = await open(false);
      expect(again.seen).toEqual(seen);
      await again.store.append(() => ({ events: [note('c')] }));
      await again.store.close();
      expect(again.seen.map(({ seq }) => seq)).toEqual([1, 2, 3]);
    });

    test('builds each concurrent append on all the earlier ones', async () => {
      const { store, seen } = await start();
      const build = () => ({ events: [note(`${seen.length}`), note(`${seen.length + 1}`)] });
      await Promise.all(Array.from({ length: 25 }, () => store.append(build)));
      await store.close();
      expect(seen).toMatchObject(Array.from({ length: 50 }, (_, at) => ({ seq: at + 1, cause: `${at}` })));
    });

    test('a build that throws logs nothing and blocks nothing', async () => {
      const { store, seen } = await start();
      await expect(store.append(() => JSON.parse('{'))).rejects.toThrow();
      await store.append(() => ({ events: [note('next')] }));
      await store.close();
      expect(seen).toMatchObject([{ seq: 1, cause: 'next' }]);
    });

    test('keeps results by hash, verbatim', async () => {
      const { store, open } = await start();
      const results = ['é😀', 'x'.repeat(1_500_000), 'é😀', ''].map((value) => JSON.stringify({ value }));
      for (const json of results) {
        const hash = sha256(json);
        await store.append(() => ({ events: [{ kind: 'step', key: 'k', result: hash }], result: { hash, json } }));
        expect(await store.readResult(hash)).toBe(json);
      }
      await store.close();
      const again = await open(false);
      for (const json of results) expect(await again.store.readResult(sha256(json))).toBe(json);
      await expect(again.store.readResult(sha256('absent'))).rejects.toThrow();
      await again.store.close();
    });

    test('keeps the latest placeholder map of each run, with or without events', async () => {
      const { store, open } = await start();
      expect(await store.readMap()).toBeUndefined();
      await store.append(() => ({ events: [note('a')], map: 'a longer first map' }));
      await store.append(() => ({ events: [], map: 'é😀' }));
      await store.append(() => ({ events: [note('b')] }));
      await store.close();
      const [again, other] = [await open(false), await open(true, 'other')];
      expect([await again.store.readMap(), await other.store.readMap()]).toEqual(['é😀', undefined]);
      expect(JSON.stringify(again.seen)).not.toMatch(/first map|😀/);
      await Promise.all([again.store.close(), other.store.close()]);
    });

    test('replaces an artifact', async () => {
      const { store, place } = await start();
      for (const text of ['a longer draft', 'final']) await store.writeArtifact('proofs/build/a.txt', text);
      await store.close();
      expect(await place.readArtifact('run', 'proofs/build/a.txt')).toBe('final');
    });

    test('refuses a second writer, an unknown run and an id that is taken', async () => {
      const { store, open } = await start();
      await expect(open(false)).rejects.toMatchObject({ code: 'run.busy' });
      await expect(open(false, 'other')).rejects.toMatchObject({ code: 'run.unknown' });
      await (await open(true, 'other')).store.close();
      await store.close();
      await expect(open(true)).rejects.toThrow();
    });
  });
}
