/** All that selects a view is in the address's fragment, so any view can be linked to, in a report too. */
import { useEffect, useState } from 'preact/hooks';
import { adoptToken, snapshot } from './source.ts';

export const TABS = ['overview', 'attempts', 'changes', 'spend', 'timeline'] as const;
export type Tab = (typeof TABS)[number];
type Query = Record<string, string | number | undefined>;

export interface Route {
  /** Empty for the list of runs. */
  readonly page: string;
  readonly run?: string;
  readonly tab: Tab;
  readonly query: Readonly<Record<string, string | undefined>>;
}

export function link(run: string, tab: Tab = 'overview', query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === '' ? [] : [[name, `${value}`]],
  );
  return `#/${tab}?${new URLSearchParams([['run', run], ...given])}`;
}

/** The form for a new goal, or for a follow-up of the run `from`. */
export function startLink(from?: string): string {
  return from === undefined ? '#/new' : `#/new?${new URLSearchParams({ from })}`;
}

/** Changes the address without a step in the history, as typing in a filter should. */
export function replace(href: string): void {
  history.replaceState(null, '', href);
  dispatchEvent(new Event('hashchange'));
}

function readRoute(): Route {
  adoptToken();
  const [, page = '', search] = /^#\/([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const query = Object.fromEntries(new URLSearchParams(search));
  return { page, run: snapshot?.id ?? query.run, tab: TABS.find((tab) => tab === page) ?? 'overview', query };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => addEventListener('hashchange', () => setRoute(readRoute())), []);
  return route;
}

/** A whole number from the address, or nothing. */
export function numberIn(text: string | undefined): number | undefined {
  return text !== undefined && /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}
