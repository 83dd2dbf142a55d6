/** The operator's answer to a request for a file that the agent may not write. No model can reach this module. */

import { openLedgerFile } from '../../config/ledger/file.ts';
import type { RequestedChange } from '../../core/inbox.ts';
import { OperatorError } from '../../core/problem.ts';
import { launchSchema } from '../../core/results/launch.ts';
import { keys } from '../../core/steps.ts';
import { announceLedger } from '../../phases/proposal.ts';
import { canClaim, decideWrite } from '../../policy/authority/ownership.ts';
import { fence } from '../../policy/injection/fence.ts';
import { stillMatters } from '../../reports/inbox-items.ts';
import type { RunAddress } from '../../run/record.ts';
import type { Recorder } from '../../store/recorder.ts';
import { nothingWaits, type Ruled, type Ruling, withNote } from './ruling.ts';

export async function answerChange(
  record: Recorder,
  answer: RunAddress & Ruling,
  request: RequestedChange,
): Promise<Ruled> {
  const { approved } = answer;
  const { ref, phase, agent, path } = request.asked;
  const status = approved ? 'approved' : 'denied';
  if (request.approved === approved)
    return { status: `already_${status}`, phase, message: `${ref} was already ${status}.` };
  if (request.approved) {
    const message = `${ref} was already approved. To take ${path} back from ${agent}, edit OWNERSHIP.yaml.`;
    throw new OperatorError('inbox.answered', message);
  }
  if (!stillMatters(record.state, request))
    throw nothingWaits(answer.runId, `${phase} has moved on from ${ref}, and no agent waits for ${path}`);
  // The answer is logged last, so that after a kill the request still waits and can be approved again.
  const outcome = approved ? await handOver(record, answer.root, request) : 'Nothing has changed.';
  const feedback = withNote(describeAnswer(request, approved), answer);
  await record.emit({ kind: 'change_answered', ref, phase, agent, path, approved, feedback });
  return { status, phase, message: `${ref} is ${status}. ${outcome}` };
}

function describeAnswer(
  { asked: { ref, agent, packet, path, description } }: RequestedChange,
  approved: boolean,
): string {
  const lines = [
    `The operator ${approved ? 'approved' : 'denied'} ${agent}'s request ${ref} to change ${JSON.stringify(path)}, which said:`,
    fence(`request:${ref}`, String(description)),
  ];
  if (!approved) lines.push('Leave that file as it is, and do not ask again.');
  else if (packet !== undefined)
    lines.push('A worker whose packet lacks that path gets it from the orchestrator, with request_paths.');
  return lines.join('\n');
}

/** Only a first writer's claim moves. Lanes are the operator's own text. */
async function handOver(record: Recorder, root: string, { asked }: RequestedChange): Promise<string> {
  const { agent, path, owner } = asked;
  const launch = await record.recall(keys.launch(), launchSchema);
  if (launch?.kind === 'do')
    return 'Its agents hear of it on resume, and the orchestrator can give the path to a packet.';
  const ledger = openLedgerFile(root);
  const { allowed, source, reason, pattern } = decideWrite(ledger.current(), agent, path);
  if (pattern !== null && !allowed)
    return `${agent} still cannot write it: ${reason} Edit the lane ${pattern} in OWNERSHIP.yaml, or make the change yourself.`;
  const moves = source === 'unowned' ? Boolean(owner) && canClaim(path) : !allowed;
  if (!moves) return `No claim or lane keeps ${agent} from ${path}. The phase's writes and protect lists still apply.`;
  await record.emit({ kind: 'ownership_claimed', agent, path, source: 'change-request' });
  await announceLedger(record, root, ledger.textAfterMove(path, agent));
  const earlier = ledger.move(path, agent);
  return `${path} now belongs to ${agent}${earlier ? `, and no longer to ${earlier}` : ''}.`;
}
