/** Folds a test runner's long lists of passing tests, which every later request would repeat. */

/** In a shorter output, a second look would cost more than the fold saves. */
const SHORTEST_OUTPUT = 2000;
const SHORTEST_RUN = 10;

const PASSES = [
  /^\s*ok \d+\b/, // TAP
  /^\s*[✓✔√] /, // Node, Mocha, Jest and Vitest
  /^\s*PASS +\S/, // Jest's files
  /^[^\s:]+::.+ PASSED(?: +\[ *\d+%\])?$/, // pytest
  /^test.* \.\.\. ok$/, // Cargo and unittest
  /^\s*--- PASS: /, // Go
];
/** Runners report these as passes too. */
const NOT_RUN = /\b(?:skip|skipped|todo)\b/i;
/** It names the test whose result is on the next line. */
const HEADING = /^\s*# |^=== RUN /;
/** Node's TAP follows each pass with a block that holds only these. */
const TIMING = /^ +---\n(?: +(?:duration_ms: [\d.]+|type: '\w+')\n)+ +\.\.\.$/;
const LONGEST_TIMING = 4;

/** Any other line stays where it is, and ends a run. */
export function foldPasses(output: string): string {
  if (output.length < SHORTEST_OUTPUT) return output;
  const lines = output.split('\n');
  const kept: string[] = [];
  for (let start = 0; start < lines.length; ) {
    let [end, count] = [start, 0];
    for (let size = measurePass(lines, end); size > 0; size = measurePass(lines, end)) {
      end += size;
      count++;
    }
    end = Math.max(end, start + 1);
    if (count < SHORTEST_RUN) kept.push(...lines.slice(start, end));
    else kept.push(`[${count} passes folded. full=true shows them.]`);
    start = end;
  }
  return kept.join('\n');
}

/** How many lines from `start` tell of one pass and nothing else. */
function measurePass(lines: readonly string[], start: number): number {
  const at = HEADING.test(lines[start] ?? '') ? start + 1 : start;
  const isPass = PASSES.some((pattern) => pattern.test(lines[at] ?? ''));
  if (!isPass || lines.slice(start, at + 1).some((line) => NOT_RUN.test(line))) return 0;
  const after = lines.slice(at + 1, at + 1 + LONGEST_TIMING);
  const block = after.slice(0, after.findIndex((line) => line.trim() === '...') + 1);
  return at + 1 - start + (TIMING.test(block.join('\n')) ? block.length : 0);
}
