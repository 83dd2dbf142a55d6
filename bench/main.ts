/** Runs the named benchmarks, or all of them, from the checkout's root. Exits 1 if a target is missed. */
import fs from 'node:fs';
import { availableParallelism, loadavg } from 'node:os';
import type { Row } from './support/measure.ts';
import { findPeer } from './support/program.ts';

const known = fs.readdirSync('bench').flatMap((file) => /^(.+)\.bench\.ts$/.exec(file)?.[1] ?? []);
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !known.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark ${JSON.stringify(unknown)}. Choose from: ${known.join(', ')}.`);
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}, scripted model`,
);
if (!findPeer()) console.log('No comparison with the Python Harnessie: set HARNESSIE_PEER to its command.');
for (const name of asked.length > 0 ? asked : known) {
  const benchmark: { measure(): Promise<Row[]> } = await import(new URL(`${name}.bench.js`, import.meta.url).href);
  console.log(`\n${name}`);
  for (const { work, measured, baseline, target, unit = 'ms', peer } of await benchmark.measure()) {
    const ratio = measured / baseline;
    const met = target === undefined || ratio <= target;
    if (!met) process.exitCode = 1;
    const verdict = target === undefined ? 'no target' : `${met ? 'met' : 'MISSED'} (${target}x)`;
    const times = `${measured.toFixed(1)} / ${baseline.toFixed(1)} ${unit}`;
    console.log(`${ratio.toFixed(2).padStart(7)}x  ${verdict.padEnd(14)} ${times.padEnd(20)} ${work}`);
    if (!peer) continue;
    const theirs = `${peer.measured.toFixed(1)} / ${peer.baseline.toFixed(1)} ${unit}`;
    console.log(`${(peer.measured / peer.baseline).toFixed(2).padStart(7)}x  ${'Python 1.1.0'.padEnd(14)} ${theirs}`);
  }
}
