// Prints CI's last line from vitest's JSON report. A failed step that no failed test explains counts as one failure.
import fs from 'node:fs';

const [report = '', ...failedSteps] = process.argv.slice(2);
const { numPassedTests = 0, numFailedTests = 0 } = fs.existsSync(report)
  ? JSON.parse(fs.readFileSync(report, 'utf8'))
  : {};
const unexplained = failedSteps.filter((step) => step !== 'tests' || numFailedTests === 0);
const failed = numFailedTests + unexplained.length;

if (failedSteps.length > 0) console.log(`Failed steps: ${failedSteps.join(', ')}`);
console.log(`${numPassedTests} passed, ${failed} failed`);
process.exitCode = failed === 0 && numPassedTests > 0 ? 0 : 1;
