/** The boundary and the quarantine on what a tool or a check gives back, and rehydration on what a tool is given. */
import type { Operation } from '../change/operation.ts';
import type { Halt } from '../core/halt.ts';
import { mapStrings } from '../core/map-strings.ts';
import type { ToolCall } from '../core/model.ts';
import { allows } from '../policy/authority/approval.ts';
import { actorOf } from '../policy/authority/grant.ts';
import { secretHalt } from '../policy/secrets/halt.ts';
import { rehydrate } from '../policy/secrets/sieve.ts';
import type { Recorder } from '../store/recorder.ts';

/** The text as a model or the record may hold it. With the boundary on, a secret also ends the run. */
export function withhold(
  { services, grant, step, name }: Omit<Operation, 'workdir'>,
  raw: string,
): { text: string; halt?: Halt } {
  const { sieve } = services.record.boundary;
  const { text, personal, secrets } = sieve.sift(raw);
  if (personal.length > 0)
    step.emit({ kind: 'boundary_strip', role: grant.role, kinds: [...new Set(personal)], count: personal.length });
  if (secrets.length === 0) return { text };
  const facts = { ...actorOf(grant), tool: name.slice(0, 80), kinds: [...new Set(secrets)] };
  step.emit({ kind: sieve.strict ? 'secret_egress_halt' : 'secret_redacted', ...facts });
  return { text, halt: sieve.strict ? secretHalt(`the result of ${facts.tool}`, secrets) : undefined };
}

/** Real values go back only to a tool that the operator has granted them, and only from an intact map. */
export function withRealValues({ services, grant, step }: Operation, call: ToolCall): ToolCall {
  const { sieve, degraded } = services.record.boundary;
  if (degraded || !allows(services.project.boundary.rehydration, call.name, grant.phase)) return call;
  let count = 0;
  const args = mapStrings(call.args, (text) =>
    rehydrate(text, (placeholder) => {
      if (sieve.mapping.has(placeholder)) count++;
      return sieve.mapping.get(placeholder);
    }),
  );
  if (count > 0) step.emit({ kind: 'rehydrated', ...actorOf(grant), tool: call.name, count });
  return { ...call, args };
}

/** Sifted before it is escaped or clipped: either could leave a value in a form that no pattern knows. */
export function showArguments({ boundary }: Recorder, { args }: ToolCall): string {
  const sift = (text: string): string => boundary.sieve.sift(text).text;
  // The second pass is for the names of fields, and for numbers.
  return sift(JSON.stringify(mapStrings(args, sift)) ?? '');
}
