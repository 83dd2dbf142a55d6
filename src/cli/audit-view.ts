import type { LoggedEvent } from '../core/events.ts';
import { type Audit, auditRun } from '../reports/audit.ts';
import { counted } from '../reports/wording.ts';
import type { Answer } from './answer.ts';
import { type Line, outputLost, print, toned } from './terminal.ts';
import { describeEvent } from './timeline.ts';

const LINES_PER_WRITE = 100;

/** The timeline is printed as the log is read, so the answer holds only the conclusion. */
export async function answerAudit(home: string, runId: string, { timeline }: { timeline: boolean }): Promise<Answer> {
  const waiting: string[] = [];
  const show = (event: LoggedEvent): void => {
    const line = outputLost.aborted ? undefined : describeEvent(event);
    if (line !== undefined && waiting.push(line) >= LINES_PER_WRITE) print(waiting.splice(0));
  };
  const audit = await auditRun(home, runId, timeline ? show : undefined);
  print(waiting);
  return { exit: audit.status === 'intact' ? 0 : 1, data: audit, lines: ['', ...describeAudit(audit)] };
}

function describeAudit({
  status,
  run_id: id,
  events,
  proofs,
  seal,
  torn_line: torn,
  log_head: head,
  faults,
}: Audit): Line[] {
  if (status === 'broken') {
    return [toned('bad', `✗ THE RECORD OF RUN ${id} IS BROKEN`), ...faults.map((fault) => `    ${fault}`)];
  }
  const limits = [
    seal === 'none' && 'The log is unsealed, as Harnessie 1.1 leaves it, so a change to its end would not show.',
    seal === 'open' && 'The seal is open: the run is still going, or was killed.',
    torn !== null && `The last write, from line ${torn}, is unfinished. Resume sets it aside.`,
  ];
  return [
    toned('good', `✓ Run ${id} is intact: ${counted(events, 'event')} chained, ${counted(proofs, 'proof')} checked`),
    `  Log head: event ${head.seq}, ${head.sha256}`,
    ...limits.flatMap((limit) => (limit ? [toned('warn', `  ! ${limit}`)] : [])),
  ];
}
