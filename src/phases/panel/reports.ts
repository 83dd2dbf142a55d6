/** What a settled contest tells later phases. */

import { sections } from '../../gate/briefs.ts';
import { scanForInjection } from '../../policy/injection/quarantine.ts';
import type { Arbitration, Debate, RecordedPosition } from './record.ts';

function describeStand({ label, stance, option, summary }: RecordedPosition): string {
  return `${label} (${stance}${option && `: ${option}`}): ${summary}`;
}

export function listStands({ positions, objections }: Debate): string[] {
  return [...positions.map(describeStand), ...objections.map(({ by, text }) => `${by} objects: ${text}`)];
}

export function convergedReport({ positions }: Debate): string {
  return sections([
    ['', 'The panel converged: every position recommends, and no objection was raised.'],
    ...positions.map((position): [string, string] => ['', `${describeStand(position)}\n\n${position.prose}`]),
  ]);
}

/** A flagged report is quarantined whole, so a panellist's suspect line is left out rather than take the decision along. */
export function arbitratedReport({ decided_by, date, decision }: Arbitration, debate: Debate): string {
  const stands = listStands(debate).map((line) =>
    scanForInjection(line).length > 0 ? '- (left out: it reads like a prompt injection)' : `- ${line}`,
  );
  return sections([
    ['', `Arbitrated by ${decided_by} on ${date}. The decision:\n\n${decision}`],
    ['What the panel had said, which the decision overrides', stands.join('\n')],
  ]);
}
