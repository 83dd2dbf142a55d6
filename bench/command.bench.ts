/** What the harness adds to a sandboxed command: time for a small one, and memory for one that prints without end. */
import { join } from 'node:path';
import { interleave, type Row } from './support/measure.ts';
import { besidePeer, type Program, timeProgram } from './support/program.ts';
import { sourceFiles, withSessions } from './support/session.ts';

type Figures = Record<'measured' | 'baseline', number>;

const MEMORY_LIMIT_MB = 200;

export async function measure(): Promise<Row[]> {
  if (process.platform !== 'linux') {
    console.log('  SKIPPED: it needs bubblewrap and /proc.');
    return [];
  }
  const memory = { target: 1, unit: 'MB' } as const;
  return [
    await besidePeer({ work: 'a command among 20 files / bare bubblewrap', target: 2 }, (each) => compare(each, 20)),
    await besidePeer({ work: 'the same among 200 files' }, (each) => compare(each, 200)),
    await besidePeer({ work: 'a command that prints 1 GB / the limit', ...memory }, (each) => print(each, 1)),
    // The Python Harnessie holds all of it in memory, several times over.
    await besidePeer({ work: 'the same with 10 GB', ...memory, withPeer: false }, (ours) => print(ours, 10)),
  ];
}

function compare(program: Program, files: number): Promise<Figures> {
  return withSessions(async (start) => {
    const session = await start(sourceFiles(files), program);
    const workspace = join(session.root, 'workspace');
    const mounts = ['--ro-bind', '/', '/', '--dev', '/dev', '--bind', workspace, workspace];
    const bare = ['bwrap', '--unshare-all', '--die-with-parent', ...mounts];
    // The same call again and again would end the run as a stall.
    const path = (round: number): string => `src/part-0/file-${round % 20}.txt`;
    return interleave({
      baseline: (round) => timeProgram([...bare, 'cat', path(round)], workspace),
      measured: (round) => session.call('run_shell', { command: `cat ${path(round)}` }),
    });
  });
}

function print(program: Program, gigabytes: number): Promise<Figures> {
  return withSessions(async (start) => {
    const session = await start({ 'workspace/mb': `${'word '.repeat(19)}word\n`.repeat(10_000) }, program);
    await session.call('run_shell', { command: `cat${' mb'.repeat(gigabytes * 1000)}` });
    return { measured: session.peakMegabytes(), baseline: MEMORY_LIMIT_MB };
  });
}
