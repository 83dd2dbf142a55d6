/** Runs `do` or `resume` as a process of its own, which outlives the viewer, and sees how it begins. */
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packagePath } from '../core/package-path.ts';
import { OperatorError, type Problem } from '../core/problem.ts';
import type { RunReport } from '../reports/report.ts';
import { type RunView, readView } from '../reports/view.ts';
import { findRunHome } from '../run/homes.ts';
import type { Site } from './site.ts';

/** Taking a large checkout is slow, and a refusal can come at its end. */
const START_MS = 120_000;
/** A model's answer is often what halts a run. */
const AFTER_ANSWER_MS = 1000;
const LOOK_MS = 250;

export interface Invocation {
  readonly runId: string;
  /** Each is a fixed word, a run's id after `--`, or `--flag=value`. */
  readonly args: readonly string[];
  /** For standard input, where no text can be taken for a flag. */
  readonly input?: string;
  /** How long a run that has begun is watched for a model's answer. */
  readonly watchMs: number;
  onExit?(): void;
}

export type Beginning =
  | { readonly kind: 'starting'; readonly pid?: number }
  | { readonly kind: 'working'; readonly isAnswered: boolean }
  | { readonly kind: 'ended'; readonly report: RunReport }
  | { readonly kind: 'failed'; readonly error: OperatorError };

type Printed =
  RunReport | { status: 'error'; error: { code: string; message: string; problems: Problem[] }; next: string | null };

export async function begin({ root, env }: Site, invocation: Invocation): Promise<Beginning> {
  const { runId, args, input = '', watchMs, onExit } = invocation;
  const before = await look(root, runId);
  // Pipes would close with the viewer, and a run stops when its output is lost.
  const [stdin, stdout] = [openNameless(input), openNameless('')];
  try {
    const child = spawn(process.execPath, [packagePath('dist/cli.js'), ...args], {
      cwd: root,
      env,
      detached: true,
      stdio: [stdin, stdout, 'ignore'],
    });
    child.unref();
    const exited = new Promise<true>((resolve) => child.once('close', () => resolve(true)));
    void exited.then(onExit);
    await once(child, 'spawn');
    let seen: Beginning = { kind: 'starting', pid: child.pid };
    let deadline = performance.now() + START_MS;
    while (!(await Promise.race([exited, sleep(LOOK_MS)]))) {
      const view = await look(root, runId);
      // A run that has just ended is about to say how.
      if (seen.kind === 'working' && view?.status !== 'running' && performance.now() < deadline + START_MS) continue;
      if (performance.now() > deadline) return seen;
      if (view?.status !== 'running' || view.detached) continue;
      const isAnswered = view.spend.tokens > (before?.spend.tokens ?? 0);
      seen = { kind: 'working', isAnswered };
      deadline = Math.min(deadline, performance.now() + (isAnswered ? AFTER_ANSWER_MS : watchMs));
    }
    return readEnding(stdout);
  } finally {
    for (const file of [stdin, stdout]) fs.closeSync(file);
  }
}

/** A run that is just being made has no record to read yet. */
async function look(root: string, runId: string): Promise<RunView | undefined> {
  try {
    return await readView(findRunHome(root, runId), runId);
  } catch {
    return undefined;
  }
}

/** A file with no name leaves nothing behind, whichever process ends first. */
function openNameless(text: string): number {
  const path = join(tmpdir(), `harnessie-${randomUUID()}`);
  const file = fs.openSync(path, 'wx+', 0o600);
  fs.unlinkSync(path);
  fs.writeSync(file, text, 0);
  return file;
}

function readEnding(stdout: number): Beginning {
  const bytes = Buffer.alloc(fs.fstatSync(stdout).size);
  fs.readSync(stdout, bytes, { position: 0 });
  let printed: Printed;
  try {
    printed = JSON.parse(bytes.toString());
  } catch {
    return { kind: 'failed', error: new OperatorError('run.killed', 'Its process ended without saying why.') };
  }
  if (printed.status !== 'error') return { kind: 'ended', report: printed };
  const { message, problems } = printed.error;
  return {
    kind: 'failed',
    error: new OperatorError('run.refused', message, { problems, next: printed.next ?? undefined }),
  };
}
