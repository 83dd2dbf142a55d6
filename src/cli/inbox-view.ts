/** The inbox as text. What an agent wrote is quoted, so that it cannot pass for an item or a command. */
import { quote } from 'shlex';
import type { InboxListing } from '../reports/inbox.ts';
import type { InboxItem } from '../reports/inbox-items.ts';
import { brief } from '../reports/wording.ts';
import type { Context } from './answer.ts';
import { revealUnseen } from './approval-prompt.ts';
import { block, type Line, toned } from './terminal.ts';

const EVIDENCE_LINES = 6;
const EVIDENCE_WIDTH = 400;

export function makePasteable(item: InboxItem, { pasteable }: Context): InboxItem {
  const answers = item.answers.map(({ action, command }) => ({ action, command: pasteable(command) }));
  if (item.kind !== 'halt') return { ...item, answers };
  return { ...item, answers, remedy: pasteable(item.remedy), next: pasteable(item.next) };
}

export function describeInbox({ items, running, ready, broken }: InboxListing, { pasteable }: Context): Line[] {
  const waiting = items.flatMap((item, at) => {
    const busy = running.includes(item.run_id) ? ' (still running: answer once it stops)' : '';
    return [
      ...(items[at - 1]?.run_id === item.run_id ? [] : [toned('strong', `Run ${item.run_id}${busy}`)]),
      ...describeItem(item, pasteable),
      ...item.answers.map(({ action, command }) => `    To ${action}: ${pasteable(command)}`),
      '',
    ];
  });
  const untrusted = broken.flatMap(({ run_id, faults }) => [
    toned('bad', `✗ The record of run ${run_id} is broken, so nothing in it is offered: ${faults[0]}`),
    `  Next: ${pasteable(`harnessie audit ${quote(run_id)}`)}`,
  ]);
  const resumable = ready.map(
    (id) => `Run ${id} has your answers. To go on: ${pasteable(`harnessie resume ${quote(id)}`)}`,
  );
  const lines = [...waiting, ...resumable, ...untrusted];
  return lines.length === 0 ? ['Nothing waits for you.'] : lines;
}

function describeItem(item: InboxItem, pasteable: Context['pasteable']): Line[] {
  const head = (text: string): Line => toned('warn', `  ${text}`);
  const quoted = (text: string): string[] => block(revealUnseen(text), '    | ');
  switch (item.kind) {
    case 'halt':
      return [
        head(`Halt in ${item.phase}: ${brief(revealUnseen(item.summary), 400)}`),
        ...(item.evidence
          ? quoted(item.evidence)
              .slice(-EVIDENCE_LINES)
              .map((line) => line.slice(0, EVIDENCE_WIDTH))
          : []),
        ...block(`${pasteable(item.remedy).replace(/\.$/, '')}:`, '    '),
      ];
    case 'question':
      return [head(`Question: the orchestrator of ${item.phase} asks`), ...quoted(item.question)];
    case 'decline':
      return [
        head(`Decline: ${item.agent} declined ${item.packet ? `packet ${item.packet} of ` : ''}${item.phase}`),
        ...quoted(item.reason),
        ...(item.counter_proposal ? ['    Its counter-proposal:', ...quoted(item.counter_proposal)] : []),
      ];
    case 'change_request': {
      const owner = item.owner ? `, owned by ${item.owner}` : '';
      return [
        head(`Change request ${item.ref}: ${item.agent}, in ${item.phase}, asks for ${item.path}${owner}`),
        ...quoted(item.description),
        ...(item.barred
          ? [`    No approval can allow it (${item.barred}). Make the change yourself, or edit that rule.`]
          : []),
      ];
    }
    case 'proposal':
      return [
        head(`Proposal ${item.ref}: ${item.agent}, in ${item.phase}, wanted to call ${item.tool}`),
        ...quoted(item.arguments),
        item.at_once
          ? '    Approving makes the call at once.'
          : '    Approving lets the phase make this call on resume.',
      ];
    case 'held_work':
      return [
        head(`Held work ${item.ref}: the work of ${item.phase} is done and judged, and needs your approval`),
        ...item.why.flatMap(quoted),
        ...(item.diff ? ['    What it does to the tests:', ...quoted(item.diff)] : []),
        `    To read all of it: ${pasteable(`harnessie diff ${quote(item.run_id)} ${quote(item.phase)}`)}`,
      ];
    case 'maiden_voyage':
      return [
        head(`Maiden voyage: the work of ${item.phase} is staged in ${item.staged_workspace}`),
        `    To read: ${pasteable(`harnessie diff ${quote(item.run_id)} ${quote(item.phase)}`)}`,
      ];
    case 'plan':
      return [head(`Plan ${item.plan} of ${item.phase} waits for review`), ...quoted(item.outline)];
    case 'arbitration':
      return [head(`Arbitration: the panel of ${item.phase} did not agree. Its record is ${item.record}`)];
    case 'outcome_unknown':
      return [head('Interrupted, with an unknown outcome. Check what it did first'), ...item.calls.flatMap(quoted)];
  }
}
