/** Containment follows the data: whatever can read contained work is contained too. */
import type { Containment } from '../../core/containment.ts';
import type { Endpoint, Route, TierName } from '../../core/model.ts';
import type { Cascade, CascadePolicy, Models } from '../../core/project.ts';
import { serverOf } from '../../core/providers.ts';
import type { Phase } from '../../core/workflow.ts';

const UNEXPOSED_TIERS: readonly TierName[] = ['local', 'sovereign'];
/** Whatever slot one of these is put in, it is not under the operator's control. */
const PUBLIC_API =
  /(^|\.)(anthropic\.com|openai\.com|openrouter\.ai|generativelanguage\.googleapis\.com|deepseek\.com|groq\.com|mistral\.ai|together\.(ai|xyz)|fireworks\.ai|x\.ai|perplexity\.ai|cohere\.(ai|com)|cerebras\.ai|deepinfra\.com|moonshot\.(ai|cn)|router\.huggingface\.co|ollama\.com)\.?$/;
/** A local Ollama passes these models on to its maker's servers. */
const RELAYED_MODEL = /:(.*-)?cloud$/i;
const FILE_READERS = ['read_file', 'list_files', 'search_files'];

function originOf({ provider, baseUrl }: Endpoint): string {
  return provider === 'mock' ? 'mock' : new URL(serverOf(provider, baseUrl)).origin;
}

/** One gateway can serve a private model and a public one under different paths. */
function addressOf({ baseUrl }: Endpoint): string {
  return baseUrl && new URL(baseUrl).href.replace(/(\/v1)?\/?$/, '');
}

/**
 * Whether contained work may go to an endpoint. A fallback is judged by where it really is: only at the address of
 * an unexposed tier, and never the very model that an exposed tier uses.
 */
export function isUnexposed({ tiers }: Models, tier: TierName, endpoint: Endpoint): boolean {
  const origin = originOf(endpoint);
  if (!UNEXPOSED_TIERS.includes(tier)) return false;
  if (origin === 'mock') return true;
  if (PUBLIC_API.test(new URL(origin).hostname) || RELAYED_MODEL.test(endpoint.modelId)) return false;
  if (endpoint === tiers[tier]?.[0]) return true;
  const controlled = UNEXPOSED_TIERS.some((name) => tiers[name] && addressOf(tiers[name][0]) === addressOf(endpoint));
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

/** A workflow as far as a run has come. */
export interface Course {
  readonly phases: readonly Phase[];
  readonly cascade: Cascade;
  /** Its agent has a workdir and a shell, unlike an orchestrator or a panel. */
  works(phase: Phase): boolean;
  hasStarted(phase: Phase): boolean;
}

interface Binding {
  readonly policy: string;
  /** The contained phase whose data it can read, when the policy is not its own. */
  readonly source?: string;
}

type Spread = Pick<Containment, 'policies' | 'touchedFiles'>;

/** The contained policy that must bind a phase which is about to start, if any must. */
export function findBinding(recorded: Spread, course: Course, phase: Phase): Binding | undefined {
  const missed = findUnrecorded(recorded, course);
  const spread = {
    policies: new Map([...recorded.policies, ...missed.policies]),
    touchedFiles: new Set([...recorded.touchedFiles, ...missed.touchedFiles]),
  };
  // Siblings start at once, so theirs is worked out here and not taken from whichever was logged first.
  for (const sibling of course.phases.filter((other) => areBeside(phase, other))) {
    const binding = bind(spread, course, sibling);
    if (binding) spread.policies.set(sibling.name, binding.policy);
  }
  const earlier = recorded.policies.get(phase.name);
  return bind(spread, course, phase) ?? (earlier === undefined ? undefined : { policy: earlier });
}

/** Phases that ran with no policy recorded, or before their policy was made contained, and those that read from them. */
function findUnrecorded(recorded: Spread, course: Course): Spread {
  const missed: Spread = { policies: new Map(), touchedFiles: new Set() };
  for (const phase of course.phases) {
    const binding = course.hasStarted(phase) && !recorded.policies.has(phase.name) && bind(missed, course, phase);
    if (!binding) continue;
    missed.policies.set(phase.name, binding.policy);
    if (readsFiles(course, phase)) missed.touchedFiles.add(phase.name);
  }
  return missed;
}

function bind({ policies, touchedFiles }: Spread, course: Course, phase: Phase): Binding | undefined {
  if (phase.cascade !== undefined && course.cascade.policies.get(phase.cascade)?.contained)
    return { policy: phase.cascade };
  // Each member of a group asks this of every other, so the usual answer must not cost a pass over the phases.
  if (policies.size === 0) return undefined;
  const reads = readsFiles(course, phase);
  const beside = new Set(course.phases.filter((other) => areBeside(phase, other)).map(({ name }) => name));
  const found = [...policies].find(([name]) => {
    if (name === phase.name) return false;
    // A member with a folder of its own sees nothing of its siblings. One that merges or only reads may.
    if (beside.has(name)) return phase.merge || (reads && !course.works(phase));
    return phase.task.includes(`{${name}}`) || (reads && touchedFiles.has(name));
  });
  return found && { source: found[0], policy: found[1] };
}

function areBeside(phase: Phase, other: Phase): boolean {
  return other !== phase && phase.parallel !== undefined && other.parallel === phase.parallel;
}

function readsFiles(course: Course, phase: Phase): boolean {
  if (course.works(phase) || phase.gate.verifier !== undefined) return true;
  const readers = phase.panel ? [...FILE_READERS, 'run_shell'] : FILE_READERS;
  return !readers.every((tool) => phase.denyTools.includes(tool));
}
