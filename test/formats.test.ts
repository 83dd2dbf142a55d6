/** The folder store, and what it makes of a record that was damaged or cut short. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FORMAT_VERSION, type LoggedEvent } from '../src/core/events.ts';
import { readChain } from '../src/store/chain.ts';
import { openFolderStore } from '../src/store/folder-store.ts';
import { runPlaces } from '../src/store/places.ts';
import { describeRunStore } from './run-store-conformance.ts';
import { makeFolder } from './support/project.ts';

describeRunStore('folder', () => {
  const { root: home, read } = makeFolder();
  return {
    open: (options, onEvent) => openFolderStore({ home, durable: true, ...options }, onEvent),
    readArtifact: async (id, name) => read(join('runs', id, name)),
  };
});

/** A closed run of two appends. `openSeal` is the seal that a kill during the second would have left. */
async function storeRun(version = FORMAT_VERSION) {
  const home = makeFolder().root;
  const places = runPlaces(home, 'run');
  const open = (create: boolean, onEvent = (_: LoggedEvent) => {}) =>
    openFolderStore({ home, id: 'run', create, durable: false }, onEvent);
  const store = await open(true);
  const goal = 'é\u2028';
  await store.append(() => ({ events: [{ kind: 'run_configured', format_version: version, workflow: 'w', goal }] }));
  const openSeal = fs.readFileSync(places.seal);
  await store.append(() => ({ events: [{ kind: 'step' }, { kind: 'step' }] }));
  await store.close();
  const faults = async () => (await readChain(places, () => {})).faults;
  return { places, open, openSeal, faults, log: fs.readFileSync(places.log) };
}

test('each line names the SHA-256 of the one before, and the seal names the last', async () => {
  const { log, places, faults } = await storeRun();
  const lines = log
    .toString()
    .trimEnd()
    .split(/[\n\u2028]/);
  const hashes = lines.map((line) => createHash('sha256').update(line).digest('hex'));
  expect(lines.map((line) => JSON.parse(line).prev)).toEqual(['genesis', hashes[0], hashes[1]]);
  expect(JSON.parse(fs.readFileSync(places.seal, 'utf8'))).toEqual({ seq: 3, sha256: hashes[2], closed: true });
  expect(await faults()).toEqual([]);
});

test('any changed byte and any cut, down to an empty log, is a fault', async () => {
  const { log, places, faults } = await storeRun();
  const damage = fc.asyncProperty(fc.nat(log.length - 2), fc.integer({ min: 0, max: 255 }), async (at, bits) => {
    fs.writeFileSync(places.log, bits ? log.map((byte, i) => (i === at ? byte ^ bits : byte)) : log.subarray(0, at));
    // A damaged version number is refused outright.
    expect(await faults().catch((error) => [expect(error.code).toBe('run.newer_format')])).not.toEqual([]);
  });
  const cuts = [0, log.indexOf('\n') + 1, log.lastIndexOf('\n', -2) + 1, log.length - 2];
  await fc.assert(damage, { seed: 2, numRuns: 300, examples: cuts.map((at): [number, number] => [at, 0]) });
});

test('a missing or damaged seal is a fault', async () => {
  const { places, faults } = await storeRun();
  fs.writeFileSync(places.seal, '{}');
  expect(await faults()).toHaveLength(1);
  fs.rmSync(places.seal);
  expect(await faults()).toHaveLength(1);
});

test('an append that a crash cut short is set aside whole', async () => {
  const { log, places, open, openSeal, faults } = await storeRun();
  const start = log.indexOf('\n') + 1;
  for (const cut of [start + 1, log.indexOf('\n', start), log.indexOf('\n', start) + 1, log.length - 2]) {
    fs.writeFileSync(places.log, log.subarray(0, cut));
    fs.writeFileSync(places.seal, openSeal);
    const kinds: string[] = [];
    await (await open(false, ({ kind }) => void kinds.push(kind))).close();
    expect(kinds).toEqual(['run_configured', 'log_repaired']);
    expect(fs.readFileSync(join(places.folder, 'torn-after-1.txt'))).toEqual(log.subarray(start, cut));
    expect(await faults()).toEqual([]);
  }
});

test('a run in a newer format is refused and left as it is', async () => {
  const { open, places, log } = await storeRun(FORMAT_VERSION + 1);
  await expect(open(false)).rejects.toMatchObject({ code: 'run.newer_format' });
  expect(fs.readFileSync(places.log)).toEqual(log);
});
