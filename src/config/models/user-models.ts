/** The models of a run that has no project. They are the user's choice: nothing is looked for in a repository. */
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { type Effort, type Endpoint, type Route, TIERS, type TierName } from '../../core/model.ts';
import type { OutsideAgent } from '../../core/outside-agent.ts';
import { OperatorError, type Problem } from '../../core/problem.ts';
import type { Ceiling, Models } from '../../core/project.ts';
import { isLiveProvider, LIVE_PROVIDERS, type LiveProvider, serverOf } from '../../core/providers.ts';
import { findUncounted, listUnknownCosts, UNKNOWN_COST_TOKENS } from '../../policy/models/budget.ts';
import { withoutToolCalls } from '../../policy/models/tool-calls.ts';
import { protocolsOf } from '../../presets/protocols.ts';
import { readDocument } from '../documents/document.ts';
import { deepFreeze } from '../documents/freeze.ts';
import { followLinks, isAbsent, isInside } from '../documents/source-file.ts';
import { quote, suggest } from '../documents/suggest.ts';
import { checkEndpoint, inherit, toEndpoint } from './endpoint.ts';
import { hostedTier, listModels, VENDORS, type Vendor, vendorOf } from './known-models.ts';
import { loadModels } from './models.ts';
import { MODELS, type WrittenEndpoint } from './schema.ts';

/** What the command line said. It holds no key, so a run can record it. */
export interface ModelChoice {
  readonly file?: string;
  readonly model?: string;
  readonly baseUrl?: string;
  readonly provider?: string;
  readonly apiKeyEnv?: string;
  /** Whose keys to use, where only keys are set. Absent means the first that is set. */
  readonly vendors?: readonly string[];
  /** False asks every tier in plain text. */
  readonly toolCalls?: boolean;
  readonly maxUsd?: number;
  readonly maxTokens?: number;
}

export interface ResolvedModels {
  /** Always with a budget, and with a route for default, plan, implement and verify. */
  readonly models: Models;
  /** Where they came from, in words. */
  readonly source: string;
  readonly warnings: readonly Problem[];
}

/** Every step sends its whole conversation again, so a long run counts many tokens, most of them cached. */
const LONG_RUN: Ceiling = { maxUsd: 25, maxTokens: 200_000_000 };
const RETRY_SECONDS = 600;
const EFFORT_OF: Readonly<Record<string, Effort>> = {
  default: 'medium',
  plan: 'high',
  implement: 'medium',
  verify: 'high',
};
const USUAL_TIERS: readonly TierName[] = ['mid', 'frontier', 'cheap', 'local', 'sovereign'];

export function userConfigFolder({ XDG_CONFIG_HOME: xdg = '', HOME: home }: NodeJS.ProcessEnv): string {
  return join(isAbsolute(xdg) ? xdg : join(home || homedir(), '.config'), 'harnessie');
}

interface Caller {
  /** The folder that is being worked on. A per-user file inside it is refused. */
  readonly outside?: string;
  /** False for a command that has no `--model`. */
  readonly takesModel?: boolean;
}

export function resolveModels(choice: ModelChoice, env: NodeJS.ProcessEnv, caller: Caller = {}): ResolvedModels {
  const found = findModels(choice, env, caller);
  const { tiers, budget = defaultCeiling(found.models) } =
    choice.toolCalls === false ? withoutToolCalls(found.models) : found.models;
  const unpriced = findUncounted(found.models);
  if (choice.maxUsd !== undefined && unpriced) {
    throw new OperatorError(
      'models.unpriced',
      `--max-usd cannot be kept, because ${unpriced.modelId} has no price. Use --max-tokens, or give the model ` +
        'cost_per_mtok_in and cost_per_mtok_out in a file for --models.',
    );
  }
  const ceiling = { maxUsd: choice.maxUsd ?? budget.maxUsd, maxTokens: choice.maxTokens ?? budget.maxTokens };
  return { ...found, models: deepFreeze({ tiers, routing: completeRouting(found.models), budget: ceiling }) };
}

