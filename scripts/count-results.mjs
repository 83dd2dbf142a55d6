// Prints CI's last line from a folder of Vitest's JSON reports, each named after its step.
// A failed step that no failed test explains counts as one failure.
import fs from 'node:fs';
import { basename, join } from 'node:path';

const [folder = '', ...failedSteps] = process.argv.slice(2);
const unexplained = new Set(failedSteps);
let passed = 0;
let failed = 0;
for (const name of fs.readdirSync(folder)) {
  const { numPassedTests = 0, numFailedTests = 0 } = JSON.parse(fs.readFileSync(join(folder, name), 'utf8'));
  passed += numPassedTests;
  failed += numFailedTests;
  if (numFailedTests > 0) unexplained.delete(basename(name, '.json'));
}
failed += unexplained.size;

if (failedSteps.length > 0) console.log(`Failed steps: ${failedSteps.join(', ')}`);
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 && passed > 0 ? 0 : 1;
