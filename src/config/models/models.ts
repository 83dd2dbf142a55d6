import { basename, dirname, resolve } from 'node:path';
import { type Endpoint, type Script, TIERS, type TierName } from '../../core/model.ts';
import type { Problem } from '../../core/problem.ts';
import type { Models } from '../../core/project.ts';
import { type Document, hasErrors, readDocument } from '../documents/document.ts';
import { deepFreeze } from '../documents/freeze.ts';
import { salvage, valueAt } from '../documents/schema-issues.ts';
import { checkEndpoint, inherit, toEndpoint } from './endpoint.ts';
import { MODELS, type WrittenEndpoint } from './schema.ts';
import { loadScript } from './script.ts';

/** What other documents are checked against. It is known even when an endpoint has a fault. */
export interface ModelsOutline {
  readonly tiers: readonly TierName[];
  /** Absent when a row is faulty, since the route of a class is then unknown. */
  readonly routing?: Models['routing'];
}

interface LoadedModels {
  readonly models?: Models;
  readonly outline?: ModelsOutline;
  readonly problems: Problem[];
}

function guessRoot(file: string): string {
  const folder = dirname(resolve(file));
  return basename(folder) === 'config' ? dirname(folder) : folder;
}

export function describeUnknownTier(tier: TierName, configured: readonly TierName[]): string {
  return `Tier "${tier}" is not configured. Add it to models.yaml, or use ${configured.join(' or ')}.`;
}

/** Each script file is read once, so that its problems are reported once and its endpoints share one Script. */
function makeResolver(document: Document<unknown>, root: string): (written: WrittenEndpoint) => Endpoint {
  const scripts = new Map<string, Script | undefined>();
  return (written) => {
    if (written.provider !== 'mock' || written.script === undefined) return toEndpoint(written);
    const path = resolve(root, written.script);
    if (!scripts.has(path)) {
      const { script, problems } = loadScript(path, root);
      scripts.set(path, script);
      for (const problem of problems) document.problems.push(problem);
    }
    return { ...toEndpoint(written), script: scripts.get(path) };
  };
}

/** Scripts are found from `root`: by default the folder that holds `config/`, or else the file's own. */
export function loadModels(file: string, root: string = guessRoot(file)): LoadedModels {
  const document = readDocument(resolve(file), MODELS, { root });
  const { raw, problems } = document;
  const written = document.value ?? salvage(MODELS.schema, raw);
  if (!written) return { problems };

  const resolveEndpoint = makeResolver(document, root);
  const tiers: Partial<Record<TierName, [Endpoint, ...Endpoint[]]>> = {};
  for (const name of TIERS) {
    const tier = written.tiers[name];
    if (!tier) continue;
    const { fallbacks = [] } = tier;
    checkEndpoint(document, ['tiers', name], tier, tier);
    for (const [index, own] of fallbacks.entries())
      checkEndpoint(document, ['tiers', name, 'fallbacks', index], own, tier);
    tiers[name] = [resolveEndpoint(tier), ...fallbacks.map((own) => resolveEndpoint(inherit(tier, own)))];
  }

  const configured = TIERS.filter((name) => tiers[name] || valueAt(raw, ['tiers', name]) !== undefined);
  const { routing = new Map(), budget } = written;
  for (const [taskClass, { tier }] of routing) {
    if (configured.includes(tier)) continue;
    document.error(['routing', taskClass, 'tier'], 'models.unknown_tier', describeUnknownTier(tier, configured));
  }
  const isLive = Object.values(tiers).some((endpoints) => endpoints.some(({ provider }) => provider !== 'mock'));
  if (isLive && !budget && valueAt(raw, ['budget']) === undefined) {
    const message = 'A live model needs a ceiling. Add, for example: budget: {max_usd: 10, max_tokens: 2000000}';
    document.error([], 'models.budget_required', message);
  }

  const isRoutingSound = !hasErrors(problems.filter(({ path }) => path.startsWith('$.routing')));
  const outline = { tiers: configured, routing: isRoutingSound ? routing : undefined };
  if (hasErrors(problems)) return { outline, problems };
  const ceiling = budget && { budget: { maxUsd: budget.max_usd, maxTokens: budget.max_tokens } };
  return { models: deepFreeze({ tiers, routing, ...ceiling }), outline, problems };
}
