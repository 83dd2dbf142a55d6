/** Logs for the viewer to read, written without running anything. */
import { createHash } from 'node:crypto';

/** An unsealed log, as Harnessie 1.1 writes one. */
function chainLog(events: object[]): string {
  let prev = 'genesis';
  const lines = events.map((event, at) => {
    const line = JSON.stringify({ ts: 1_790_000_000 + at / 10, seq: at + 1, prev, ...event });
    prev = createHash('sha256').update(line).digest('hex');
    return `${line}\n`;
  });
  return lines.join('');
}

/** One attempt with a turn and a call for each result, in the shape that Harnessie 1.1 logs. */
export function oldRunLog(goal: string, results: string[]): string {
  return chainLog([
    { kind: 'workflow_start', name: 'old', goal, workflow: 'workflow.yaml' },
    { kind: 'phase_start', phase: 'build' },
    { kind: 'role_start', agent: 'alice', role_kind: 'worker', route: { tier: 'mid', effort: 'medium' } },
    ...results.flatMap((content, step) => [
      { kind: 'model_turn', role: 'worker', step, tool_calls: ['read_file'], tokens: 120 },
      { kind: 'tool_result', role: 'worker', tool: 'read_file', ok: true, content },
    ]),
    { kind: 'gate_verdict', attempt: 1, passed: true, source: 'verifier' },
    {
      kind: 'phase_done',
      phase: 'build',
      status: 'passed',
      phase_spent_usd: 0.5,
      phase_spent_tokens: 120 * results.length,
    },
    { kind: 'workflow_done', statuses: { build: 'passed' } },
  ]);
}
