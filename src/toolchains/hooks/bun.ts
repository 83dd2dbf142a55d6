/** Stands in for `bun test`, and hands over the JUnit report that it asks Bun for. */
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { begin, detach } from './report.ts';

const given = process.argv.slice(3);
const report = begin('bun');
detach();
const file = join(fs.mkdtempSync(join(tmpdir(), 'bun-')), 'report.xml');
const replaced = /^--(bail|reporter|reporter-outfile)(=|$)/;
const isValue = (at: number): boolean => /^--reporter(-outfile)?$/.test(given[at - 1] ?? '');
const own = [
  '--reporter=junit',
  `--reporter-outfile=${file}`,
  ...given.filter((arg, at) => !replaced.test(arg) && !isValue(at)),
];
const child = spawn('bun', ['test', ...(report ? own : given)], { stdio: ['inherit', 'inherit', 'pipe'] });
let printed = '';
child.stderr.on('data', (data: Buffer) => {
  printed += data;
  process.stderr.write(data);
});
child.on('close', (code, signal) => {
  const output = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
  // A file that cannot be loaded is counted as an error, and is missing from the report.
  const explains = output.includes('<failure') && !/^ *\d+ errors?$/m.test(printed);
  // A test that ends the process leaves no report.
  const complete = signal === null && (output !== '' || code !== 0);
  if (report) Object.assign(report, { output, complete, explains });
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 1);
});
