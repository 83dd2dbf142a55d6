import { type Halt, halt, pause } from '../../core/halt.ts';

/** With the boundary on there is no warning mode. Only the kinds are ever named. */
export function secretHalt(where: string, kinds: readonly string[]): Halt {
  return halt('secret_egress', {
    summary: `${where} holds a secret (${[...new Set(kinds)].join(', ')}), so the run stopped before any model saw it`,
    advice: { kind: 'remove_secret' },
  });
}

/** For the other phases and packets, which stop at their next step. */
export function secretMetElsewhere(): Halt {
  return pause('secret_egress', { summary: 'another part of the run met a secret', advice: { kind: 'remove_secret' } });
}
