/** What a command costs when the ledger holds 5,000 claims of another agent. Both workspaces hold the same files. */
import { interleave, type Row } from './support/measure.ts';
import { sourceFiles, withSessions } from './support/session.ts';

/** "The same", with room for noise. */
const SAME = 1.2;

export function measure(): Promise<Row[]> {
  return withSessions(async (start) => {
    const files = { ...sourceFiles(5000), 'agents/workers/other.md': 'You worked earlier.\n' };
    const claims = Object.keys(sourceFiles(5000)).map((path) => `  ${path.replace('workspace/', '')}: other\n`);
    const none = await start({ ...files, 'OWNERSHIP.yaml': 'schema_version: 1\nfiles: {}\n' });
    const many = await start({ ...files, 'OWNERSHIP.yaml': `schema_version: 1\nfiles:\n${claims.join('')}` });
    async function compare(work: string, command: (round: number) => string): Promise<Row> {
      const times = await interleave({
        baseline: (round) => none.call('run_shell', { command: command(round) }),
        measured: (round) => many.call('run_shell', { command: command(round) }),
      });
      return { work, ...times, target: SAME };
    }
    return [
      await compare('a command after 5,000 claims / after none', (round) => `echo ${round}`),
      await compare('the same, making a new claim', (round) => `echo ${round} > new-${round}.txt`),
    ];
  });
}
