/** The command lines that are measured, each as a whole process. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Row } from './measure.ts';

export type Program = readonly string[];

export interface Started {
  /** Its standard error, and the milliseconds that it lived. */
  readonly ended: Promise<{ code: number | null; errors: string; milliseconds: number }>;
  /** The most memory that the process has held so far, or 0 once it has ended. Linux only. */
  peakMegabytes(): number;
  kill(): void;
}

export const OURS: Program = [process.execPath, resolve('dist/cli.js')];

/** It has this package's command name, so it is never looked for on the PATH. */
export function findPeer(): Program | undefined {
  const path = process.env.HARNESSIE_PEER;
  return path ? [resolve(path)] : undefined;
}

/** Takes the same two figures for this build and, unless it is left out, for the Python Harnessie. */
export async function besidePeer(
  { withPeer = true, ...row }: Pick<Row, 'work' | 'target' | 'unit'> & { readonly withPeer?: boolean },
  compare: (program: Program) => Promise<{ measured: number; baseline: number }>,
): Promise<Row> {
  const peer = withPeer ? findPeer() : undefined;
  return { ...row, ...(await compare(OURS)), peer: peer && (await compare(peer)) };
}

export function startProgram([file = '', ...args]: Program, root: string): Started {
  const start = performance.now();
  const env = { PATH: process.env.PATH, HOME: resolve(dirname(root), 'home'), BENCH_KEY: 'made-up-key' };
  const child = spawn(file, args, { cwd: root, env, stdio: ['ignore', 'ignore', 'pipe'] });
  return {
    ended: Promise.all([once(child, 'close'), text(child.stderr)]).then(([[code], errors]) => ({
      code,
      errors,
      milliseconds: performance.now() - start,
    })),
    peakMegabytes(): number {
      const status = child.exitCode === null ? fs.readFileSync(`/proc/${child.pid}/status`, 'utf8') : '';
      return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? 0) * 1024) / 1e6;
    },
    kill: (): void => void child.kill('SIGKILL'),
  };
}

/** The milliseconds that it lived. Throws unless it exits 0. */
export async function finish({ ended }: Started): Promise<number> {
  const { code, errors, milliseconds } = await ended;
  if (code !== 0) throw new Error(`A measured program exited with ${code}.\n${errors}`);
  return milliseconds;
}

export function timeProgram(program: Program, root: string): Promise<number> {
  return finish(startProgram(program, root));
}
