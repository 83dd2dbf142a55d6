import * as z from 'zod';
import { TIERS, type TierName } from '../../core/model.ts';
import type { Problem } from '../../core/problem.ts';
import type { Cascade, CascadePolicy } from '../../core/project.ts';
import { type DocumentKind, hasErrors, type Reporter, readDocument } from '../documents/document.ts';
import { integer, mapOf, schemaVersion, text, uniqueList } from '../documents/fields.ts';
import { deepFreeze } from '../documents/freeze.ts';
import { salvage } from '../documents/schema-issues.ts';
import { describeUnknownTier } from './models.ts';

const policy = z.strictObject({
  ladder: uniqueList(z.enum(TIERS)).min(1),
  escalate_on: uniqueList(z.enum(['gate_fail', 'schema_fail', 'refusal', 'tool_contract']))
    .min(1)
    .default(['gate_fail']),
  max_climb: integer(-1).default(-1).describe('-1 means the whole ladder.'),
  on_exhaust: z.enum(['reduce_scope', 'defer']).default('defer'),
  data_classes: uniqueList(text).default([]),
  contained: z.boolean().default(false).describe('Keeps the work on the local and sovereign tiers.'),
});

const schema = z.strictObject({
  schema_version: schemaVersion,
  policies: mapOf(policy).nullish(),
  reserved: uniqueList(text).default([]).describe('Task classes that never reach a model.'),
});

export const CASCADE: DocumentKind<z.output<typeof schema>> = { schema, isGuard: () => true };

export const DEFAULT_CASCADE: Cascade = deepFreeze({ policies: new Map(), reserved: [] });

type WrittenPolicy = z.output<typeof policy>;

function checkPolicy(report: Reporter, name: string, written: WrittenPolicy, tiers?: readonly TierName[]): void {
  const at = ['policies', name];
  const { ladder, contained } = written;
  for (const [index, tier] of ladder.entries()) {
    const rung = [...at, 'ladder', index];
    if (contained && tier !== 'local' && tier !== 'sovereign') {
      report.error(rung, 'cascade.exposed_tier', `A contained ladder may name only local and sovereign, not ${tier}.`);
    } else if (tiers && !tiers.includes(tier)) {
      report.error(rung, 'cascade.unknown_tier', describeUnknownTier(tier, tiers));
    }
  }
  if (contained && written.escalate_on.includes('refusal')) {
    const message = 'A contained policy cannot climb on a refusal. Give the tier fallbacks instead.';
    report.error([...at, 'escalate_on'], 'cascade.contained_refusal', message);
  }
  if (written.max_climb >= ladder.length) {
    const message = `This ladder allows a climb of at most ${ladder.length - 1}. Write -1 for the whole ladder.`;
    report.error([...at, 'max_climb'], 'cascade.max_climb', message);
  }
  if (!contained && written.data_classes.length > 0) {
    const message = 'data_classes keeps nothing off exposed tiers unless the policy has contained: true.';
    report.warn([...at, 'data_classes'], 'cascade.no_effect', message);
  }
}

function toPolicy(name: string, written: WrittenPolicy): CascadePolicy {
  return {
    name,
    ladder: written.ladder as [TierName, ...TierName[]],
    escalateOn: written.escalate_on,
    maxClimb: written.max_climb === -1 ? written.ladder.length - 1 : written.max_climb,
    onExhaust: written.on_exhaust,
    dataClasses: written.data_classes,
    contained: written.contained,
  };
}

/** `outline` is there whenever the file fits its schema. Without `tiers`, ladders are not checked against models. */
export function loadCascade(
  path: string,
  root: string,
  tiers?: readonly TierName[],
): { cascade?: Cascade; outline?: Cascade; problems: Problem[] } {
  const document = readDocument(path, CASCADE, { root, optional: true });
  const { value, problems } = document;
  const written = value ?? salvage(schema, document.raw);
  const policies = new Map<string, CascadePolicy>();
  for (const [name, entry] of written?.policies ?? []) {
    checkPolicy(document, name, entry, tiers);
    policies.set(name, toPolicy(name, entry));
  }
  const outline = value && (document.bytes ? { policies, reserved: value.reserved } : DEFAULT_CASCADE);
  return { cascade: hasErrors(problems) ? undefined : outline, outline, problems };
}
