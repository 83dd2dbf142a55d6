/** Fuzzes one target and prints the number of inputs that it tried: main TARGET SEED SCALE FOLDER. */
import fc from 'fast-check';
import { largeTexts, smallTexts } from './inputs.ts';
import { damagedLogs, mistypedLogs } from './logs.ts';
import { PARSERS } from './parsers.ts';

const LARGE_CHARACTERS = 200_000;

const [target = '', seed, scale, home = ''] = process.argv.slice(2);
let tried = 0;

async function run<T>(property: fc.IRawProperty<T>, count: number, endOnFailure = false) {
  const numRuns = count * Number(scale);
  await fc.assert(property, { seed: Number(seed), numRuns, endOnFailure });
  tried += numRuns;
}

const parser = PARSERS[target];
if (parser) {
  await run(fc.property(smallTexts(parser), parser.check), 1000);
  await run(
    fc.property(largeTexts(parser, LARGE_CHARACTERS), ({ text }) => parser.check(text)),
    target === 'yaml' || target === 'ledger' ? 2 : 20,
    true,
  );
} else if (target === 'log') await run(damagedLogs(home), 400);
else if (target === 'fold') await run(mistypedLogs(home), 400);
console.log(tried);
