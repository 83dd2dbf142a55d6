/** Tells the operator when a model was not sent the effort that its route asks for. */
import type { RunEvent } from '../core/events.ts';
import type { Brain, Endpoint, Reply, Route } from '../core/model.ts';

const told = new WeakMap<Brain, Set<string>>();

/** The event for a change that this endpoint has not shown before in this process. */
export function noticeEffort(brain: Brain, endpoint: Endpoint, route: Route, { effort: sent }: Reply): RunEvent[] {
  const { tier, effort: asked } = route;
  const known = told.get(brain) ?? new Set<string>();
  const change = `${asked} ${sent}`;
  if (!endpoint.supportsEffort || sent === undefined || sent === asked || known.has(change)) return [];
  told.set(brain, known.add(change));
  return [{ kind: 'effort_changed', tier, model: endpoint.modelId, provider: endpoint.provider, asked, sent }];
}
