/** The inbox as text. What an agent wrote is quoted, so that it cannot pass for an item or a command. */
import { quote } from 'shlex';
import type { InboxListing } from '../reports/inbox.ts';
import type { InboxItem } from '../reports/inbox-items.ts';
import type { Context } from './answer.ts';
import { revealUnseen } from './approval-prompt.ts';
import { block, type Line, toned } from './terminal.ts';

export function describeInbox({ items, running, broken }: InboxListing, { pasteable }: Context): Line[] {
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
  return items.length + broken.length === 0 ? ['Nothing waits for you.'] : [...waiting, ...untrusted];
}

function describeItem(item: InboxItem, pasteable: Context['pasteable']): Line[] {
  const head = (text: string): Line => toned('warn', `  ${text}`);
  const quoted = (text: string): string[] => block(revealUnseen(text), '    | ');
  switch (item.kind) {
    case 'decline':
      return [
        head(`Decline: ${item.agent} declined ${item.phase}`),
        ...quoted(item.reason),
        ...(item.counter_proposal ? ['    Its counter-proposal:', ...quoted(item.counter_proposal)] : []),
      ];
    case 'change_request': {
      const owner = item.owner ? `, owned by ${item.owner}` : '';
      return [
        head(`Change request ${item.ref}: ${item.agent}, in ${item.phase}, asks for ${item.path}${owner}`),
        ...quoted(item.description),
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
