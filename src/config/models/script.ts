/** The file of turns that a `mock` endpoint plays. */
import * as z from 'zod';
import type { Script, ScriptTurn } from '../../core/model.ts';
import type { Problem } from '../../core/problem.ts';
import { type DocumentKind, readDocument } from '../documents/document.ts';
import { integer, schemaVersion, text } from '../documents/fields.ts';

const turn = z.strictObject({
  tool: text.optional(),
  args: z.record(z.string(), z.unknown()).optional(),
  content: z.string().optional(),
  id: z.string().optional(),
  stop_reason: z.enum(['end_turn', 'error', 'refusal', 'max_tokens']).optional(),
  input_tokens: integer(0).optional(),
  output_tokens: integer(0).optional(),
  delay_ms: integer(0).max(86_400_000).optional(),
});
const turns = z.array(turn);

const when = z.strictObject({
  role: z.enum(['orchestrator', 'worker', 'verifier', 'examiner']).optional(),
  agent: text.optional(),
  phase: text.optional(),
  packet: text.optional(),
  attempt: integer(1).optional(),
});

const schema = z.union(
  [
    turns,
    z.strictObject({
      schema_version: schemaVersion,
      script: turns.optional().describe('One queue, shared by the callers that no conversation matches.'),
      conversations: z.array(z.strictObject({ when: when.default({}), turns })).optional(),
    }),
  ],
  { error: 'Expected a list of turns, or a mapping with script or conversations.' },
);

export const SCRIPT: DocumentKind<z.output<typeof schema>> = { schema };

function toTurn(written: z.output<typeof turn>): ScriptTurn {
  const { stop_reason, input_tokens, output_tokens, delay_ms, ...same } = written;
  return {
    ...same,
    stopReason: stop_reason,
    inputTokens: input_tokens,
    outputTokens: output_tokens,
    delayMs: delay_ms,
  };
}

export function loadScript(path: string, root: string): { script?: Script; problems: Problem[] } {
  const { value, problems } = readDocument(path, SCRIPT, { root });
  if (!value) return { problems };
  const { script = [], conversations = [] } = Array.isArray(value) ? { script: value } : value;
  return {
    script: {
      queue: script.map(toTurn),
      conversations: conversations.map((entry) => ({ when: entry.when, turns: entry.turns.map(toTurn) })),
    },
    problems,
  };
}
