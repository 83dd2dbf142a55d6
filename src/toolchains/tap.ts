import { Parser, type Result } from 'tap-parser';
import type { TestResult } from '../core/results/tests.ts';
import type { Parsed } from './suite.ts';

/** Reads each TAP stream in what a check printed. One without a version line must have both a plan and a result. */
export function parseTap(output: string): Parsed {
  const text = output.replaceAll('\r\n', '\n');
  const streams = text
    .split(/^(?=TAP version \d+$)/m)
    .filter((part) => /^TAP version/.test(part) || (/^1\.\.\d+/m.test(part) && /^(not )?ok \d/m.test(part)));
  const parsed: Parsed = { tests: [], faults: [] };
  for (const stream of streams) {
    const parser = new Parser();
    listen(parser, ['TAP'], parsed);
    parser.end(`${stream}\n`);
    const { plan, count, bailout } = parser.results ?? {};
    const planned = (plan?.end ?? Number.NaN) - (plan?.start ?? 1) + 1;
    // Anything that a test prints can pass for TAP, so a second plan or a result after the last is not overlooked.
    const printed = stream.match(/^(not )?ok( |$)/gm)?.length ?? 0;
    const plans = stream.match(/^1\.\.\d+/gm)?.length;
    if (bailout || plans !== 1 || Math.max(planned, 0) !== count || printed !== count) {
      parsed.faults.push(
        'the TAP results do not match their plan, so the run was cut short or something else printed TAP',
      );
    }
  }
  return parsed;
}

function listen(parser: Parser, names: readonly string[], parsed: Parsed): void {
  // tape names a test in a comment, and then each of its assertions.
  let heading: string[] = [];
  let closesSubtest = false;
  parser.on('comment', (comment: string) => {
    if (!comment.startsWith('# Subtest')) heading = [comment.slice(1).trim()];
  });
  parser.on('child', (child: Parser) => {
    closesSubtest = true;
    listen(child, [...names, child.name], parsed);
  });
  parser.on('assert', (result: Result) => {
    const repeats = closesSubtest && result.ok && !result.skip && !result.todo;
    closesSubtest = false;
    if (repeats) return;
    const status = statusOf(result);
    const message = status === 'failed' && result.diag ? JSON.stringify(result.diag, null, 1) : undefined;
    parsed.tests.push({ id: [...names, ...heading, result.name || 'unnamed'].join(' > '), status, message });
  });
}

function statusOf({ ok, skip, todo }: Result): TestResult['status'] {
  if (todo) return 'expected_failure';
  if (skip) return 'skipped';
  return ok ? 'passed' : 'failed';
}
