/** The harness's own time for one turn, late in a conversation and early in one. Each turn reads 1 KB. */
import { interleave, type Row } from './support/measure.ts';
import { besidePeer, type Program } from './support/program.ts';
import { type Session, withSessions } from './support/session.ts';

const FILES = 200;
const ROUNDS = 31;

export async function measure(): Promise<Row[]> {
  return [
    await besidePeer({ work: 'turn 1,000 / turn 100', target: 2 }, (program) => compare(program, 1000)),
    // The Python Harnessie sends its whole history each turn, which would come to over 50 GB.
    await besidePeer({ work: 'turn 10,000 / turn 100', target: 2, withPeer: false }, (ours) => compare(ours, 10_000)),
  ];
}

function compare(program: Program, late: number): Promise<Record<'measured' | 'baseline', number>> {
  const content = (n: number): string => `Some words fill this line of file ${n}.\n`.repeat(30).slice(0, 1024);
  const files = Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`workspace/f${n}.txt`, content(n)]));
  return withSessions(async (start) => {
    const measured = await advance(await start(files, program), late);
    const baseline = await advance(await start(files, program), 100);
    return interleave({ baseline, measured }, { warmUp: 0, rounds: ROUNDS });
  });
}

/** Plays up to the rounds that lie around `turn`, and gives the way to play one more. */
async function advance(session: Session, turn: number): Promise<() => Promise<number>> {
  let played = 1;
  const next = (): object => ({ path: `f${played++ % FILES}.txt` });
  // Unlike `turn`, this throws if the read fails.
  await session.call('read_file', next());
  while (played < turn - ROUNDS / 2) await session.turn('read_file', next());
  return () => session.turn('read_file', next());
}