function defaultCeiling(models: Models): Ceiling {
  return listUnknownCosts(models).length > 0 ? { ...LONG_RUN, maxTokens: UNKNOWN_COST_TOKENS } : LONG_RUN;
}

function findModels(
  choice: ModelChoice,
  env: NodeJS.ProcessEnv,
  { outside, takesModel = true }: Caller,
): ResolvedModels {
  const { file, model, baseUrl, provider, apiKeyEnv } = choice;
  if (file !== undefined && model !== undefined) throw misuse('Give --models FILE or --model NAME, not both.');
  if (model !== undefined) return fromTiers(`--model ${model}`, { mid: [fromFlags(choice, model)] });
  if ((baseUrl ?? provider ?? apiKeyEnv) !== undefined) {
    throw misuse('--base-url, --provider and --api-key-env describe one model. Name it with --model.');
  }
  if (file !== undefined) return fromFile(resolve(file));

  const own = join(userConfigFolder(env), 'models.yaml');
  if (!isAbsent(own)) {
    if (outside === undefined || !isInside(followLinks(outside), followLinks(own))) return fromFile(own);
    throw misuse(`${own} lies in the folder that is being worked on. If you trust it, pass it with --models.`);
  }
  const keyed = listKeyed(env, choice.vendors);
  const chosen = keyed.filter(({ name }) => choice.vendors?.includes(name));
  if (keyed.length > 0) return fromVendors(chosen.length > 0 ? chosen : keyed.slice(0, 1));
  const keys = VENDORS.map(({ keyVariable }) => keyVariable).join(', ');
  const byFlags = takesModel ? 'pass --model NAME --base-url URL for a server of your own, ' : '';
  throw new OperatorError(
    'models.none',
    `No model is set up. Set one of ${keys}, ${byFlags}pass --models FILE, or write ${own}.`,
  );
}

function misuse(message: string): OperatorError {
  return new OperatorError('models.invalid_choice', message);
}

/** An address given by hand gets no key unless one is named for it. */
function fromFlags({ baseUrl, provider, apiKeyEnv }: ModelChoice, model: string): WrittenEndpoint {
  if (model.trim() === '') throw misuse('--model is empty. Give the name that the server knows the model by.');
  if (provider !== undefined && !isLiveProvider(provider))
    throw misuse(`--provider is one of ${LIVE_PROVIDERS.join(', ')}.`);
  const place: WrittenEndpoint = baseUrl
    ? { provider: provider ?? 'openai-compat', model_id: model, base_url: baseUrl }
    : findServer(model, provider);
  const written = { ...place, api_key_env: apiKeyEnv ?? place.api_key_env };
  const refuse = (_at: unknown, _code: string, message: string): never => {
    throw misuse(message.replace('api_key_env', '--api-key-env'));
  };
  checkEndpoint({ error: refuse, warn: () => undefined }, [], written, written);
  return written;
}

function findServer(model: string, provider: LiveProvider | undefined): WrittenEndpoint {
  const vendor = vendorOf(model);
  if (vendor) return { ...hostedTier(vendor, model), provider: provider ?? vendor.provider };
  const kind = provider ?? (model.startsWith('claude-') ? 'anthropic' : 'openai-compat');
  if (serverOf(kind)) return { provider: kind, model_id: model };
  throw misuse(
    `${quote(model)} is not in the table of models, so --model needs the address of its server, such as ` +
      `--base-url http://localhost:11434/v1. For a newer model of OpenAI's, add --provider openai-responses.` +
      suggest(model, listModels()),
  );
}

/** The vendors whose keys are set, those of `first` first. */
function listKeyed(env: NodeJS.ProcessEnv, first: readonly string[] = []): Vendor[] {
  const preferred = first.flatMap((name) => VENDORS.filter((vendor) => vendor.name === name));
  return [...new Set([...preferred, ...VENDORS])].filter(({ keyVariable }) => env[keyVariable]?.trim());
}

