/** The terms on which the page would start a goal, found as `do` finds them. */
import { inheritModels, requireRepository } from '../app/do/do.ts';
import { describeSaved, loadSaved } from '../app/do/saved.ts';
import { findSource } from '../app/do/source.ts';
import { resolveModels } from '../config/models/user-models.ts';
import { sha256 } from '../core/hash.ts';
import { OperatorError } from '../core/problem.ts';
import type { Models } from '../core/project.ts';
import { describeCeiling, describePrice } from '../reports/prices.ts';
import type { Offer } from '../reports/viewer/acts.ts';
import { endpointsOf, previewEndpoints } from '../run/preflight.ts';
import { listRunIds } from '../store/places.ts';
import type { Site } from './site.ts';

const FROM_CHECKOUT = 'The work builds on your checkout, uncommitted changes included, and ends on a new branch.';

/** `from` is the whole id of the run to follow up. Whatever would refuse the goal this early is thrown. */
export async function makeOffer({ root, env, flags = {} }: Site, from?: string): Promise<Offer> {
  const repository = await requireRepository(root);
  const isRun = from !== undefined && listRunIds(repository.home).includes(from);
  const { earlier, notes } = await findSource(repository, isRun ? from : undefined);
  if (earlier?.run.id !== from) {
    const message = `${from} cannot be followed up here: it is not a run of do, or git knows a commit by that name.`;
    throw new OperatorError('do.no_source', message, { next: 'harnessie runs' });
  }
  const { maxParallel, ...given } = flags;
  const choice = earlier ? inheritModels(earlier.launch.models, given) : given;
  const { models, source, warnings } = resolveModels(choice, env, { outside: repository.root });
  const endpoints = previewEndpoints(models);
  const terms = {
    repository: repository.root,
    source,
    models: endpoints.map((endpoint) => {
      const { text, doubtful } = describePrice(endpoint);
      return { tier: endpoint.tier, name: `${endpoint.provider} ${endpoint.model}`, price: text, doubtful };
    }),
    ceiling: models.budget ? describeCeiling(models.budget, endpoints) : 'none',
    notes: earlier ? notes : [FROM_CHECKOUT, ...describeSaved(loadSaved(repository.root, env))],
    cautions: [...listMissingKeys(models, env), ...warnings.map(({ message }) => message)],
  };
  return { ...terms, ticket: sha256(JSON.stringify([terms, models.tiers, [...models.routing]])).slice(0, 24) };
}

function listMissingKeys(models: Models, env: NodeJS.ProcessEnv): string[] {
  const names = new Set(endpointsOf(models).map(([, { apiKeyEnv }]) => apiKeyEnv));
  return [...names]
    .filter((name) => name && !env[name]?.trim())
    .map((name) => `${name} is not set, so the run halts when it needs that model. Start the viewer where it is set.`);
}
