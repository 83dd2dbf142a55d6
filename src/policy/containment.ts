/** Containment follows the data: whatever can read contained work is contained too. */
import type { Containment } from '../core/containment.ts';
import type { Endpoint, Route, TierName } from '../core/model.ts';
import type { Cascade, CascadePolicy, Models } from '../core/project.ts';
import type { Phase } from '../core/workflow.ts';

const UNEXPOSED_TIERS: readonly TierName[] = ['local', 'sovereign'];
/** Whatever slot one of these is put in, it is not under the operator's control. */
const PUBLIC_API =
  /(^|\.)(anthropic\.com|openai\.com|openrouter\.ai|generativelanguage\.googleapis\.com|deepseek\.com|groq\.com|mistral\.ai|together\.(ai|xyz)|fireworks\.ai|x\.ai|perplexity\.ai|cohere\.(ai|com)|cerebras\.ai|deepinfra\.com|moonshot\.(ai|cn)|router\.huggingface\.co|ollama\.com)\.?$/;
const FILE_READERS = ['read_file', 'list_files', 'search_files'];

function originOf({ provider, baseUrl }: Endpoint): string {
  return provider === 'mock' ? 'mock' : new URL(baseUrl || 'https://api.anthropic.com').origin;
}

/**
 * Whether contained work may go to an endpoint. A fallback is judged by where it really is: only at the address of
 * an unexposed tier, and never the very model that an exposed tier uses.
 */
export function isUnexposed({ tiers }: Models, tier: TierName, endpoint: Endpoint): boolean {
  const origin = originOf(endpoint);
  if (!UNEXPOSED_TIERS.includes(tier)) return false;
  if (origin === 'mock') return true;
  if (PUBLIC_API.test(new URL(origin).hostname)) return false;
  if (endpoint === tiers[tier]?.[0]) return true;
  const controlled = UNEXPOSED_TIERS.some((name) => tiers[name] && originOf(tiers[name][0]) === origin);
  const exposed = Object.entries(tiers).flatMap(([name, all]) =>
    UNEXPOSED_TIERS.includes(name as TierName) ? [] : all,
  );
  return controlled && !exposed.some((other) => originOf(other) === origin && other.modelId === endpoint.modelId);
}

/** A policy that was since removed, or is no longer contained, still binds the data that it covered. */
export function containedPolicy({ policies }: Cascade, name: string): CascadePolicy {
  const policy = policies.get(name);
  if (policy?.contained) return policy;
  return { name, ladder: ['local'], escalateOn: [], maxClimb: 0, onExhaust: 'defer', dataClasses: [], contained: true };
}

/** The route itself if it is on the ladder, else the ladder's first tier that can serve. */
export function confine(models: Models, { ladder }: CascadePolicy, route: Route): Route | undefined {
  const serves = (tier: TierName): boolean =>
    models.tiers[tier]?.some((each) => isUnexposed(models, tier, each)) ?? false;
  const tier = [route.tier, ...ladder].find((each) => ladder.includes(each) && serves(each));
  return tier && { ...route, tier };
}

/** The contained phase whose report or files this one can read, if there is one. */
export function findContainedSource(
  { policies, touchedFiles }: Containment,
  phases: readonly Phase[],
  phase: Phase,
  works: boolean,
): string | undefined {
  const isBeside = (other: Phase): boolean => phase.parallel !== undefined && other.parallel === phase.parallel;
  const readsFiles =
    works || phase.gate.verifier !== undefined || !FILE_READERS.every((tool) => phase.denyTools.includes(tool));
  const beside = new Set(phases.filter(isBeside).map(({ name }) => name));
  return [...policies.keys()].find((name) => {
    if (name === phase.name) return false;
    // A member with a folder of its own sees nothing of its siblings. One that merges or only reads may.
    if (beside.has(name)) return phase.merge || (!works && readsFiles);
    return phase.task.includes(`{${name}}`) || (readsFiles && touchedFiles.has(name));
  });
}