/**
 * Where only keys are set, chooses for each agent a vendor that it can speak to. A vendor that already has the code
 * comes first, and the agents that speak fewest protocols choose first, so that the code goes to as few as can be.
 */
export function chooseVendors(
  choice: ModelChoice,
  env: NodeJS.ProcessEnv,
  agents: readonly OutsideAgent[] = [],
): ModelChoice {
  if (agents.length === 0 || (choice.file ?? choice.model) !== undefined) return choice;
  const keyed = listKeyed(env, choice.vendors);
  const chosen = new Set<Vendor>();
  for (const speaks of agents.map(protocolsOf).sort((one, other) => one.length - other.length)) {
    const vendor = [...chosen, ...keyed].find(({ provider }) => speaks.includes(provider));
    if (vendor) chosen.add(vendor);
  }
  const vendors = keyed.filter((vendor) => chosen.has(vendor)).map(({ name }) => name);
  return vendors.length > 0 ? { ...choice, vendors } : choice;
}

/** The first vendor serves every role, and the others are its fallbacks. */
function fromVendors(vendors: readonly Vendor[]): ResolvedModels {
  const source = vendors.map(({ keyVariable }) => keyVariable).join(' and ');
  const mid = vendors.map((vendor) => hostedTier(vendor, vendor.mid));
  if (vendors.every(({ frontier }) => frontier === undefined)) return fromTiers(source, { mid });
  return fromTiers(source, {
    mid,
    frontier: vendors.map((vendor) => hostedTier(vendor, vendor.frontier ?? vendor.mid)),
  });
}

function fromTiers(source: string, written: Partial<Record<TierName, readonly WrittenEndpoint[]>>): ResolvedModels {
  const tiers = Object.entries(written).map(([name, all]) => [
    name,
    all.map((one) => toEndpoint({ ...one, retry_seconds: RETRY_SECONDS })),
  ]);
  return { models: { tiers: Object.fromEntries(tiers), routing: new Map() }, source, warnings: [] };
}

function fromFile(file: string): ResolvedModels {
  const loaded = loadModels(file);
  const problems = loaded.problems.filter(({ code }) => code !== 'models.budget_required');
  const isSound = problems.every(({ severity }) => severity === 'warning');
  const models = loaded.models ?? (isSound ? readWithoutBudget(file) : undefined);
  if (models) return { models, source: file, warnings: problems };
  throw new OperatorError('models.invalid', `${file} cannot be used.`, {
    problems: isSound ? loaded.problems : problems,
  });
}

/** For a file whose only fault as a project's is that it sets no ceiling. One that also plays scripts must set one. */
function readWithoutBudget(file: string): Models | undefined {
  const { value } = readDocument(file, MODELS);
  const tiers: Partial<Record<TierName, [Endpoint, ...Endpoint[]]>> = {};
  for (const name of TIERS) {
    const tier = value?.tiers[name];
    if (!tier) continue;
    const fallbacks = (tier.fallbacks ?? []).map((own) => inherit(tier, own));
    if ([tier, ...fallbacks].some(({ script }) => script !== undefined)) return undefined;
    tiers[name] = [toEndpoint(tier), ...fallbacks.map(toEndpoint)];
  }
  return value && { tiers, routing: value.routing ?? new Map() };
}

/** A class without a row follows the row `default`, or else takes the most usual tier that is configured. */
function completeRouting({ tiers, routing }: Models): Map<string, Route> {
  const tier = USUAL_TIERS.find((name) => tiers[name]) ?? 'mid';
  const filled = Object.entries(EFFORT_OF).map(
    ([name, effort]) => [name, routing.get('default') ?? { tier, effort }] as const,
  );
  return new Map([...filled, ...routing]);
}
