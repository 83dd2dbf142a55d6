import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';

function folder(files: Record<string, string>) {
  const root = fs.mkdtempSync(join(tmpdir(), 'harnessie-scripts-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(root, name), text, { mode: 0o755 });
  return root;
}

describe.runIf(process.platform === 'linux')('getting bubblewrap', () => {
  const RECORDER = '#!/bin/sh\necho "$@" >> "$PATH/calls"\n';

  /** PATH holds only the stand-ins, so nothing reaches the real package manager. */
  function ensureSandbox(uid: number, programs: string[]) {
    const PATH = folder({ calls: '', ...Object.fromEntries(programs.map((name) => [name, RECORDER])) });
    const args = ['--import', `data:text/javascript,process.getuid=()=>${uid}`, 'scripts/ensure-sandbox.mjs'];
    const { status, stderr } = spawnSync(process.execPath, args, { env: { PATH }, encoding: 'utf8', input: 'y\n' });
    expect(status).toBe(0);
    return { stderr, installed: fs.readFileSync(join(PATH, 'calls'), 'utf8').includes('bubblewrap') };
  }

  test('root installs it, unless it is there', () => {
    expect(ensureSandbox(0, ['apt-get']).installed).toBe(true);
    expect(ensureSandbox(0, ['apt-get', 'bwrap'])).toEqual({ installed: false, stderr: '' });
  });

  test('another user with no terminal is only shown the command', () => {
    expect(ensureSandbox(1000, ['dnf', 'sudo'])).toEqual({
      installed: false,
      stderr: expect.stringContaining('sudo dnf install -y bubblewrap'),
    });
  });
});

const counts = (numPassedTests: number, numFailedTests: number) => JSON.stringify({ numPassedTests, numFailedTests });

test.each([
  [{ 'tests.json': counts(5, 0), 'browser.json': counts(2, 0) }, [], '7 passed, 0 failed', 0],
  [{ 'tests.json': counts(3, 2) }, ['tests'], '3 passed, 2 failed', 1],
  [{ 'tests.json': counts(3, 2), 'browser.json': counts(1, 0) }, ['tests', 'browser'], '4 passed, 3 failed', 1],
  [{ 'tests.json': counts(5, 0) }, ['tests', 'knip'], '5 passed, 2 failed', 1],
  [{}, [], '0 passed, 0 failed', 1],
])('CI counts %j with failed steps %j as "%s"', (reports, steps, line, code) => {
  const args = ['scripts/count-results.mjs', folder(reports), ...steps];
  const result = spawnSync(process.execPath, args, { encoding: 'utf8' });
  expect([result.stdout.trim().split('\n').at(-1), result.status]).toEqual([line, code]);
});
