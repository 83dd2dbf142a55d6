/** Starts runs from the page. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from 'shlex';
import { packagePath } from '../core/package-path.ts';
import { OperatorError } from '../core/problem.ts';
import type { ShownRun } from '../reports/viewer/shapes.ts';
import { findRunHome } from '../run/homes.ts';
import { findRun } from '../store/places.ts';
import type { Site } from './site.ts';

/** A resume that cannot start says why before it writes to the log. What goes wrong later is in the log. */
const START_MS = 15_000;
const LOOK_MS = 100;

/** The run is a process of its own, so it goes on when the viewer is stopped. */
export async function startResume({ root, env }: Site, run: ShownRun, flags: readonly string[] = []): Promise<string> {
  if (!run.resumable)
    throw new OperatorError('run.not_resumable', `Run ${run.id} is ${run.status}, so it cannot be resumed.`);
  const { log } = findRun(findRunHome(root, run.id), run.id);
  const { size } = fs.statSync(log);
  // A pipe would close with the viewer, and a run stops when its output is lost.
  const folder = fs.mkdtempSync(join(tmpdir(), 'harnessie-resume-'));
  const file = join(folder, 'answer.json');
  const output = fs.openSync(file, 'w');
  try {
    const args = [packagePath('dist/cli.js'), 'resume', '--json', ...flags, '--', run.id];
    const child = spawn(process.execPath, args, {
      cwd: root,
      env,
      detached: true,
      stdio: ['ignore', output, 'ignore'],
    });
    child.unref();
    await once(child, 'spawn');
    for (
      const deadline = Date.now() + START_MS;
      child.exitCode === null && child.signalCode === null;
      await sleep(LOOK_MS)
    ) {
      if (fs.statSync(log).size > size) return 'The run has resumed.';
      if (Date.now() > deadline) return `The resume is still starting, as process ${child.pid}.`;
    }
    const { error, status, next } = JSON.parse(
      fs.readFileSync(file, 'utf8') || '{"error":{"message":"The resume was killed."}}',
    );
    if (error)
      throw new OperatorError('run.not_resumed', error.message, {
        problems: error.problems,
        next: next ?? `harnessie resume ${quote(run.id)}`,
      });
    return ['passed', 'answered'].includes(status)
      ? `The run resumed and ${status}.`
      : 'The run resumed and has stopped again.';
  } finally {
    fs.closeSync(output);
    fs.rmSync(folder, { recursive: true });
  }
}
