/** What a write and a command cost in a workspace of 20,000 files, with blast radius on. */
import { execFileSync } from 'node:child_process';
import { interleave, type Row, time } from './support/measure.ts';
import { sourceFiles, withSessions } from './support/session.ts';

export function measure(): Promise<Row[]> {
  return withSessions(async (start) => {
    const [small, large] = [await start(sourceFiles(100)), await start(sourceFiles(20_000))];
    const edit = (round: number): object => ({ path: `src/part-0/new-${round}.txt`, content: `${round}\n` });
    const find = (...tests: string[]): number =>
      time(() => execFileSync('find', [`${large.root}/workspace`, ...tests], { stdio: 'ignore' }));
    const command = (round: number): Promise<number> =>
      large.call('run_shell', { command: `echo ${round} >> src/part-0/file-0.txt` });
    const write = await interleave({
      small: (round) => small.call('write_file', edit(round)),
      large: (round) => large.call('write_file', edit(round)),
    });
    const walk = await interleave({ command, stat: () => find('-size', '+0'), plain: () => find() });
    const edited = await interleave({
      command: (round) => large.call('write_file', edit(round + 100)).then(() => command(round)),
      stat: () => find('-size', '+0'),
    });
    return [
      { work: 'a write among 20,000 files / among 100', measured: write.large, baseline: write.small, target: 2 },
      { work: 'a command / a find that stats', measured: walk.command, baseline: walk.stat, target: 3 },
      {
        work: 'a command after a write / a find that stats',
        measured: edited.command,
        baseline: edited.stat,
        target: 3,
      },
      { work: 'a command / a plain find', measured: walk.command, baseline: walk.plain },
    ];
  });
}
