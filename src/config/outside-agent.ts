/** An outside agent as files and the library write it: a preset's name, or `{command}`. */
import * as z from 'zod';
import type { OutsideAgent } from '../core/outside-agent.ts';
import { PRESETS } from '../presets/presets.ts';
import { quote, suggest } from './documents/suggest.ts';

const NAMES = Object.keys(PRESETS);

export function findUnknownPreset(name: string): string | undefined {
  return NAMES.includes(name) ? undefined : `No agent's preset is named ${quote(name)}.${suggest(name, NAMES)}`;
}

const preset = z
  .string()
  .superRefine((name, context) => {
    // Words with a space are a command, and may hold a key.
    const message = /\s/.test(name) ? 'This is no preset. Write a command as {command: ...}.' : findUnknownPreset(name);
    if (message) context.addIssue({ code: 'custom', message, params: { keyword: 'enum' } });
  })
  .meta({ enum: NAMES });

const command = z.strictObject({
  command: z
    .string()
    .regex(/^\s*[^\s\0][^\0]*$/, { error: 'The command is empty, or holds a NUL.' })
    .describe('A shell command that reads its task from standard input.'),
});

const EXPECTED = `Expected one of ${NAMES.join(', ')}, or {command: ...}`;
export const oneAgent = z.union([preset, command], { error: `${EXPECTED}.` });
export const someAgents = z.union([preset, command, z.array(oneAgent).min(1)], {
  error: `${EXPECTED}, or a list of these.`,
});

export function toAgent(written: string | { readonly command: string }): OutsideAgent {
  return typeof written === 'string'
    ? { kind: 'preset', name: written }
    : { kind: 'command', command: written.command };
}
