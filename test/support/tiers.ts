/** A scripted server for each tier, so that a test can see where every request went. */
import { type ModelServer, type Role, serveModel } from './model-server.ts';
import { makeProject } from './project.ts';

export type Script = Parameters<typeof serveModel>[0];

/** `local`, `mid` and `sovereign`. Every class is routed to `mid`. */
export async function serveTiers(script: Script = {}, own: Record<string, Script> = {}) {
  const serve = (tier: string) => serveModel({ ...script, ...own[tier] });
  const servers = { local: await serve('local'), mid: await serve('mid'), sovereign: await serve('sovereign') };
  const models = (fields: Record<string, object> = {}, rest: object = {}) => ({
    tiers: Object.fromEntries(
      Object.entries(servers).map(([tier, { url }]) => [
        tier,
        {
          provider: 'openai-compat',
          model_id: tier,
          base_url: url,
          max_tokens: 4000,
          retry_seconds: 0,
          ...fields[tier],
        },
      ]),
    ),
    routing: { default: { tier: 'mid', effort: 'medium' }, verify: { tier: 'mid', effort: 'medium' } },
    budget: { max_usd: 100, max_tokens: 100_000_000 },
    ...rest,
  });
  const project = (phases: object[], cascade: object = {}, config: object = models()) =>
    makeProject(servers.mid, phases, { 'config/models.yaml': config, 'config/cascade.yaml': cascade });
  return { ...servers, models, project };
}

export const rolesOn = ({ requests }: ModelServer): Role[] => [...new Set(requests.map(({ role }) => role))];
